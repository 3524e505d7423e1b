"""Numbers the units and periods of rows, where one column or several name them."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.preparing.cells import as_levels
from scoring.preparing.times import periods
from scoring.reading import Table
from scoring.reading.grid import matches

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PARTS_OF_A_YEAR = {
    **{month: number for number, month in enumerate(_MONTHS, 1)},
    **{f"q{number}": number for number in range(1, 5)},
}


def unit_codes(table: Table, columns: Sequence[str], rows: Ints) -> Ints:
    """Each row's unit, counted from 0. A missing cell is a value like any other."""
    return joined(as_levels(table.cells[name].take(rows))[0] for name in columns)


def period_codes(table: Table, columns: Sequence[str], rows: Ints) -> Ints:
    """Each row's period, counted from 0 in order of time. Raises Refusal if that order is in doubt."""

    def later_part(name: str) -> Ints:
        levels, spellings = as_levels(table.cells[name].take(rows))
        numbers = named_parts(spellings)
        return periods(table, name, rows) if numbers is None else numbers[levels]

    return joined([periods(table, columns[0], rows), *map(later_part, columns[1:])])


def named_parts(spellings: pa.Array) -> Ints | None:
    """Numbers for months (`Jan`, `01`) or quarters (`Q1`), or seconds for times of day (`9:30`)."""
    if not spellings.null_count and matches(spellings, r"\d\d").all():
        return np.asarray(spellings.cast(pa.int64()))
    clocks = pc.extract_regex(spellings, r"^(?P<h>[0-2]?\d):(?P<m>[0-5]\d):?(?P<s>[0-5]\d)?$")
    if not clocks.null_count:
        hours, minutes, seconds = (pc.utf8_lpad(part, 1, "0").cast(pa.int64()) for part in clocks.flatten())
        return np.asarray(np.array([3600, 60, 1]) @ np.array([hours, minutes, seconds]))
    starts = pc.utf8_lower(pc.utf8_slice_codeunits(spellings, 0, 3))
    places = pc.index_in(starts, pa.array(_PARTS_OF_A_YEAR.keys(), starts.type))
    return None if places.null_count else np.array([*_PARTS_OF_A_YEAR.values()])[places.to_numpy()]


def joined(codes: Iterable[Ints]) -> Ints:
    """One code for each combination, ordered by the first, then the second, and so on."""
    return reduce(lambda a, b: np.unique(a * (b.max() + 1) + b, return_inverse=True)[1], codes)
