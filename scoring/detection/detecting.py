"""Tries each kind of structure in turn, from the plainest evidence to the weakest."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.detection.codes import joined, period_codes, unit_codes
from scoring.detection.likeness import keep_their_label, likeness, season_of_values
from scoring.detection.order import ROW_NUMBER, block_name, block_size, with_order_columns
from scoring.detection.sample import Sample, draw_sample
from scoring.detection.series import has_shocks, is_series
from scoring.detection.times import Time, stated_time, time_candidates
from scoring.detection.units import (
    MIN_CLUSTERS,
    MIN_UNITS,
    Unit,
    cluster_unit,
    coarser_unit,
    identify_rows,
    moves_within,
    named_unit,
    panel_unit,
    replicated_unit,
    roughness_within,
    smooth_unit,
    unit_of,
)
from scoring.faults import Refusal
from scoring.preparing.cells import as_numbers
from scoring.reading import Table

MIN_ROWS = 20
MANY_PERIODS = 10
MAX_GAPS = 0.05  # the share of rows that may lack their unit or their time
_SEASON_ROWS = 20_000
_HEAD_ROWS = 2000


@dataclass(frozen=True)
class Detected:
    """With no columns, the rows are independent."""

    unit_columns: tuple[str, ...] = ()  # rows that are equal in all of them are one unit
    time_columns: tuple[str, ...] = ()  # coarsest first, such as year, month, day
    season_length: int = 1
    by_time: bool = False  # whether the default split is by time, or else keeps units whole


def detect_structure(
    table: Table,
    target: str,
    y: Floats,
    *,
    skip: Container[str] = (),
    unit_columns: Sequence[str] = (),
    time_columns: Sequence[str] = (),
    in_order: bool = False,
) -> Detected:
    """`y` is the encoded target, and NaN for rows to ignore. Columns that are given are kept.

    With `in_order`, the file's order may stand in for a time or unit that no column has.
    """
    names = [name for name in table.names if name != target and name not in skip]
    names += [name for name in (*unit_columns, *time_columns) if name not in names]
    given = Detected(tuple(unit_columns), tuple(time_columns), by_time=bool(time_columns))
    if not names or np.count_nonzero(~np.isnan(y)) < MIN_ROWS:
        return given
    if target not in table.numeric:  # classes have no order, so the commonest stands against the rest
        y = np.where(np.isnan(y), np.nan, y == np.bincount(y[~np.isnan(y)].astype(np.int64)).argmax())
    sample = draw_sample(table, names, y)
    found = _search(sample, given)
    # A few empty cells hide a unit or a time, so the rows that have none are searched too.
    gaps = {} if _has_evident_time(found, sample) else _keys_with_gaps(sample)
    if gaps and np.count_nonzero(complete := ~np.any([*gaps.values(), np.isnan(y)], axis=0)) >= MIN_ROWS:
        whole = draw_sample(table, names, np.where(complete, y, np.nan))
        again = _search(whole, given)
        needed = again.time_columns if found != Detected() else (*again.unit_columns, *again.time_columns)
        is_better = not found.time_columns or _has_evident_time(again, whole)
        found = again if is_better and gaps.keys() & needed else found
    if in_order and given == Detected() and not found.unit_columns:
        return _search_in_order(sample, found)
    return found


def _has_evident_time(found: Detected, sample: Sample) -> bool:
    times = [column for column in sample.columns if column.name in found.time_columns]
    return any(column.days is not None or column.named_like_time for column in times)


def _search_in_order(sample: Sample, found: Detected) -> Detected:
    """Tries the file's order, unless a calendar or a column named like time was found."""
    if _has_evident_time(found, sample):
        return found
    head = replace(sample, labelled=sample.labelled[:_HEAD_ROWS], rows=sample.labelled[:_HEAD_ROWS])
    return _in_blocks(sample, head) or (found if found.time_columns else _in_sequence(head))


