"""Turns a grid into a clean table, in which no value has changed its meaning."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.reading.dates import counts_in_years, lacks_tens, lost_tens_message
from scoring.reading.formats import empty
from scoring.reading.grid import PROBE, Cells, Grid, blank_out, flags, matches
from scoring.reading.margins import check_header, without_margins
from scoring.reading.numbers import Numbers, number_share, read_amounts, read_numbers
from scoring.reading.options import COLUMN_TYPES, Reading
from scoring.reading.pipeline import read_grid
from scoring.reading.spelling import CODE, ID_NAME, INDEX_NAME, YEAR_NUMBER
from scoring.reading.stated import as_dates, without_missing_codes
from scoring.reading.table import Table
from scoring.reading.wording import listing, quote

_LOGICAL_WITH_GAPS = ({"true", "false", "na"}, {"yes", "no", "na"})
_LOGICAL = set.union(*_LOGICAL_WITH_GAPS)
_MAX_COLUMN_NOTES = 10


@dataclass(frozen=True)
class _Column:
    cells: Cells
    is_numeric: bool = False
    repair: str | None = None
    doubt: str | None = None


def read_table(data: bytes, limits: Limits = DEFAULT_LIMITS, reading: Reading | None = None) -> Table:
    """Reads a table in any supported format. Raises Refusal, with the cause, if it can't."""
    grid = read_grid(data, limits, bare_na_is_missing=True, reading=reading)
    del data  # a caller that kept no name for it has its memory back
    return clean_grid(grid, reading or Reading())


def peek_table(
    data: bytes, limits: Limits = DEFAULT_LIMITS, reading: Reading | None = None, rows: int = 1000
) -> Table:
    """Reads at most the first `rows`. Later rows may still show that a column is not numeric."""
    grid = read_grid(data, limits, rows=rows, bare_na_is_missing=True, reading=reading)
    return clean_grid(grid, reading or Reading())


def clean_grid(grid: Grid, reading: Reading) -> Table:
    if not len(grid):
        raise empty(_("The table is empty: it has no rows below its first line."))
    if not grid.is_header_stated:
        check_header(grid)
    is_legacy = reading.options.legacy_reading
    grid = without_margins(grid, only_units=is_legacy)
    names, notes = _names(grid, is_legacy)
    for index, name in names.items() if reading.options.missing_values else ():
        grid.columns[index] = without_missing_codes(grid.columns[index], name, reading)
    columns = {}
    for index, name in names.items():
        columns[name] = _as_stated(grid, index, name, reading) or _column(grid, index, name, is_legacy)
        # Frees the typed cells, apart from the first, which may show another column its decimal mark.
        grid.columns[index] = pa.chunked_array([grid.columns[index][:PROBE].to_pylist()], pa.string())
    repaired = defaultdict(list)
    for name, column in columns.items():
        repaired[column.repair].append(name)
    notes += [
        _("The numbers in {columns} were read with {how}.", columns=listing(found), how=how)
        for how, found in repaired.items()
        if how
    ]
    notes += [column.doubt for column in columns.values() if column.doubt][:_MAX_COLUMN_NOTES]
    lines = grid.lines
    return Table(
        cells=pa.table({name: column.cells for name, column in columns.items()}),
        numeric=frozenset(name for name, column in columns.items() if column.is_numeric),
        notes=(*grid.notes, *notes),
        locate=lines.item,
        labels={name: label for name, label in grid.labels.items() if name in columns},
        value_labels=grid.value_labels,
        is_legacy=is_legacy,
    )


def _names(grid: Grid, is_legacy: bool) -> tuple[dict[int, str], list[str]]:
    """The columns to keep, by position, with a name for each."""
    names = dict(enumerate(grid.header))
    notes = []
    while len(names) > 1 and _holds_row_numbers(grid, first := next(iter(names)), is_legacy):
        del names[first]
        notes = [_("The unnamed first column holds row names or an index, and was dropped.")]
    if unnamed := {index: f"column_{index + 1}" for index, name in names.items() if not name}:
        names |= unnamed
        notes.append(
            ngettext(
                "{count} column had no name, and got {names}.",
                "{count:,} columns had no name, and got {names}.",
                len(unnamed),
                names=listing(list(unnamed.values())),
            )
        )
    if repeated := [name for name, times in Counter(names.values()).items() if times > 1]:
        message = _(
            "The header repeats {repeated}. Give each column its own name.", repeated=listing(repeated)
        )
        raise Refusal(Fault("repeated_columns", message))
    return names, notes


