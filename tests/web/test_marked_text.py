"""The lint step for marked text finds what it looks for."""

import ast

import pytest

from tests.marked_text import faulty_messages, main, unmarked_sentences, unmarked_words


def test_unmarked_text_and_faulty_messages_are_found():
    page = '<p title="Hint">{% translate "Fine" %} Loose <code>ls</code>{% include "x" with a="Label" %}</p>'
    assert unmarked_words(page) == ["Hint", "Loose", '"Label"']
    module = ast.parse('def f(n):\n a, _ = n\n return _("{n} rows.", m=n), f"Row {n} is bad."')
    assert list(unmarked_sentences(module)) == ["3: Row {} is bad."]
    assert len(list(faulty_messages(module))) == 2


def test_the_lint_step_fails_and_names_each_file_at_fault(tmp_path):
    sentence = 'text = "The file is empty."'
    files = {
        "templates/boards/page.html": "<p>Loose</p>",
        "competition/web/page.py": sentence,
        "competition/web/migrations/0001_initial.py": sentence,
        "competition/ops/terminal.py": sentence,
        "scoring/reading.py": '_("{count} rows")',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(SystemExit) as ending:
        main(tmp_path)
    assert ending.value.code.splitlines()[:-1] == [
        "templates/boards/page.html: Loose",
        "competition/web/page.py:1: The file is empty.",
        "scoring/reading.py:1: names ['count'] but is given []",
    ]
