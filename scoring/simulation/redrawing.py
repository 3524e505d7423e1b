"""Keeps the instructor's features, and draws new outcomes from a model fitted to the old ones.

The model's settings are fixed, so a seed gives one truth.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.baselines import BASELINES, Goal
from scoring.baselines.features import Design, Number
from scoring.baselines.sampling import shuffled
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching import encode_target
from scoring.matching.targets import column_named
from scoring.metrics import get_metric
from scoring.preparing.cells import as_text
from scoring.preparing.ids import is_identifier
from scoring.preparing.writing import table_csv
from scoring.reading import Table
from scoring.reading.wording import listing, quote
from scoring.simulation.catalogue import TRUTH_COLUMN, Simulated
from scoring.simulation.draws import Draws
from scoring.simulation.worlds import equation
from scoring.task import Task

if TYPE_CHECKING:
    from scoring.baselines.learning import FittedModel

_MAX_CELLS = 5_000_000
# A flexible model must not learn single rows by heart, or the new outcomes would repeat the old.
_LEAF_ROWS = (10, 100)
_FULL_BOOSTING_ROWS = 2000


def fit_truth(model: str, design: Design, y: Floats, rows: Ints, task: Task, seed: int) -> tuple[Floats, str]:
    """The true mean or probability for every row, and the model in words."""
    # scikit-learn is slow to load, and web processes import this module.
    from scoring.baselines.learning import Learner, quietly_on_one_core
    from scoring.baselines.models import MODELS

    rows = rows[: _MAX_CELLS // len(design.labels)]
    settings = {
        "linear": (),
        "additive": (5, 0.3 / len(rows)),
        "forest": (0.6, int(np.clip(len(rows) // 20, *_LEAF_ROWS))),
        "boosting": (3, int(np.clip(100 * len(rows) // _FULL_BOOSTING_ROWS, 15, 100))),
    }
    goal = Goal(task, get_metric("brier" if task.classes else "mse"))
    with quietly_on_one_core():
        learner = Learner(MODELS[model], goal.loss, design.continuous, seed)
        fit = learner.fit(design.matrix(rows), y[rows], settings[model])
        fitted = fit.predict_all(design)
    title = _(
        "{model}, fitted to {rows:,} rows of the original data",
        model=BASELINES[model].title_for(goal),
        rows=len(rows),
    )
    text = _linear_formula(fit, design, task) if model == "linear" and fit.estimator else f"{fit.text}."
    return fitted[:, 1] if task.classes else fitted, f"{title}.\n{text}"


def _linear_formula(fit: "FittedModel", design: Design, task: Task) -> str:
    """In the table's own units, where the fit used standardised ones."""
    assert fit.estimator is not None
    centre, spread = (0.0, 1.0) if task.classes else (float(fit.centre), fit.spread)
    intercept = centre + spread * float(np.ravel(fit.estimator.intercept_)[0])
    slopes = dict(zip(design.labels, spread * np.ravel(fit.estimator.coef_), strict=True))
    terms, fills = [], []
    for column in design.columns:
        for label in column.labels:
            if isinstance(column, Number) and label == column.name:
                terms.append((slopes[label] / column.spread, label))
                intercept -= slopes[label] * column.mean / column.spread
                if column.has_gaps:
                    fills.append(
                        _("A missing {column} counts as {median:g}.", column=label, median=column.median)
                    )
            else:
                terms.append((slopes[label], f"({label})"))
    left = f"logit P({task.target_column} = {task.positive})" if task.classes else f"E({task.target_column})"
    return "\n".join([f"{left} = {equation(intercept, terms)}", *fills])


REDRAW_MODELS = {name: BASELINES[name].title for name in ("linear", "additive", "forest", "boosting")}
_MIN_ROWS = 20
_MAX_FITTED = 50_000
_GIVES_AWAY = 0.999


@dataclass(frozen=True, eq=False)
class _Outcomes:
    truth: Floats
    cells: pa.Array
    text: str


def redraw(
    table: Table, target: str, task: Task, model: str, *, drop: Sequence[str] = (), seed: int
) -> Simulated:
    """Draws a new outcome for every row. Dropped columns and identifiers are neither used nor kept."""
    from scoring.simulation.redrawing import fit_truth

    target = column_named(table, target)
    draws = Draws(seed, "redraw")
    fitting_seed = int(draws.between("fitting", 0, 2**32))
    names, design, y, rows = _checked(table, target, task, model, drop, fitting_seed)
    fitted, formula = fit_truth(model, design, y, rows, task, fitting_seed)
    outcomes = _events(fitted, task, draws) if task.classes else _numbers(fitted, y, draws)
    truth_column = TRUTH_COLUMN
    while table.find(truth_column):
        truth_column += "_"
    cells = table.cells.select(names).append_column(target, outcomes.cells)
    return Simulated(
        csv=table_csv(cells.append_column(truth_column, as_text(outcomes.truth))),
        target=target,
        truth_column=truth_column,
        metric="brier" if task.classes else "mse",
        description=_(
            "The features are real, but the target is simulated: it was drawn afresh from a model of the "
            "original data. Looking up the original outcomes won't give you these. After the reveal you "
            "will see the true {truth}, and how much of your error was luck.\n",
            truth=_("probabilities") if task.classes else _("means"),
        ),
        formula=f"{formula}\n{outcomes.text}",
        positive=task.positive,
    )


