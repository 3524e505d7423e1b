"""Pieces of messages that quote a file. However large the file, each stays short."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from scoring.arrays import Ints

EXAMPLES = 3
_LONGEST_QUOTE = 40


def quote(cell: object) -> str:
    text = "" if cell is None else str(cell)
    shown = "".join(char if char.isprintable() else " " for char in text[:_LONGEST_QUOTE])
    return f"“{shown}…”" if len(text) > _LONGEST_QUOTE else f"“{shown}”"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Sequence[object], most: int = 8, total: int | None = None) -> str:
    """“a”, “b” and 3 more."""
    return in_words([quote(item) for item in items[:most]], len(items) if total is None else total)


def examples(rows: Ints, cells: pa.Array | pa.ChunkedArray, line: Callable[[int], int]) -> str:
    """“NA” on line 4, an empty cell on line 9 and 3 more."""
    shown = [(cells[int(row)].as_py(), line(int(row))) for row in rows[:EXAMPLES]]
    texts = [f"{'an empty cell' if cell in (None, '') else quote(cell)} on line {at}" for cell, at in shown]
    return in_words(texts, len(rows))


def on_lines(lines: Sequence[int] | Ints) -> str:
    """lines 4, 9, 11 and 3 more."""
    return f"line{'s' * (len(lines) > 1)} {in_words([str(line) for line in lines[:EXAMPLES]], len(lines))}"


def in_words(texts: list[str], total: int) -> str:
    """Joins the first few of `total` things."""
    if total > len(texts):
        texts = [*texts, f"{total - len(texts):,} more"]
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)
