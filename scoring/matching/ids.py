"""Matches a column of ids to the test ids: as written, or else in the one other spelling that fits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.index import ABSENT, Key, KnownIds
from scoring.matching.values import unwrap
from scoring.reading.dates import DAYS, PERIODS, fits, from_serials, moments
from scoring.reading.grid import PROBE, Cells, matches
from scoring.reading.wording import quote

_NUMBER = r"[+-]?(?:[0-9]{1,60}(?:[.,][0-9]{0,60})?|[.,][0-9]{1,60})(?:[eE][+-]?[0-9]{1,2})?"
_GROUPED = "[1-9][0-9]{0,2}(?:[.,'’ \u00a0\u202f][0-9]{3})+"


@dataclass(frozen=True, eq=False)
class IdMatch:
    positions: Ints  # for each row, the place of its id among the test ids, or ABSENT
    wanted: int  # the number of test ids
    note: str | None = None

    @cached_property
    def counts(self) -> Ints:
        """For each test id, the number of rows that have it."""
        return np.bincount(self.positions + 1, minlength=self.wanted + 1)[1:]

    @cached_property
    def found(self) -> int:
        seen = np.zeros(self.wanted + 1, bool)
        seen[self.positions] = True
        return int(np.count_nonzero(seen[:ABSENT]))

    @property
    def is_whole(self) -> bool:
        return self.found == self.wanted == len(self.positions)


def match_ids(cells: Cells, known: KnownIds) -> IdMatch:
    """The reading that finds the most test ids. Raises Refusal if two find them all, in different rows."""
    exact = IdMatch(known.index().find(cells), len(known.ids))
    if exact.is_whole or not len(unmatched := np.flatnonzero(exact.positions == ABSENT)):
        return exact
    readings = [IdMatch(found, exact.wanted) for found in _readings(cells, known, exact.positions, unmatched)]
    best = max([exact, *readings], key=lambda match: match.found)
    for other in readings:
        if (
            best.is_whole
            and other.is_whole
            and len(rows := np.flatnonzero(other.positions != best.positions))
        ):
            first, second = (quote(known.ids[int(match.positions[rows[0]])]) for match in (best, other))
            message = _(
                "The ids could be read two ways: {cell} may be {first} or {second}. Write them exactly as "
                "the test file does.",
                cell=quote(cells[int(rows[0])]),
                first=first,
                second=second,
            )
            raise Refusal(Fault("ambiguous_ids", message))
    if not best.is_whole:
        return best
    row = int(unmatched[0])
    meant = known.ids[int(best.positions[row])]
    note = _(
        "Ids were matched in another spelling: {cell} as {meant}.",
        cell=quote(cells[row]),
        meant=quote(meant),
    )
    return IdMatch(best.positions, best.wanted, note)


def number_key(cells: Cells) -> Cells:
    """One exact spelling for each number: 007, 7.0 and 7e+00 are all 7. Text loses its case."""
    cells = unwrap(cells)
    # Up to 15 digits a float is exact, which saves the slow way for what pandas, R and NumPy write.
    if matches(cells, r"[0-9]{1,15}(?:\.0*)?|[0-9](?:\.[0-9]{1,14}0*)?[eE]\+(?:0?[0-9]|1[0-4])").all():
        values = cells.cast(pa.float64())
        if pc.all(pc.equal(pc.floor(values), values)).as_py():
            return values.cast(pa.int64()).cast(pa.string())
    if not matches(cells, _NUMBER).any():
        return pc.utf8_lower(cells)
    chunks = ([cell and _number_spelling(cell) for cell in chunk.to_pylist()] for chunk in cells.chunks)
    return pa.chunked_array([pa.array(chunk, pa.string()) for chunk in chunks], pa.string())


def _number_spelling(cell: str) -> str:
    if not re.fullmatch(_NUMBER, cell):
        return cell.lower()
    digits = f"{Decimal(cell.replace(',', '.')):f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _ungrouped_key(cells: Cells) -> Cells:
    bare = pc.replace_substring_regex(cells, "[^0-9]", "")
    return number_key(pc.if_else(pa.array(matches(cells, _GROUPED)), bare, cells))


def _date_key(layouts: tuple[str, ...], cells: Cells) -> Cells:
    sample = cells.take(np.arange(0, len(cells), len(cells) // PROBE + 1))
    used = [layout for layout in layouts if fits(sample, layout).any()] or layouts[:1]
    return pc.coalesce(*(moments(cells, layout) for layout in used)).cast(pa.string())


def _serial_key(cells: Cells) -> Cells:
    return _date_key(("Y-m-d",), from_serials(cells))


# Day first, then month first. A spreadsheet shows the month 2024-03 as Mar-24.
_DATE_KEYS: list[Key] = [
    partial(_date_key, tuple(layout for layout in (*DAYS, *PERIODS, "b~y") if layout not in left_out))
    for left_out in (("m-d-Y", "m-d-y", "y-m-d"), ("d-m-Y", "d-m-y", "y-m-d"))
]


def _readings(cells: Cells, known: KnownIds, exact: Ints, unmatched: Ints) -> Iterator[Ints]:
    """Each spelling is first tried on a few cells, so that only one that helps costs a pass over all."""
    probe = cells.take(unmatched[:: len(unmatched) // PROBE + 1])
    keys: list[Key] = [number_key, _ungrouped_key] if matches(probe, _GROUPED).any() else [number_key]
    for key in keys:
        if (known.index(number_key).find(key(probe)) != ABSENT).any():
            positions = exact.copy()
            positions[unmatched] = known.index(number_key).find(key(cells.take(unmatched)))
            yield positions
    # Dates are read afresh in every row: 01/02 may be spelled like one test id and mean another.
    for own in _DATE_KEYS:
        if own(known.ids[:PROBE]).null_count or not known.index(own).is_complete:
            continue
        for key in (*_DATE_KEYS, _serial_key):
            if (known.index(own).find(key(probe)) != ABSENT).any():
                yield known.index(own).find(key(cells))
