"""A student's file is shown as text and pictures, and nothing else of it reaches the page."""

import base64
import io
import json
import zipfile
from html.parser import HTMLParser

import pytest
from django.template.loader import render_to_string

from competition.core.storage import store
from competition.web.viewer import blocks
from competition.web.viewer.files import show_stored
from tests.support.handouts import picture

pytestmark = pytest.mark.django_db

ACTIVE = '<script>alert(1)</script><img src="http://127.0.0.1/x" onerror="alert(1)">'
PNG = base64.b64encode(picture((30, 20))).decode()


def notebook(*cells):
    return json.dumps({"cells": cells, "nbformat": 4}).encode()


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": outputs}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def shown(name, content, **options):
    return show_stored(name, store(content), **options)


def tags_of(found):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(render_to_string("parts/viewer.html", {"blocks": found}).encode().decode())
    return tags


def test_a_notebook_shows_its_text_code_outputs_and_pictures():
    found = shown(
        "Model.IPYNB",
        notebook(
            {
                "cell_type": "markdown",
                "source": ["# Wages\n", "$x^2$"],
                "attachments": {"a": {"image/png": PNG}},
            },
            code(
                ["fit()"],
                {"output_type": "stream", "text": ["R2 ", "0.3\ud800"]},
                {"data": {"image/png": PNG, "text/plain": "<Figure>"}},
                {"data": {"text/html": "<table>", "text/plain": "a b"}},
                {"traceback": ["\x1b[31mKeyError\x1b[0m", "wage"]},
            ),
        ),
    )
    assert [one.kind for one in found] == [
        "prose",
        "picture",
        "code",
        "output",
        "picture",
        "output",
        "output",
    ]
    assert "<h2>Wages</h2>" in found[0].content
    assert "<math" in found[0].content
    assert [one.content for one in found if one.kind == "output"] == ["R2 0.3", "a b", "KeyError\nwage"]


@pytest.mark.parametrize("name", ["a.R", "a.py", "a.do", "a.md", "a.Rmd", "a.qmd", "a.ipynb", "a.zip"])
def test_nothing_runs_and_nothing_is_fetched(name):
    text = f"{ACTIVE}\n\n![x](http://127.0.0.1/x.png) [y](javascript:alert(1))\n\n```{{r}}\n{ACTIVE}\n```"
    svg = base64.b64encode(b'<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>').decode()
    kinds = (
        "text/html",
        "image/svg+xml",
        "application/javascript",
        "text/markdown",
        "text/plain",
        "image/png",
    )
    outputs = [*({"data": {kind: text}} for kind in kinds), {"data": {"image/png": svg}}]
    content = {
        "a.ipynb": notebook({"cell_type": "markdown", "source": text}, code(text, *outputs)),
        "a.zip": zipped({f"{ACTIVE}.md": text, "b.html": text, "c.svg": text}),
    }.get(name, text.encode())
    found = shown(name, content)
    assert any("alert(1)" in one.content for one in found)
    for tag, attributes in tags_of(found):
        assert tag in ("div", "p", "pre", "code", "a")
        assert attributes.keys() <= {"class", "tabindex", "href", "rel"}
        assert not attributes.get("href", "").startswith("javascript")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.ipynb", b'{"cells": [', "can't be read as a notebook"),
        ("a.ipynb", b"[" * 100_000, "can't be read as a notebook"),
        ("a.ipynb", notebook(3, {"source": 3, "outputs": [3, {"data": 3}]}), "nothing to show"),
        ("a.ipynb", notebook(*[code("x")] * 5_000), "too long to show"),
        ("a.ipynb", notebook(code("", {"text": "x" * 100_000})), "92,000 characters are left out"),
        ("a.py", b"x" * 1_000_000, "too long to show"),
        ("a.md", b">" * 30_000, "blockquote"),
        ("a.R", b"\0\1\2", "not the text"),
        ("a.R", "# Gödel".encode("cp1252"), "Gödel"),
        ("a.do", "* Gödel".encode("utf-16"), "Gödel"),
        ("a.pdf", b"%PDF", "Download it"),
        ("a.png", b"<svg/>", "damaged picture"),
        ("a.zip", b"PK\3\4", "zip is damaged"),
        ("a.zip", zipped({"a.R": "x"}, zipfile.ZIP_BZIP2), "unusual way"),
        ("a.zip", zipped({f"{n:0>900}": "" for n in range(1_200)}), "too many files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_odd_files_are_bounded_and_explained(name, content, words):
    found = shown(name, content)
    assert words in " ".join(one.content for one in found)
    assert len(found) <= blocks.MAX_BLOCKS + 1
    assert sum(len(one.content) for one in found) < blocks.MAX_CHARACTERS + 1_000


def test_pictures_and_zips_have_a_budget(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_PIXELS", 1_000)
    monkeypatch.setattr(blocks, "MAX_READ_BYTES", 5_000)
    text = f"![](data:image/png;base64,{PNG})" * 2
    assert [one.kind for one in shown("a.md", text.encode())] == ["picture", "note"]
    found = shown("a.zip", zipped({"a.R": "a" * 3_000, "b.R": "b" * 3_000, "c.R": "c"}))
    assert [one.kind for one in found] == ["code", "heading", "code", "heading", "note", "note"]


def test_a_zip_is_listed_with_its_code_and_can_hide_names():
    content = zipped(
        {"ann/fit.R": "lm(y ~ x)", "ann/data.csv": "1", "ann/ann.smith": "", "in.zip": zipped({})}
    )
    listing, heading, source = shown("a.zip", content)
    assert ("ann/data.csv" in listing.content, heading.content, source.content) == (
        True,
        "ann/fit.R",
        "lm(y ~ x)",
    )
    hidden = str(shown("a.zip", content, hide_names=True))
    assert "ann" not in hidden
    assert "smith" not in hidden
