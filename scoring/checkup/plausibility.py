"""Checks that a solution which was matched by its order is in the test file's order.

A small forest is fitted on some training rows. Its predictions should go with the solution about as closely
as with the other training rows, and more closely than with shuffled labels.
"""

from typing import NamedTuple

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.checkup.association import correlation, ranks
from scoring.checkup.subsample import SampledColumn
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.preparing import Prepared
from scoring.structure import Split

_MAX_FITTED, _MAX_PREDICTED, _MAX_FEATURES, _MAX_CLASSES = 3000, 20_000, 100, 10
_MIN_ROWS = 12
_STANDARD_ERRORS = 3.0
_ABOUT_AS_WELL = 0.6  # of the correlation on held-out training rows
_SHIFTS = (-3, -2, -1, 1, 2, 3)


class _Fit(NamedTuple):
    """A correlation on Fisher's scale, and its standard error if there were none."""

    z: float
    error: float

    @classmethod
    def of(cls, predicted: Floats, outcomes: Floats, in_time: bool) -> "_Fit":
        predicted, outcomes = (each - each.mean(axis=0) for each in (predicted, outcomes))
        # Bartlett's allowance for two series that are each like their own past.
        both = np.prod([correlation(a[1:].ravel(), a[:-1].ravel()) for a in (predicted, outcomes)]) * in_time
        size = len(outcomes) * min(1.0, float((1 - both) / (1 + both)))
        r = np.clip(correlation(predicted.ravel(), outcomes.ravel()), -0.99, 0.99)
        return cls(float(np.arctanh(r)), max(size - 3, 1) ** -0.5)

    @property
    def r(self) -> float:
        return float(np.tanh(self.z))

    @property
    def beats_chance(self) -> bool:
        return self.z > _STANDARD_ERRORS * self.error

    def is_below(self, other: "_Fit") -> bool:
        return bool(other.z - self.z > _STANDARD_ERRORS * np.hypot(self.error, other.error))


def order_notes(prepared: Prepared) -> list[str]:
    """Says how far the order is borne out, for each target. Raises Refusal if it is implausible."""
    targets = prepared.solution.task.targets
    if not targets:
        return [_verdict(prepared)]
    return [task.about(_verdict(prepared.of_target(index))) for index, task in enumerate(targets)]


