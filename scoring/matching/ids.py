"""Matches a column of ids to the test ids: as written, or else in the one other spelling that fits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.matching.dates import ORDERS, SERIAL, date_key
from scoring.matching.form import ABSENT, Form, Key, as_cells
from scoring.matching.wrappers import unwrap
from scoring.reading.grid import Cells, matches
from scoring.reading.numbers import PROBE
from scoring.reading.wording import quote

_NUMBER = r"[+-]?(?:[0-9]{1,60}(?:[.,][0-9]{0,60})?|[.,][0-9]{1,60})(?:[eE][+-]?[0-9]{1,2})?"
_GROUPED = "[1-9][0-9]{0,2}(?:[.,'’ \u00a0\u202f][0-9]{3})+"


@dataclass(frozen=True, eq=False)
class Match:
    positions: Ints  # for each row, the place of its id among the test ids, or ABSENT
    counts: Ints  # for each test id, the number of rows that have it
    note: str | None = None

    @property
    def found(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def is_whole(self) -> bool:
        return self.found == len(self.counts) == len(self.positions)


def match_ids(cells: Cells, form: Form) -> Match:
    """The reading that finds the most test ids. Raises Refusal if two find them all, in different rows."""
    exact = _match(form.index().find(cells), form)
    if exact.is_whole or not len(unmatched := np.flatnonzero(exact.positions == ABSENT)):
        return exact
    readings = [_match(positions, form) for positions in _readings(cells, form, exact.positions, unmatched)]
    best = max([exact, *readings], key=lambda match: match.found)
    for other in readings:
        if (
            best.is_whole
            and other.is_whole
            and len(rows := np.flatnonzero(other.positions != best.positions))
        ):
            first, second = (quote(form.ids[int(match.positions[rows[0]])]) for match in (best, other))
            message = (
                f"The ids could be read two ways: {quote(cells[int(rows[0])])} may be {first} or {second}. "
                "Write them exactly as the test file does."
            )
            raise Refusal(Fault("ambiguous_ids", message))
    if not best.is_whole:
        return best
    row = int(unmatched[0])
    meant = form.ids[int(best.positions[row])]
    note = f"Ids were matched in another spelling: {quote(cells[row])} as {quote(meant)}."
    return Match(best.positions, best.counts, note)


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
    return _each(_number_spelling, cells)


def _number_spelling(cell: str) -> str:
    if not re.fullmatch(_NUMBER, cell):
        return cell.lower()
    digits = f"{Decimal(cell.replace(',', '.')):f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _ungrouped_key(cells: Cells) -> Cells:
    bare = pc.replace_substring_regex(cells, "[^0-9]", "")
    return number_key(pc.if_else(pa.array(matches(cells, _GROUPED)), bare, cells))


def _each(respell: Callable[[str], str | None], cells: Cells) -> Cells:
    chunks = ([cell and respell(cell) for cell in chunk.to_pylist()] for chunk in cells.chunks)
    return pa.chunked_array([pa.array(chunk, pa.string()) for chunk in chunks], pa.string())


_DATE_KEYS: dict[str, Key] = {
    order: partial(_each, partial(date_key, order=order)) for order in (*ORDERS, SERIAL)
}


def _readings(cells: Cells, form: Form, exact: Ints, unmatched: Ints) -> Iterator[Ints]:
    """Each spelling is first tried on a few cells, so that only one that helps costs a pass over all."""
    probe = cells.take(unmatched[:: len(unmatched) // PROBE + 1])
    keys: list[Key] = [number_key, _ungrouped_key] if matches(probe, _GROUPED).any() else [number_key]
    for key in keys:
        if (form.index(number_key).find(key(probe)) != ABSENT).any():
            positions = exact.copy()
            positions[unmatched] = form.index(number_key).find(key(cells.take(unmatched)))
            yield positions
    # Dates are read afresh in every row: 01/02 may be spelled like one test id and mean another.
    first_ids = as_cells(form.ids[:PROBE])
    for own in (_DATE_KEYS[order] for order in ORDERS):
        if own(first_ids).null_count or not form.index(own).is_complete:
            continue
        for key in _DATE_KEYS.values():
            if (form.index(own).find(key(probe)) != ABSENT).any():
                yield form.index(own).find(key(cells))


def _match(positions: Ints, form: Form) -> Match:
    return Match(positions, np.bincount(positions + 1, minlength=len(form.ids) + 1)[1:])
