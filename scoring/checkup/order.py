"""Finds ids or a row order that say something, in files that the instructor split."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.checkup.association import correlation, level_means, ranks
from scoring.checkup.report import Finding
from scoring.checkup.subsample import SampledColumn
from scoring.language import _
from scoring.preparing import Prepared
from scoring.preparing.source import SourceRows
from scoring.solution import Usage
from scoring.task import Kind

_STANDARD_ERRORS = 4.5
_WEAKEST = 0.1
_NEAR_PERFECT, _MIN_ROWS = 0.85, 12
_STRETCHES = 20
_MAX_CLASSES = 10
_REMEDY = _("Shuffle the rows and then number them afresh, or upload one table and let Podium split it.")


def order_findings(prepared: Prepared) -> Iterator[Finding]:
    if not prepared.source.own_files:
        return
    solution = prepared.solution
    rows = np.flatnonzero((solution.usage != Usage.IGNORED) & ~np.isnan(solution.y))
    if len(rows) < _MIN_ROWS:
        return
    by_id = _id_order(solution.ids.take(rows))
    in_id_order = bool((np.diff(by_id) > 0).all())
    orders = {
        "order": (_("The order of the test rows"), rows),
        "ids": (_("The order of the test ids"), rows[by_id]),
    }
    if in_id_order:
        orders = {"order": (_("The order of the test rows, which is also that of their ids,"), rows)}
    is_by_time = prepared.source.structure.by_time
    excuses = [_("That is to be expected if the rows are in order of time.")] if is_by_time else []
    for code, (subject, ordered) in orders.items():
        if is_by_time and _is_by_series_and_time(prepared.source, ordered):
            continue  # the order says no more than those columns do
        if strength := max(map(_pattern, _outcomes(solution.y[ordered], solution.task.kind))):
            message = _(
                "{subject} predicts the target (correlation {strength:.2f}), so students could gain without "
                "a model.",
                subject=subject,
                strength=strength,
            )
            yield Finding(f"{code}_leak", " ".join([message, *excuses, _REMEDY]))
    public = (solution.usage == Usage.PUBLIC) * 1.0
    if not is_by_time and any(_pattern(public[order]) for _subject, order in orders.values()):
        message = _(
            "The public rows follow a pattern in the test file's order or ids, so students could work out "
            "which they are. Leave Usage out of the solution to have them drawn at random."
        )
        yield Finding("public_rows_visible", message)


def _is_by_series_and_time(source: SourceRows, ordered: Ints) -> bool:
    """Whether these test rows are sorted by the two, with the series in the training file's order."""
    if source.periods is None:
        return False
    units = np.zeros(len(source.periods), np.int64) if source.units is None else source.units + 1
    seen, first_rows = np.unique(units[source.train_rows], return_index=True)
    places = np.full(units.max() + 1, -1)
    places[seen] = first_rows
    rows = source.test_rows[ordered]
    series, periods = places[units[rows]], source.periods[rows]

    def rises(first: Ints, second: Ints) -> bool:
        steps = np.diff(first)
        return bool(((steps > 0) | ((steps == 0) & (np.diff(second) > 0))).all())

    return bool(series.min() >= 0) and (rises(series, periods) or rises(periods, series))


def _id_order(ids: pa.Array) -> Ints:
    numbers = SampledColumn("", ids, numeric=False).numbers
    if np.isnan(numbers).any():
        return np.asarray(pc.sort_indices(ids), np.int64)
    return np.argsort(numbers, kind="stable")


def _outcomes(y: Floats, kind: Kind) -> list[Floats]:
    if kind is not Kind.MULTICLASS:
        return [ranks(y)]
    commonest = np.argsort(-np.bincount(y.astype(np.int64)))[:_MAX_CLASSES]
    return [(y == label) * 1.0 for label in commonest]


def _pattern(values: Floats) -> float:
    """The strongest correlation that chance can't explain with position, neighbours or stretch; or else 0."""
    size = len(values)
    if np.ptp(values) == 0:
        return 0.0
    trend = abs(correlation(np.arange(size, dtype=np.float64), values))
    beyond_chance = max(_WEAKEST, _STANDARD_ERRORS / np.sqrt(size))
    found = [trend] if trend >= min(beyond_chance, _NEAR_PERFECT) else []
    # With a rare class a few neighbours make a large correlation, so the usual standard error is too small.
    if size - np.unique(values, return_counts=True)[1].max() < _MIN_ROWS:
        return max(found, default=0.0)
    if (lagged := abs(correlation(values[1:], values[:-1]))) >= beyond_chance:
        found.append(lagged)
    stretch = np.arange(size) * _STRETCHES // size
    between = correlation(level_means(stretch, values, _STRETCHES)[stretch], values)
    if between >= _WEAKEST and size * between**2 > 2 * _STRETCHES + _STANDARD_ERRORS**2:
        found.append(between)
    return max(found, default=0.0)
