"""Two sets of shown files, with the lines of code that they share marked."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from competition.web.viewer.blocks import Block

_MIN_LENGTH = 8
_IMPORT = re.compile(r"\s*(import\s|from\s+\S+\s+import\s|(library|require)\()")


class Line(NamedTuple):
    text: str
    is_shared: bool


def telling_lines(texts: Iterable[str]) -> set[str]:
    """Each line that could show copying, without its spaces. Anyone writes imports and short lines."""
    lines = (line for text in texts for line in text.splitlines() if not _IMPORT.match(line))
    return {key for key in map(_key, lines) if len(key) >= _MIN_LENGTH}


def code_in(blocks: Iterable[Block]) -> list[str]:
    return [block.content for block in blocks if block.kind == "code"]


def marked(text: str, shared: set[str]) -> list[Line]:
    return [Line(line, _key(line) in shared) for line in text.splitlines()]


def _key(line: str) -> str:
    return "".join(line.split()).replace("'", '"')
