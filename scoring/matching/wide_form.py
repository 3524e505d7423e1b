"""Stacks a file that has a column for each series, so that its rows can be matched by their key."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.limits import TOO_LARGE
from scoring.matching.id_faults import counts_rows
from scoring.matching.ids import ABSENT, KnownIds, number_key
from scoring.matching.row_keys import RowKeys
from scoring.reading.grid import Cells, Grid, matches
from scoring.reading.spelling import MISSING
from scoring.reading.wording import listing, quote

# Stacking repeats the other columns for each series, so a file with many of them is not stacked.
_MAX_OTHER_COLUMNS = 12
_MAX_BYTES, _BYTES_PER_CELL = 500_000_000, 16


def long_layout(grid: Grid, keys: RowKeys, values: Sequence[str]) -> Grid:
    """The file with a row for each series and time, or as it is unless its columns are named after series.

    With several `values` for a row, a column has the series and then the value, as in `north_q0.05`.
    Cells that are for no test row are left out, since series may end at different times.
    """
    places = keys.places_in(grid)
    for unit in (name for name in keys.names if name not in places and len(grid)):
        known = keys.column(unit).known
        if not (series := _series_columns(grid, known, values, set(places.values()))):
            continue
        taken = {place for columns in series.values() for place in columns.values()}
        header, shared = list(grid.header), dict(places)
        times = [name for name in keys.stated if name != unit]
        if not shared and len(times) == 1 and 0 not in taken and not counts_rows(grid.columns[0]):
            header[0], shared = times[0], {times[0]: 0}  # pandas' index, or the time under another name
        others = [place for place in range(len(header)) if place not in taken]
        key = keys.key_among([name for name in keys.names if name == unit or name in shared])
        if not (shared and key and unit in key.names) or len(others) > _MAX_OTHER_COLUMNS:
            continue
        names = list(dict.fromkeys(name for columns in series.values() for name in columns))
        _check_size(grid, len(series), len(names), others)
        which, rows = np.divmod(np.arange(len(series) * len(grid)), len(grid))
        empty = pa.chunked_array([pa.nulls(len(grid), pa.string())])
        cells = [
            _end_to_end([grid.columns[own[name]] if name in own else empty for own in series.values()])
            for name in names
        ]
        units = known.ids.take(list(series)).take(which)
        carried = {place: grid.columns[place].take(rows) for place in others}
        long = replace(
            grid,
            header=[unit, *(header[place] for place in others), *names],
            columns=[units, *carried.values(), *cells],
            lines=grid.lines[rows],
        ).noting(_("Each column was read as one {unit}.", unit=quote(unit)))
        is_wanted = key.find([units if n == unit else carried[shared[n]] for n in key.names]) != ABSENT
        return _only(long, is_wanted, cells[0]) if is_wanted.any() else long
    return grid


def _check_size(grid: Grid, series: int, values: int, others: list[int]) -> None:
    """A small file could otherwise fill the memory, as its other columns are repeated for each series."""
    each = sum(grid.columns[place].nbytes for place in others) + _BYTES_PER_CELL * len(grid) * (values + 1)
    if series * each > _MAX_BYTES:
        message = _(
            "With a row for each series and time, this file would be too large. Leave out other columns "
            "and other times, or write it with a row for each series and time."
        )
        raise Refusal(Fault(TOO_LARGE, message))


def _only(long: Grid, is_wanted: np.ndarray, values: Cells) -> Grid:
    if is_wanted.all():
        return long
    count = int((~matches(values.filter(~is_wanted).drop_null(), MISSING)).sum())
    note = ngettext(
        "{count} value is for no test row, and was passed over.",
        "{count:,} values are for no test row, and were passed over.",
        count,
    )
    return long.keeping(is_wanted).noting(*[note] * bool(count))


def _series_columns(
    grid: Grid, known: KnownIds, values: Sequence[str], skip: set[int]
) -> dict[int, dict[str, int]]:
    """For each series that the header names, the place of each of its values."""
    endings = {f"_{name}": name for name in values} | {"": "value" if values[1:] else values[0]}
    found: dict[int, dict[str, int]] = {}
    skip = skip | {place for place, name in enumerate(grid.header) if name in values and not values[1:]}
    for ending, value in sorted(endings.items(), key=lambda pair: bool(pair[0])):
        places = [i for i, name in enumerate(grid.header) if name and name.endswith(ending) and i not in skip]
        names = pa.chunked_array([[grid.header[i].removesuffix(ending) for i in places]], pa.string())
        codes = np.full(len(places), ABSENT)
        for spelling in (None, number_key, _name_key):
            if (codes == ABSENT).any():
                respelled = known.index(spelling).find(spelling(names) if spelling else names)
                codes = np.where(codes == ABSENT, respelled, codes)
        for place, code in zip(places, codes.tolist(), strict=True):
            if code != ABSENT and (first := found.setdefault(code, {}).setdefault(value, place)) != place:
                twins = listing([grid.header[first], grid.header[place]])
                message = _("The columns {names} are for the same series. Keep one.", names=twins)
                raise Refusal(Fault("repeated_ids", message))
        if found and not ending:
            break
    return found


def _name_key(names: Cells) -> Cells:
    """Without the case and punctuation that R and Stata change in names, and R's X before a digit."""
    letters = pc.replace_substring_regex(pc.utf8_lower(names), r"[^\pL\pN]", "")
    return pc.replace_substring_regex(letters, r"^x(\d)", r"\1")


def _end_to_end(columns: list[Cells]) -> Cells:
    return pa.chunked_array([pa.concat_arrays([chunk for cells in columns for chunk in cells.chunks])])
