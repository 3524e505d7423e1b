"""Cells as they were typed, before anything decides what they mean."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Bools, Ints
from scoring.faults import Excerpt
from scoring.language import _
from scoring.reading.spelling import MISSING, NUMBER
from scoring.reading.wording import examples

Cells: TypeAlias = pa.ChunkedArray
NO_TEXT = pa.nulls(1, pa.string())[0]  # pa.scalar would import pandas
PROBE = 100  # the first cells of a column, by which it is judged
LARGE_COLUMN = 16_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Text with no outer spaces, and null for an empty cell. The header may yet prove to be data."""

    header: list[str]
    columns: list[Cells]
    lines: Ints
    header_line: int = 1
    separator: str | None = None  # None if the format has typed cells, whose decimal mark is a point
    notes: tuple[str, ...] = ()
    faults: tuple[Excerpt, ...] = ()  # of rows that were cut to fit; see `read_grid`
    is_header_stated: bool = False  # by the instructor or the format, so nothing about the top is guessed
    labels: Mapping[str, str] = field(default_factory=dict)  # these two as in `Table`
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def line(self, row: int) -> int:
        return int(self.lines[row])

    def examples(self, column: int, rows: Ints) -> str:
        return examples(rows, self.columns[column], self.line)

    @cached_property
    def marks_shown(self) -> set[str]:
        """The decimal marks that the first rows of wholly numeric columns prove."""
        shown = set()
        for cells in self.columns:
            head = cells[:PROBE].drop_null()
            head = head.filter(pa.array(~matches(head, MISSING)))
            fitting = [mark for mark, pattern in NUMBER.items() if matches(head, pattern).all()]
            shown.update(fitting if len(fitting) == 1 else [])
        return shown

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def first(self, rows: int) -> Self:
        return replace(self, columns=[cells[:rows] for cells in self.columns], lines=self.lines[:rows])

    def keeping(self, rows: Bools) -> Self:
        mask = pa.array(rows)
        return replace(self, columns=[cells.filter(mask) for cells in self.columns], lines=self.lines[rows])

    def below_row(self, row: int) -> Self:
        """With that row as the header."""
        header = [cells[row].as_py() or "" for cells in self.columns]
        rest = self.keeping(np.arange(len(self)) > row)
        note = _("The text above the header on line {line} was skipped.", line=self.line(row))
        return replace(rest, header=header, header_line=self.line(row)).noting(note)

    def with_header_as_row(self) -> Self:
        columns = [
            pa.chunked_array([pa.array([name or None], pa.string()), *cells.chunks])
            for name, cells in zip(self.header, self.columns, strict=True)
        ]
        lines = np.concatenate([[self.header_line], self.lines])
        return replace(self, header=[""] * len(columns), columns=columns, lines=lines)


def tidy(cells: Cells) -> Cells:
    """Drops outer spaces, composes accents and makes empty cells null."""
    return in_pieces(_tidy, cells)


def _tidy(cells: Cells) -> Cells:
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py() and any(map(_may_combine, cells.chunks)):
        cells = pc.utf8_trim(pc.utf8_normalize(cells, "NFC"), "\ufeff\u200b")
    cells = pc.utf8_trim_whitespace(cells)
    return blank_out(cells, pc.equal(cells, ""))


def _may_combine(cells: pa.Array) -> bool:
    """Whether accents may need composing. Text below U+0300, whose UTF-8 starts with 0xCC, never does."""
    return bool(np.frombuffer(text_of(cells), np.uint8).max(initial=0) >= 0xCC)


def in_pieces(change: Callable[[Cells], Cells], cells: Cells) -> Cells:
    """Changes a large column chunk by chunk, and holds no second copy of a chunk that stays the same."""
    if cells.get_total_buffer_size() < LARGE_COLUMN:
        return change(cells)
    chunks: list[pa.Array] = []
    for chunk in cells.chunks:
        changed = change(piece := pa.chunked_array([chunk]))
        chunks += [chunk] if changed.equals(piece) else changed.chunks
    return pa.chunked_array(chunks, cells.type)


def text_of(cells: pa.Array) -> memoryview:
    """All the cells, end to end, as they lie in Arrow's buffer."""
    offsets, text = cells.buffers()[1:]
    if not len(cells) or text is None:
        return memoryview(b"")
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return memoryview(text)[ends[0] : ends[-1]]


def blank_out(cells: Cells, where: Cells) -> Cells:
    return pc.if_else(where, NO_TEXT, cells) if pc.any(where).as_py() else cells


def matches(cells: Cells, pattern: str) -> Bools:
    """Which cells match a whole RE2 pattern. A null matches none."""
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def flags(truths: Cells) -> Bools:
    found: Bools = pc.fill_null(truths, False).to_numpy(zero_copy_only=False)
    return found