def _holds_row_numbers(grid: Grid, index: int, is_legacy: bool) -> bool:
    """Whether a column is an index. Row names that are words, years or dates are data."""
    if not INDEX_NAME.fullmatch(grid.header[index]):
        return False
    head = grid.columns[index][: 10 * PROBE]
    if not matches(head, r"[0-9]+(\.[0-9]+)?").all() or len(pc.unique(head)) * 2 <= len(head):
        return False
    # The end of a table of 2,000 rows is numbered like years, but a series has no need of ids.
    return is_legacy or not matches(head, YEAR_NUMBER).all() or any(map(ID_NAME.search, grid.header))


def _as_stated(grid: Grid, index: int, name: str, reading: Reading) -> _Column | None:
    """The column with the type that the instructor gave it, if they gave one."""
    stated = [option for option in COLUMN_TYPES if reading.lists(option, name)]
    if len(stated) > 1:
        message = _("{name} can be read as text, as numbers or as dates. Choose one.", name=quote(name))
        raise Refusal(Fault(stated[1], message))
    if stated == ["date_columns"]:
        return _Column(as_dates(grid, index, name, reading))
    if stated != ["number_columns"]:
        return _Column(grid.columns[index]) if stated else None
    cells = grid.columns[index]
    numbers = read_amounts(cells, grid) or read_numbers(cells, grid, one_locale=True)
    if len(numbers.unread):
        message = _(
            "{name} can't be read as numbers, as it has {examples}. If such cells mean that there is no "
            "value, list them as missing-value codes.",
            name=quote(name),
            examples=grid.examples(index, numbers.unread),
        )
        raise Refusal(Fault("number_columns", message))
    return _Column(numbers.text, is_numeric=True, repair=numbers.repair)


def _column(grid: Grid, index: int, name: str, is_legacy: bool) -> _Column:
    cells = grid.columns[index]
    share = number_share(cells)
    try:
        numbers = None if share < 0.5 else read_numbers(cells, grid, one_locale=True)
        if not is_legacy and (not numbers or len(numbers.unread)):
            numbers = read_amounts(cells, grid, int(numbers.unread[0]) if numbers else 0) or numbers
    except Refusal as refusal:
        raise Refusal(
            *(
                Fault(f.code, _("In {column}, {fault}", column=quote(name), fault=f.message))
                for f in refusal.faults
            )
        ) from None
    # With no number beside it, None or NA may be a category.
    if not numbers or (not is_legacy and cells.null_count < numbers.text.null_count == len(cells)):
        return _Column(_without_logical_gaps(cells))
    if len(numbers.unread):
        doubt = _(
            "{name} is kept as text, because among its numbers it has {examples}.",
            name=quote(name),
            examples=grid.examples(index, numbers.unread),
        )
        is_mostly_numbers = np.count_nonzero(~np.isnan(numbers.values)) >= len(numbers.unread)
        return _Column(cells, doubt=doubt if is_mostly_numbers else None)
    if _has_codes(numbers):
        return _Column(cells)
    if not is_legacy and (counted := _counts_in_years(numbers)):
        return _Column(numbers.text, doubt=lost_tens_message(name) if lacks_tens(counted[1]) else None)
    return _Column(numbers.text, is_numeric=True, repair=numbers.repair)


def _has_codes(numbers: Numbers) -> bool:
    """Whether some numbers are codes. The pattern is slow, so it sees only large or zero-padded cells."""
    digits = pc.ascii_ltrim(numbers.text, "+-")
    is_padded = pc.and_(pc.greater_equal(digits, "00"), pc.less(digits, "0:"))
    suspects = flags(is_padded) | (numbers.values >= 1e15)
    return bool(suspects.any() and matches(numbers.text.filter(suspects), CODE).any())


def _counts_in_years(numbers: Numbers) -> tuple[Ints, Ints] | None:
    """As `counts_in_years`, which only a column that starts with a year is put to."""
    first = np.fmax.reduce(numbers.values[:PROBE])
    if not (1900 < first < 2100 and first % 1) and not any(
        1900 < first / scale < 2100 for scale in (10, 100)
    ):
        return None
    is_counted = matches(numbers.text[:PROBE].drop_null(), r"(19|20)\d\d\.?[1-9]?\d?\d").all()
    return counts_in_years(pc.unique(numbers.text).drop_null()) if is_counted else None


def _without_logical_gaps(cells: Cells) -> Cells:
    """Blanks NA in a column of only TRUE and FALSE, or yes and no, where it is no country."""
    if any(cell and cell.casefold() not in _LOGICAL for cell in cells[:PROBE].to_numpy()):
        return cells
    spellings = pc.unique(cells).drop_null()[:PROBE].to_pylist()
    if {spelling.casefold() for spelling in spellings} in _LOGICAL_WITH_GAPS:
        return blank_out(cells, pc.equal(cells, "NA"))
    return cells
