"""Finds the separator, and the line on which the table starts, from the first lines of a text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.formats import empty
from scoring.reading.sizes import MAX_LINE_LENGTH, row_too_long
from scoring.reading.spelling import is_missing, is_number
from scoring.reading.wording import quote

ONE_COLUMN = "\x1f"  # a separator that no text has
_SEPARATORS = "\t;,| "
_RECORDS = 60
_JUDGED = 9
_SPLIT_NUMBER = re.compile(r"-?\d+,\d+|-?\d{1,3},\d{3}\.\d+")

csv.field_size_limit(max(csv.field_size_limit(), 16 * MAX_LINE_LENGTH))


class TextRecord(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]
    after_gap: bool


@dataclass(frozen=True)
class TextLayout:
    separator: str
    header: list[str]  # one name for each column, and "" where the file gives none
    first_line: int
    last_line: int
    titles: list[int]  # the lines above the header that hold something
    numeric: list[int]  # the columns that mostly hold numbers
    labels: list[str]  # the first cells of some rows
    is_spaced: bool  # whether a space follows the separators

    @property
    def width(self) -> int:
        return len(self.header)


def find_layout(
    text: bytes, names: Collection[str], separator: str | None = None, *, is_header_first: bool = False
) -> TextLayout:
    """Finds the separator and the header. `names`, in lower case, mark a row as the header."""
    skipped = 0
    if declared := re.match(rb'"?sep=([\t -~])"?[,;]*\r?\n', text[:200], re.IGNORECASE):
        separator, skipped = declared[1].decode().replace('"', ","), 1
    head = text[: 1 << 16]
    tried = [separator] if separator else [mark for mark in _SEPARATORS if mark.encode() in head]
    samples = [_Sample(text, mark, names, skipped) for mark in tried]
    fitting = [sample for sample in samples if sample.records and (separator or sample.is_plausible)]
    if len(fitting) > 1:
        fitting = [max(fitting, key=lambda sample: sample.merit)]
    best = fitting[0] if fitting else _Sample(text, ONE_COLUMN, names, skipped)
    if not best.records:
        raise empty()
    if is_header_first:
        best.header = best.records[0]
    return best.layout()


def used_width(cells: list[str]) -> int:
    """The number of cells up to the last that holds something."""
    if cells and cells[-1]:
        return len(cells)
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def _first_lines(text: bytes) -> Iterator[str]:
    stream = io.BytesIO(text)
    while stream.tell() < MAX_LINE_LENGTH and (line := stream.readline(MAX_LINE_LENGTH)):
        if len(line) == MAX_LINE_LENGTH:
            raise row_too_long()
        yield line.decode(errors="replace").replace("\r", "")


def _records(text: bytes, separator: str, skipped: int) -> Iterator[TextRecord]:
    lines = islice(_first_lines(text), skipped, None)
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    line, gap = skipped, False
    for row in reader:
        cells = list(map(str.strip, row))
        if filled := any(cells):
            yield TextRecord(line + 1, reader.line_num + skipped, cells, gap)
        line, gap = reader.line_num + skipped, not filled


def _above_notes(records: list[TextRecord]) -> list[TextRecord]:
    """Without the lines of text that follow rows and a gap, which in a short table may outnumber the rows."""
    for index in (index for index, record in enumerate(records) if record.after_gap and index > 3):
        rows, rest = (
            [record.cells for record in part] for part in (records[index - 3 : index], records[index:])
        )
        are_rows = all(len(cells) == len(rows[0]) > 1 and any(map(is_number, cells)) for cells in rows)
        if are_rows and 2 * sum(sum(map(bool, cells)) < 2 for cells in rest) > len(rest):
            return records[:index]
    return records


class _Sample:
    """The first records, as one separator splits them."""

    def __init__(self, text: bytes, separator: str, names: Collection[str], skipped: int) -> None:
        self.text, self.separator, self.names = text, separator, names
        self.records = list(islice(_records(text, separator, skipped), _RECORDS))
        # Titles are at the top, so the lower records show what a row of the table looks like.
        table = _above_notes(self.records[self._title_count() :])
        self._fill_short_rows(table)
        self.lower = [record.cells for record in table[len(table) // 3 :]]
        widths = Counter(map(len, self.lower))
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        self.body = [cells for cells in self.lower if len(cells) == self.width]

    @property
    def is_plausible(self) -> bool:
        if self.width < 2 or sum(len(cells) > 1 for cells in self.lower) * 2 <= len(self.lower):
            return False
        return self.separator != " " or (
            len(self.body) >= 0.8 * len(self.lower)
            and not any(cell.endswith((",", ";")) for cell in self.body[-1])
            and (bool(self.numeric) or len(self.records[0].cells) > 1)
        )

    @property
    def merit(self) -> tuple[float, ...]:
        header = self.header
        below = [record for record in self.records if record.first_line > header.first_line][:1]
        fits = self._has_names(header) and all(len(r.cells) == self.width for r in [header, *below])
        fits = (
            fits and len(self.body) >= 0.8 * len(self.lower) and any(map(str.isalpha, "".join(header.cells)))
        )
        is_space = self.separator == " "
        # “ID number,wage” is not named by its first word.
        is_named = self._is_named(header) and not (is_space and re.search("[,;|\t]", "".join(header.cells)))
        # Spaces also stand between words, so they need more evidence.
        has_evidence = not is_space or bool(self.numeric) or is_named or b'" "' in self.text[:1000]
        is_sure = bool(self.numeric) or header is self.records[0] or is_named
        share = len(self.numeric) / max(self.used, 1)
        ends_every_line = self.used == 1 and self.separator == ";"  # see `_split_again` in the pipeline
        return ends_every_line, has_evidence, is_named, fits and is_sure and not is_space, fits, share

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that mostly hold numbers."""
        columns = enumerate(zip(*self.body[-_JUDGED:], strict=True))
        given = {index: [cell for cell in cells if not is_missing(cell)] for index, cells in columns}
        return [
            index for index, cells in given.items() if sum(map(is_number, cells)) * 2 >= max(len(cells), 1)
        ]

    @cached_property
    def used(self) -> int:
        return max(map(used_width, self.body[-_JUDGED:]))

    @cached_property
    def header(self) -> TextRecord:
        """The record that names the columns or, if none does, the first row."""
        if not self.numeric:
            wide = [record for record in self.records if self._is_wide(record) and self._fits(record)]
            return next(iter(wide), self.records[0])
        start = self._data_start()
        first_row = self.records[start if start < len(self.records) else 0]
        # A line of another width is the header only if the data follows it directly.
        candidates = [
            record
            for record in self.records[:start]
            if self._is_wide(record) and (self._fits(record) or record.last_line + 1 == first_row.first_line)
        ]
        return max(candidates, key=self._likeness, default=first_row)

    def layout(self) -> TextLayout:
        header = self.header
        names = header.cells.copy()
        # numpy.savetxt writes its header as a comment.
        if names[0] == "#" and self.separator == " " and len(names) > self.width:
            del names[0]
        elif names[0].startswith("# ") and len(names) > 1:
            names[0] = names[0][2:]
        if len(names) == self.used - 1:
            self._check_row_names(header)
            names.insert(0, "")
        width = max(self.width, used_width(names))
        titles = [record.first_line for record in self.records if record.first_line < header.first_line]
        typed = next(islice(_first_lines(self.text), header.first_line - 1, None), "")
        return TextLayout(
            self.separator,
            (names + [""] * width)[:width],
            header.first_line,
            header.last_line,
            titles,
            self.numeric,
            [cells[0] for cells in self.body],
            f"{self.separator} " in typed,
        )

    def _fill_short_rows(self, table: list[TextRecord]) -> None:
        """Gives rows that leave off their empty last cells the width of the names above them."""
        if len(table) < 3 or self.separator == " ":
            return
        names, widths = table[0].cells, [len(record.cells) for record in table[1:]]
        # A title has commas too, so with those some rows must reach its width.
        is_header = self.separator != "," or widths.count(len(names)) > 1
        if is_header and min(widths) < len(names) >= max(widths) and all(names[1:]):
            is_followed = widths[0] > 1 and not table[1].after_gap
            for record in table[1:] if is_followed and not any(map(is_number, names)) else []:
                record.cells.extend([""] * (len(names) - len(record.cells)) * (len(record.cells) > 1))

    def _title_count(self) -> int:
        """The records that can't be rows: those above an expected name, or above the first separator."""
        split = [index for index, record in enumerate(self.records[:-1]) if len(record.cells) > 1]
        names = set(self.names)
        for index in split:
            cells = self.records[index].cells
            if not names.isdisjoint(map(str.casefold, cells)) and not any(map(is_number, cells)):
                return index
        return split[0] if split else 0

    def _data_start(self) -> int:
        """Where three rows running, or the last rows, have numbers wherever the table does."""
        run = 0
        for index, record in enumerate(self.records):
            cells = self._numeric_cells(record)
            is_data = len(record.cells) >= self.used and any(map(is_number, cells))
            run = run + 1 if is_data and all(is_number(cell) or is_missing(cell) for cell in cells) else 0
            if run == 3:
                return index - 2
        return len(self.records) - run

    def _likeness(self, record: TextRecord) -> tuple[bool, bool, bool, int, int]:
        """How much a record looks like the header. Of equals, the first wins."""
        gaps = sum(other.after_gap for other in self.records if other.first_line <= record.first_line)
        named = self._has_names(record)
        filled = [cell for cell in record.cells if cell]
        distinct = len(filled) if len(set(filled)) == len(filled) else 0
        return (
            self._is_named(record),
            named,
            self._fits(record),
            gaps if named else 0,
            distinct if named else 0,
        )

    def _numeric_cells(self, record: TextRecord) -> list[str]:
        return [record.cells[index] for index in self.numeric if index < len(record.cells)]

    def _has_names(self, record: TextRecord) -> bool:
        """Whether it has words where the table has numbers."""
        cells = self._numeric_cells(record)
        words = sum(not is_number(cell) and not is_missing(cell) for cell in cells)
        return not self.numeric or self._is_named(record) or words > sum(map(is_number, cells))

    def _is_named(self, record: TextRecord) -> bool:
        """Whether it holds an expected name. A row of data may too: “ID” is also Idaho."""
        if not any(cell.casefold() in self.names for cell in record.cells):
            return False
        return record is self.records[0] or not any(map(is_number, self._numeric_cells(record)))

    def _fits(self, record: TextRecord) -> bool:
        """Whether it has a cell for each column, or is a first line that leaves out the row names."""
        short = (
            record is self.records[0] and len(record.cells) == self.used - 1 > 1 and self._is_named(record)
        )
        return short or (len(record.cells) >= self.used and used_width(record.cells) <= self.width)

    def _is_wide(self, record: TextRecord) -> bool:
        """Whether it fills more than a title's cell or two, however many separators pad those."""
        filled = sum(map(bool, record.cells))
        if record.cells[0].endswith(":") and filled <= 2:
            return False
        if not record.cells[0] or len(record.cells) == self.used - 1:
            return filled * 2 >= self.used
        return filled * 2 >= self.used and filled >= min(2, self.used) and len(record.cells) >= self.used

    def _check_row_names(self, header: TextRecord) -> None:
        """A header one name short means R's row names, unless commas have cut a number in two."""
        if self.separator != "," or self.used < 3 or b'\n"' in self.text[:MAX_LINE_LENGTH]:
            return
        for left in range(1, self.used - 1):
            pairs = [",".join(cells[left : left + 2]) for cells in self.body]
            if all(map(_SPLIT_NUMBER.fullmatch, pairs)):
                message = _(
                    "The rows have one cell more than the header on line {line}, and {example} could be "
                    "one number or two cells. Write numbers with a decimal point and no thousands "
                    "separator, and give every column a name.",
                    line=header.first_line,
                    example=quote(pairs[0]),
                )
                raise Refusal(Fault("ragged_rows", message))