def check_redraw(table: Table, target: str, task: Task, model: str, *, drop: Sequence[str] = ()) -> None:
    """Refuses what `redraw` would, and fits nothing."""
    _checked(table, column_named(table, target), task, model, drop, seed=0)


def _checked(
    table: Table, target: str, task: Task, model: str, drop: Sequence[str], seed: int
) -> tuple[list[str], Design, Floats, Ints]:
    """The columns that are kept, their design, the outcomes, and the rows to fit to."""
    left_out = {target, *(column_named(table, name) for name in drop)}
    names = [name for name in table.names if name not in left_out and not is_identifier(table, name)]
    y = encode_target(table, target, task)
    rows = shuffled(y, bool(task.classes), seed)[:_MAX_FITTED]
    design = Design.learn(table, names)
    _check(model, task, design, y[rows])
    _check_for_copies(table, design, y, rows)
    return names, design, y, rows


def _check(model: str, task: Task, design: Design, y: Floats) -> None:
    if model not in REDRAW_MODELS:
        message = _(
            "Outcomes can't be drawn from {model}. Choose from {models}.",
            model=quote(model),
            models=listing(list(REDRAW_MODELS)),
        )
        raise Refusal(Fault("unknown_model", message))
    if task.is_multiclass:
        message = _(
            "Redrawing needs a target of numbers or of two classes. Merge classes, or choose another target."
        )
        raise Refusal(Fault("unsuitable_target", message))
    if len(y) < _MIN_ROWS or not np.ptp(y):
        message = _(
            "Redrawing needs a target that varies, in at least {fewest} rows. Use a larger table.",
            fewest=_MIN_ROWS,
        )
        raise Refusal(Fault("too_few_rows", message))
    if not design.labels:
        raise Refusal(Fault("no_features", _("No column that varies is left to fit a model to. Drop fewer.")))


def _check_for_copies(table: Table, design: Design, y: Floats, rows: Ints) -> None:
    """Refuses a column that restates the outcome, as it would carry the original into the new table."""
    copies = [
        column.name
        for column, values in zip(design.columns, design.values, strict=True)
        if _restates(np.nan_to_num(values[rows]), y[rows], column.name in table.numeric)
    ]
    if copies:
        message = _(
            "The original outcome can be read from {copies}. Drop that from the table.",
            copies=listing(copies),
        )
        raise Refusal(Fault("outcome_in_features", message))


def _restates(values: Floats, y: Floats, numeric: bool) -> bool:
    """Whether the outcome is a monotone function of a number, or has one value in each category."""
    if numeric:
        # Ties are put in the outcome's wrong order, so that a column of few values can't pass by default.
        steps = [np.diff(y[np.lexsort((-y, sign * values))]) for sign in (1, -1)]
        return any(np.all(step >= 0) for step in steps)
    levels = np.unique(values, return_inverse=True)[1]
    means = np.bincount(levels, y) / np.bincount(levels)
    return bool(np.var(means[levels]) > _GIVES_AWAY * np.var(y))


def _events(probabilities: Floats, task: Task, draws: Draws) -> _Outcomes:
    labels = pa.array(task.classes).take(draws.events("outcome", probabilities).astype(np.int64))
    return _Outcomes(probabilities, labels, _("Each outcome was drawn with that probability."))


def _numbers(means: Floats, y: Floats, draws: Draws) -> _Outcomes:
    """Noise as large as the model's residuals, from a family that keeps wages positive and counts whole."""
    from scipy import stats

    known = ~np.isnan(y)
    variance = float(np.mean((y - means)[known] ** 2))
    chance = draws.uniform("outcome", len(y))
    y = y[known]
    if y.min() < 0:
        text = _(
            "Each outcome is that mean plus normal noise with standard deviation {spread:.4g}.",
            spread=variance**0.5,
        )
        return _Outcomes(means, _rounded(means + variance**0.5 * stats.norm.ppf(chance), variance), text)
    floor = y.mean() / 100
    text = _("Means below {floor:.4g} were raised to it.", floor=floor) + " " if means.min() < floor else ""
    means = means.clip(floor)
    if not (y % 1).any() and y.mean() / 2 < variance < 2 * y.mean():
        counts = stats.poisson.ppf(chance, means)
        return _Outcomes(means, as_text(counts), text + _("Each outcome is a Poisson count with that mean."))
    shape = np.mean(means**2) / max(variance, 1e-12 * y.var())
    text += _(
        "Each outcome is that mean times gamma noise with mean 1 and standard deviation {spread:.4g}.",
        spread=shape ** (-0.5),
    )
    return _Outcomes(means, _rounded(means * stats.gamma.ppf(chance, shape) / shape, variance), text)


def _rounded(values: Floats, variance: float) -> pa.Array:
    """To about a ten-thousandth of the noise."""
    return as_text(values.round(max(4 - int(np.log10(max(variance, 1e-30)) // 2), 0)))
