"""Says which structure a table has, how it was split, and what question that split asks."""

from dataclasses import dataclass, field

import numpy as np

from scoring.arrays import Ints
from scoring.language import _, ngettext
from scoring.preparing import Prepared
from scoring.preparing.horizon import steps_ahead
from scoring.preparing.source import SourceRows
from scoring.reading.wording import listing
from scoring.solution import Usage
from scoring.structure import Split

_PARTS = ("train", "public", "private")
_MARKS = " tuv"  # no row, and then the parts
_MAX_LINES, _MAX_CELLS = 12, 60
_LINES_OF_ROWS = 6
_MAX_NAMES = 3


@dataclass(frozen=True)
class SplitSummary:
    """The structure and the split, under the instructor's column names. It shows which rows are public."""

    sentence: str
    split: str
    unit_columns: list[str]
    time_columns: list[str]
    season_length: int
    units: int  # how many, and 0 where there are none
    periods: int
    rows: dict[str, int]  # in each part
    spans: dict[str, list[str]]  # the first and last period of each part
    grid: list[str]  # a line for some units, with one of `_MARKS` for some periods, or else for their rows
    horizon: int = 0
    steps: dict[str, list[int]] = field(default_factory=dict)  # each board's first and last, if ends differ


def summarise_split(prepared: Prepared) -> SplitSummary:
    source, structure = prepared.source, prepared.source.structure
    parts = np.zeros(source.cells.num_rows, np.int64)  # places in `_MARKS`
    parts[source.train_rows] = 1
    usage = prepared.solution.usage
    parts[source.test_rows] = np.select([usage == Usage.PUBLIC, usage == Usage.PRIVATE], [2, 3])
    sizes = np.bincount(parts, minlength=len(_MARKS))[1:].tolist()
    for codes in (source.units, source.periods):
        if codes is not None:
            parts[codes < 0] = 0
    units, periods = (
        0 if codes is None else int(codes.max()) + 1 for codes in (source.units, source.periods)
    )
    steps = _steps(source, parts)
    return SplitSummary(
        sentence=_(
            "{found}, {made}, which asks how well students can predict {asked}.",
            found=_found(source, units, periods),
            made=_made(source),
            asked=_asked(source),
        ),
        split=str(structure.split),
        unit_columns=list(structure.unit_columns),
        time_columns=list(structure.time_columns),
        season_length=structure.season_length,
        units=units,
        periods=periods,
        rows=dict(zip(_PARTS, sizes, strict=True)),
        spans=_spans(source, parts),
        grid=["".join(_MARKS[part] for part in line) for line in _grid(source, parts, steps)],
        horizon=structure.horizon,
        steps={
            name: [int(own.min()), int(own.max())]
            for place, name in enumerate(_PARTS[1:], 2)
            if steps is not None and len(own := steps[parts == place])
        },
    )


def _steps(source: SourceRows, parts: Ints) -> Ints | None:
    """Each row's place after its series' last training row, under a horizon of series that end apart."""
    units, periods, rows = source.units, source.periods, np.flatnonzero(parts)
    if not source.structure.horizon or units is None or periods is None:
        return None
    if periods[parts == 1].max(initial=-1) < periods[parts > 1].min(initial=2**62):
        return None
    steps = np.zeros_like(parts)
    steps[rows] = steps_ahead(units[rows], periods[rows], parts[rows] == 1, 0)
    return steps


def _found(source: SourceRows, unit_count: int, period_count: int) -> str:
    structure = source.structure
    columns = listing(structure.unit_columns, _MAX_NAMES)
    if len(structure.unit_columns) > 1:
        columns = _("rows that agree in {columns}", columns=columns)
    units = ngettext("{count} unit ({columns})", "{count:,} units ({columns})", unit_count, columns=columns)
    periods = ngettext(
        "{count} period ({columns})",
        "{count:,} periods ({columns})",
        period_count,
        columns=listing(structure.time_columns),
    )
    if structure.season_length > 1:
        periods = _("{periods} with a season of {length:,}", periods=periods, length=structure.season_length)
    if unit_count and period_count:
        return _("The data is a panel of {units} over {periods}", units=units, periods=periods)
    if unit_count:
        return _("The rows belong to {units}", units=units)
    if period_count:
        return _("The data runs over {periods}", periods=periods)
    return _("Podium found no time order and no units that repeat")