def _verdict(prepared: Prepared) -> str:
    source, solution = prepared.source, prepared.solution
    test = np.argsort(source.test_rows)  # as in the instructor's file, which a disguise shuffles
    test = test[~np.isnan(solution.y[test])]
    y, in_time = solution.y[test], source.structure.by_time
    is_sorted = _is_sorted(y) and not in_time
    if is_sorted:  # its first rows might all be alike
        test = test[:: len(test) // _MAX_PREDICTED + 1]
    unknown = _("Whether the solution is in the test file's order can't be told")
    remedy = _("Check that neither file was sorted, or add ids to both.")
    if len(np.unique(y)) < 2 or not (fits := _fits(prepared, test[:_MAX_PREDICTED])):
        if is_sorted:
            raise _implausible(_("Its labels are sorted."))
        return _(
            "{unknown}: there are too few rows, columns or distinct labels. {remedy}",
            unknown=unknown,
            remedy=remedy,
        )
    held, given, shifted = fits
    figures = _(
        "A model's predictions have a correlation of {given:.2f} with its labels, and of {held:.2f} with "
        "held-out training rows; shuffled labels would give 0 ± {chance:.2f}.",
        given=given.r,
        held=held.r,
        chance=2 * given.error,
    )
    falls_short = given.is_below(held)
    for shift, (straight, moved) in shifted:
        if straight.is_below(moved) and (falls_short or not in_time) and not moved.is_below(held):
            cause = _("Its labels fit better {count} row(s) up or down.", count=abs(shift))
            raise _implausible(f"{cause} {figures}")
    if is_sorted and not (given.beats_chance and not falls_short):
        raise _implausible(f"{_('Its labels are sorted.')} {figures}")
    is_weak = given.r < _ABOUT_AS_WELL * held.r
    # Later periods may be harder to predict, so there a fit that beats chance is not refused.
    if falls_short and is_weak and not (in_time and given.beats_chance):
        raise _implausible(figures)
    if not given.beats_chance or is_weak:
        return f"{unknown}. {figures} {remedy}"
    note = _("The solution's order is plausible. {figures}", figures=figures)
    if any(moved.beats_chance and not moved.is_below(straight) for _shift, (straight, moved) in shifted[:6]):
        return _("{note} Neighbouring rows are alike, so a shift by a few would not show.", note=note)
    return note


def _implausible(cause: str) -> Refusal:
    message = _(
        "The solution has no ids, and does not seem to be in the test file's order. {cause} Put its rows "
        "in that order, or add ids to both files.",
        cause=cause,
    )
    return Refusal(Fault("implausible_order", message))


def _is_sorted(y: Floats) -> bool:
    """Whether it only rises or only falls, where chance would hardly do that."""
    steps, counts = np.diff(y), np.unique(y, return_counts=True)[1]
    if len(y) < _MIN_ROWS or len(y) - counts.max() < 4:
        return False
    return bool((steps >= 0).all() or (steps <= 0).all())


def _fits(prepared: Prepared, test: Ints) -> tuple[_Fit, _Fit, list[tuple[int, tuple[_Fit, _Fit]]]] | None:
    """On held-out training rows; on these test rows; and on all, then the last of them, under each shift."""
    from sklearn.ensemble import ExtraTreesRegressor  # slow to import, and seldom needed

    source, random = prepared.source, np.random.default_rng(0)
    train = np.argsort(source.train_rows)
    is_held = _held_out(prepared, source.train_rows[train], random)
    fitted, held = random.permutation(train[~is_held])[:_MAX_FITTED], train[is_held][-_MAX_PREDICTED:]
    if min(len(fitted), len(held), len(test)) < _MIN_ROWS or not source.features:
        return None
    rows = np.concatenate([source.train_rows[fitted], source.train_rows[held], source.test_rows[test]])
    y = np.concatenate([prepared.train_y[fitted], prepared.train_y[held], prepared.solution.y[test]])
    if prepared.solution.task.is_numeric:
        outcomes = ranks(y)[:, None]
    else:
        commonest = np.argsort(-np.bincount(y.astype(np.int64)))[:_MAX_CLASSES]
        outcomes = (y[:, None] == commonest) * 1.0
    columns = (SampledColumn(n, source.cells[n].take(rows), n in source.numeric) for n in source.features)
    first, second = len(fitted), len(fitted) + len(held)
    terms = [ranks(column.levels) for column in columns]
    terms.sort(key=lambda term: -abs(correlation(term[:first], outcomes[:first, 0])))
    design = np.column_stack(terms[:_MAX_FEATURES])
    forest = ExtraTreesRegressor(40, min_samples_leaf=3, max_features=0.5, random_state=0)
    forest.fit(design[:first], outcomes[:first] if outcomes.shape[1] > 1 else outcomes[:first, 0])
    predicted = forest.predict(design[first:]).reshape(len(y) - first, -1)
    p, given, in_time = predicted[len(held) :], outcomes[second:], source.structure.by_time
    # A lost line shifts only the rows below it.
    shifted = [
        (shift, tuple(_Fit.of(p[start:], np.roll(given, by, axis=0)[start:], in_time) for by in (0, shift)))
        for start in (0, len(p) * 2 // 3)
        for shift in _SHIFTS
    ]
    on_held = _Fit.of(predicted[: len(held)], outcomes[first:second], in_time)
    return on_held, _Fit.of(p, given, in_time), [(shift, (pair[0], pair[1])) for shift, pair in shifted]


def _held_out(prepared: Prepared, rows: Ints, random: np.random.Generator) -> Bools:
    """A third of the training rows, set apart as the test rows are: by time, by unit or at random."""
    source = prepared.source
    places: np.ndarray = random.random(len(rows))
    if source.structure.by_time:
        places = np.arange(len(rows)) if source.periods is None else source.periods[rows]
    elif source.structure.split is Split.GROUP and source.units is not None:
        places = random.random(source.units.max() + 2)[source.units[rows]]
    return np.asarray(places > np.quantile(places, 2 / 3))
