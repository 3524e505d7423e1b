"""Pieces of messages that quote a file. However large the file, each stays short."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from scoring.arrays import Ints
from scoring.language import _, ngettext

EXAMPLES = 3
_MAX_QUOTE_LENGTH = 40


def quote(cell: object) -> str:
    text = "" if cell is None else str(cell)
    shown = "".join(char if char.isprintable() else " " for char in text[:_MAX_QUOTE_LENGTH])
    return f"“{shown}…”" if len(text) > _MAX_QUOTE_LENGTH else f"“{shown}”"


def listing(items: Sequence[object], most: int = 8, total: int | None = None) -> str:
    """“a”, “b” and 3 more."""
    return in_words([quote(item) for item in items[:most]], len(items) if total is None else total)


def examples(rows: Ints, cells: pa.Array | pa.ChunkedArray, line: Callable[[int], int]) -> str:
    """“NA” on line 4, an empty cell on line 9 and 3 more."""
    shown = [(cells[int(row)].as_py(), line(int(row))) for row in rows[:EXAMPLES]]
    texts = [
        _("an empty cell on line {line}", line=at)
        if cell in (None, "")
        else _("{cell} on line {line}", cell=quote(cell), line=at)
        for cell, at in shown
    ]
    return in_words(texts, len(rows))


def on_lines(lines: Sequence[int] | Ints) -> str:
    """lines 4, 9, 11 and 3 more."""
    numbers = in_words([str(line) for line in lines[:EXAMPLES]], len(lines))
    return ngettext("line {numbers}", "lines {numbers}", len(lines), numbers=numbers)


def in_words(texts: list[str], total: int = 0) -> str:
    """Joins the first few of `total` things."""
    if total > len(texts):
        texts = [*texts, ngettext("{count} more", "{count:,} more", total - len(texts))]
    if len(texts) < 2:
        return "".join(texts)
    return _("{first} and {last}", first=", ".join(texts[:-1]), last=texts[-1])