def _made(source: SourceRows) -> str:
    horizon = source.structure.horizon
    if horizon and source.structure.unit_columns:
        return ngettext(
            "and the last period of each series is held out",
            "and the last {count:,} periods of each series are held out",
            horizon,
        )
    if horizon:
        return ngettext("and the last period is held out", "and the last {count:,} are held out", horizon)
    if source.own_files:
        return {
            Split.TIME: _("and your test rows come after the training rows"),
            Split.GROUP: _("and your test file has other units than the training file"),
        }.get(source.structure.split, _("and your files split it by row"))
    return {
        Split.TIME: _("and the split is by time"),
        Split.GROUP: _("and the split is by unit"),
        Split.STRATIFIED: _("and the split is at random, stratified by the target"),
    }.get(source.structure.split, _("and the split is at random"))


def _asked(source: SourceRows) -> str:
    structure = source.structure
    if structure.by_time:
        return _("future periods")
    if structure.by_unit:
        return _("new units")
    if structure.unit_columns:
        return _("further rows of units that they have seen")
    return _("gaps between known periods") if structure.time_columns else _("other rows like these")


def _spans(source: SourceRows, parts: Ints) -> dict[str, list[str]]:
    if source.periods is None:
        return {}
    times, spans = source.cells.select(source.structure.time_columns), {}
    is_dated = np.all([cells.is_valid().to_numpy() for cells in times.columns], axis=0)
    for place, name in enumerate(_PARTS, 1):
        if len(rows := np.flatnonzero((parts == place) & is_dated)):
            ends = rows[[source.periods[rows].argmin(), source.periods[rows].argmax()]]
            spans[name] = ["-".join(row.values()) for row in times.take(ends).to_pylist()]
    return spans


def _grid(source: SourceRows, parts: Ints, steps: Ints | None) -> list[Ints]:
    """Under a horizon it shows the end alone, with the series lined up at their last training rows."""
    rows = np.flatnonzero(parts)
    if source.units is None and source.periods is None:
        shown = parts[_spaced(rows, _LINES_OF_ROWS * _MAX_CELLS)]
        return np.split(shown, np.arange(_MAX_CELLS, len(shown), _MAX_CELLS))
    lines = [rows]
    if source.units is not None:
        units = source.units[rows]
        # Some of each part where the parts have their own units, or a small part could be missed.
        pools = [np.unique(units[parts[rows] == place]) for place in (1, 2, 3)]
        pools = pools if source.structure.by_unit else [np.unique(units)]
        spare, total = _MAX_LINES - len(pools), sum(map(len, pools))
        chosen = np.concatenate([_spaced(pool, 1 + spare * len(pool) // total) for pool in pools])
        lines = [rows[units == unit] for unit in np.unique(chosen)]
    if source.periods is None:
        return [parts[line[:_MAX_CELLS]] for line in lines]
    periods = source.periods
    if steps is not None:  # a series with no training row has none
        periods = steps.clip(None, source.structure.horizon) - steps.min()
    grid = np.zeros((len(lines), periods.max() + 1), np.int64)
    for cells, line in zip(grid, lines, strict=True):
        cells[periods[line]] = parts[line]
    if horizon := source.structure.horizon:
        grid = grid[:, -max(_MAX_CELLS, 3 * horizon) :]
    return list(grid[:, _spaced(np.flatnonzero(grid.any(axis=0)), _MAX_CELLS)])


def _spaced(values: Ints, most: int) -> Ints:
    """At most so many of the values, evenly from the first to the last."""
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(np.int64)]
