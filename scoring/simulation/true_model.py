"""The model that redrawn outcomes come from. Its settings are fixed, so a seed gives one truth."""

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.baselines import BASELINES
from scoring.baselines.features import Design, Number
from scoring.baselines.learning import FittedModel, Learner, quietly_on_one_core
from scoring.baselines.models import MODELS
from scoring.language import _
from scoring.simulation.worlds import equation
from scoring.task import Task

_MAX_CELLS = 5_000_000
# A flexible model must not learn single rows by heart, or the new outcomes would repeat the old.
_LEAF_ROWS = (10, 100)
_FULL_BOOSTING_ROWS = 2000


def fit_truth(model: str, design: Design, y: Floats, rows: Ints, task: Task, seed: int) -> tuple[Floats, str]:
    """The true mean or probability for every row, and the model in words."""
    rows = rows[: _MAX_CELLS // len(design.labels)]
    settings = {
        "linear": (),
        "additive": (5, 0.3 / len(rows)),
        "forest": (0.6, int(np.clip(len(rows) // 20, *_LEAF_ROWS))),
        "boosting": (3, int(np.clip(100 * len(rows) // _FULL_BOOSTING_ROWS, 15, 100))),
    }
    with quietly_on_one_core():
        learner = Learner(MODELS[model], len(task.classes), design.continuous, seed)
        fit = learner.fit(design.matrix(rows), y[rows], settings[model])
        fitted = fit.predict_all(design)
    title = _(
        "{model}, fitted to {rows:,} rows of the original data",
        model=BASELINES[model].title_for(task),
        rows=len(rows),
    )
    text = _linear_formula(fit, design, task) if model == "linear" and fit.estimator else f"{fit.text}."
    return fitted[:, 1] if task.classes else fitted, f"{title}.\n{text}"


def _linear_formula(fit: FittedModel, design: Design, task: Task) -> str:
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