def _in_blocks(sample: Sample, head: Sample) -> Detected | None:
    """A balanced panel with no column for its units."""
    is_unbroken = head.rows[-1] == len(head.rows) - 1
    size = block_size(head.scores, len(sample.target)) if is_unbroken else None
    if not size or sample.table.find(name := block_name(size)):
        return None
    if likeness(head.residuals, head.rows // size).significance <= 4:
        return None
    table = with_order_columns(sample.table, [name])
    return _search(replace(sample, table=table, names=[*sample.names, name]), Detected((name,)))


def _in_sequence(head: Sample) -> Detected:
    """A series with no column for its time."""
    steps, end = np.arange(len(head.rows)), head.rows[-1] + 1
    if head.table.find(ROW_NUMBER) or any(np.array_equal(column.codes, steps) for column in head.columns):
        return Detected()  # a column has this order, and was tried
    table = with_order_columns(replace(head.table, cells=head.table.cells[:end]), [ROW_NUMBER])
    head = replace(head, table=table, names=[*head.names, ROW_NUMBER], target=head.target[:end])
    time = Time((head.columns[-1],), steps, is_even=True, season_length=None)
    return _described(None, time, head) if is_series(time, head) else Detected()


def _keys_with_gaps(sample: Sample) -> dict[str, Bools]:
    """The empty cells of each column that has only a few, and holds words or whole numbers."""
    table = sample.table
    return {
        name: table.cells[name].is_null().to_numpy()
        for name in sample.names
        if 0 < table.cells[name].null_count <= MAX_GAPS * table.cells.num_rows
        and (name not in table.numeric or not (as_numbers(table.cells[name][:_SEASON_ROWS]) % 1 > 0).any())
    }


def _search(sample: Sample, given: Detected) -> Detected:
    unit_columns, time_columns = given.unit_columns, given.time_columns
    by_name = {column.name: column for column in sample.columns}
    unit = unit_of([by_name[name] for name in unit_columns]) if unit_columns else None
    times = time_candidates(sample)
    if time_columns:
        stated = stated_time([by_name[name] for name in time_columns], times)
        options: Iterable[tuple[Unit | None, Time | None]] = [(unit or panel_unit(stated, sample), stated)]
    else:
        options = _times_within(unit, times, sample) if unit else _structures(times, sample)
    for found, time in options:
        with suppress(Refusal):  # a time that is missing or in doubt in some row
            return _described(found, time, sample)
    return given


def _structures(times: list[Time], sample: Sample) -> Iterator[tuple[Unit | None, Time | None]]:
    evident = [time for time in times if time.is_evident]
    counters = [time for time in times if not time.is_evident]
    yield from ((None, time) for time in evident if is_series(time, sample))
    yield from (_panel(unit, time) for time in evident if (unit := panel_unit(time, sample)))

    # Of two numbers that identify the rows, time is the one along which the target is smoother.
    panels = [
        (unit, time)
        for time in counters
        if len(time.columns) == 1
        and not time.columns[0].named_like_unit
        and (unit := panel_unit(time, sample))
        and len(unit.columns) <= 2  # or else a factorial design
    ]
    panels.sort(key=lambda panel: (len(panel[0].columns), roughness_within(panel[0], panel[1], sample)))
    yield from ((unit, time) for unit, time in panels if moves_within(unit, time, sample))
    yield from ((None, time) for time in evident if has_shocks(time, sample))
    if unit := named_unit(sample) or cluster_unit(sample):
        yield unit, None
    for find_unit in (smooth_unit, replicated_unit):
        yield from ((unit, time) for time in evident if (unit := find_unit(time, sample)))
    yield from ((unit, None) for unit in _units_in_unordered_time(sample))
    many = [(unit, time) for unit, time in panels if unit.codes.max() + 1 >= MIN_CLUSTERS]
    yield from ((unit, time) for unit, time in many if _is_balanced(unit, time, sample))
    yield from ((None, time) for time in counters if is_series(time, sample))


def _units_in_unordered_time(sample: Sample) -> Iterator[Unit]:
    """A time in an odd spelling, or with many empty cells, can't split a panel but still shows its units."""
    for column in sample.columns:
        is_time = column.named_like_time and column.values is None and column.levels > 1
        if is_time and (unit := panel_unit(Time((column,), column.codes, False, None), sample)):
            unit = coarser_unit(unit, sample) or unit
            if unit.codes.max() + 1 >= MIN_UNITS:
                yield unit


def _panel(unit: Unit, time: Time) -> tuple[Unit | None, Time]:
    """Years are no units: with a count of the periods in each, they are one series."""
    if len(unit.columns) > 1 or unit.columns[0].days is None or time.is_calendar:
        return unit, time
    return None, Time((*unit.columns, *time.columns), joined([unit.codes, time.codes]), False, None)


def _times_within(unit: Unit, times: list[Time], sample: Sample) -> Iterator[tuple[Unit, Time]]:
    for time in times:
        if identify_rows(unit.columns, time, sample) and (
            time.is_evident or moves_within(unit, time, sample)
        ):
            yield unit, time


def _is_balanced(unit: Unit, time: Time, sample: Sample) -> bool:
    return sample.group_size(unit.codes) >= 0.8 * int(time.codes.max() + 1)


def _described(unit: Unit | None, time: Time | None, sample: Sample) -> Detected:
    if time is None:
        return Detected(_names(unit))
    periods = period_codes(sample.table, _names(time), sample.labelled)
    by_time = True
    if unit:
        # The last periods of a panel on its own clock, such as days since a diagnosis, hold only a few units.
        count = time.codes.max() + 1 if time.is_calendar or _is_balanced(unit, time, sample) else 0
        by_time = count >= MANY_PERIODS or unit.codes.max() + 1 < MANY_PERIODS
        by_time = by_time and not keep_their_label(unit.codes, sample.y)
        if not by_time and (coarser := coarser_unit(unit, sample)):  # a subject's series stay together
            return Detected(_names(coarser))
    season = time.season_length or _season(unit, periods, sample)
    return Detected(_names(unit), _names(time), season, bool(by_time))


def _season(unit: Unit | None, periods: Ints, sample: Sample) -> int:
    """From the first periods of evenly spread whole units, since a random draw has few neighbours."""
    rows = sample.labelled
    units = unit_codes(sample.table, _names(unit), rows) if unit else np.zeros_like(rows)
    kept = np.flatnonzero((units % (len(rows) // _SEASON_ROWS + 1) == 0) & (periods < _SEASON_ROWS))
    kept = kept[np.lexsort((periods[kept], units[kept]))]
    return season_of_values(sample.target[rows[kept]], units[kept])


def _names(key: Unit | Time | None) -> tuple[str, ...]:
    return tuple(column.name for column in key.columns) if key else ()
