"""A step of `make lint`: users' text is marked for translation, and each message gets the values it names."""

import ast
import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from string import Formatter

# The terminal's commands, and the API's reference, are in English.
ENGLISH = (
    "competition/client/",
    "competition/ops/",
    "competition/config/command.py",
    "competition/core/environment.py",
    "scoring/command.py",
)
NAMES = {"Podium", "LMS", "CSV", "JSON", "TOML", "API", "Python", "Stata", "Kaggle", "Excel", "Colab"}
SPOKEN_ATTRIBUTES = {"alt", "aria-label", "placeholder", "title", "data-busy", "hx-confirm", "label"}
SENTENCE = re.compile(r"[A-Z{][^\n]* [^\n]*[a-z]{2}[^\n]*[.?!:]( \{\})?")
FOR_PROGRAMMERS = {"ValueError", "TypeError", "RuntimeError", "AssertionError", "Field", "log", "logger"}


class Words(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.code_depth = [], 0

    def handle_starttag(self, tag, attrs):
        self.code_depth += tag in ("code", "pre", "kbd")
        for name, value in attrs:
            if name in SPOKEN_ATTRIBUTES:
                self.handle_data(value or "")

    def handle_endtag(self, tag):
        self.code_depth -= tag in ("code", "pre", "kbd")

    def handle_data(self, data):
        if not self.code_depth and set(re.findall(r"[A-Za-z]{2,}", data)) - NAMES:
            self.found.append(data.strip())


def unmarked_words(source):
    source = re.sub(r"{% (blocktranslate|comment)\b.*?{% end\1 %}|{#.*?#}", "", source, flags=re.DOTALL)
    words = Words()
    words.feed(re.sub(r"{%.*?%}|{{.*?}}", " ", source))
    words.close()
    return words.found + re.findall(r"""{[%{][^}]*?[=:](["'][A-Z][a-z][^"']*["'])""", source)


def is_call(node, names):
    return isinstance(node, ast.Call) and ast.unparse(node.func).partition(".")[0] in names


def unmarked_sentences(node):
    if is_call(node, {"_", "ngettext"} | FOR_PROGRAMMERS):
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant | ast.JoinedStr):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in parts)
        if SENTENCE.fullmatch(text.strip()):
            yield f"{node.lineno}: {text}"
        return
    for child in ast.iter_child_nodes(node):
        yield from unmarked_sentences(child)


def faulty_messages(tree):
    for node in ast.walk(tree):
        if is_call(node, {"_", "ngettext"}):
            is_plural = node.func.id == "ngettext"
            messages = node.args[: 1 + is_plural]
            if not all(isinstance(message, ast.Constant) for message in messages):
                yield f"{node.lineno}: only a literal reaches the catalogue"
                continue
            named = {part[1] for message in messages for part in Formatter().parse(message.value)} - {None}
            given = {keyword.arg for keyword in node.keywords}
            if None not in given and named - ({"count"} if is_plural else set()) != given:  # None is **
                yield f"{node.lineno}: names {sorted(named)} but is given {sorted(given)}"
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            uses = {type(name.ctx) for name in ast.walk(node) if getattr(name, "id", "") == "_"}
            if uses >= {ast.Load, ast.Store}:
                yield f"{node.lineno}: a throw-away _ hides the function"


def faults_under(root):
    for path in sorted(root.glob("templates/**/*.html")):
        for words in unmarked_words(path.read_text("utf-8")):
            yield f"{path.relative_to(root).as_posix()}: {words}"
    for path in sorted([*root.glob("competition/**/*.py"), *root.glob("scoring/**/*.py")]):
        if "/migrations/" not in (name := path.relative_to(root).as_posix()):
            tree = ast.parse(path.read_text("utf-8"))
            unmarked = () if name.startswith(ENGLISH) else unmarked_sentences(tree)
            yield from (f"{name}:{fault}" for fault in (*faulty_messages(tree), *unmarked))


def main(root):
    if faults := list(faults_under(root)):
        sys.exit("\n".join([*faults, "See “Marking text” in docs/contributing.md."]))
    print("All text is marked.")


if __name__ == "__main__":
    main(Path(__file__).parents[1])
