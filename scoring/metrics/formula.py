"""The mean of a loss that the instructor types."""

from collections.abc import Iterator

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.faults import Fault, Refusal
from scoring.formula import Node, parse_formula
from scoring.language import _, ngettext
from scoring.metrics.inputs import column_input, variable_names
from scoring.metrics.metric import FROM_ZERO, Code, Direction, Group, Metric, Parameter, with_parameters
from scoring.solution import Part
from scoring.task import Kind, Needs, Task

# The loss of a row where the formula is undefined. An error in its place would tell of the row's label.
WORST_LOSS = 1e100
# Far short of the worst, so that no other rows can make up for an undefined one.
_BEST_LOSS = -1e50
_STAND_INS = 9


def formula_losses(formula: Node, part: Part, p: Floats | float) -> Floats:
    """Each row's loss, which is always a finite number."""
    columns = {name: part.inputs[column_input(name)] for name in formula.columns}
    losses = np.broadcast_to(formula.evaluate(part.y, p, columns), part.y.shape)
    return np.where((losses >= _BEST_LOSS) & (losses <= WORST_LOSS), losses, WORST_LOSS)


def outside_domain(formula: Node, p: Floats, task: Task) -> Bools:
    """The predictions whose loss is undefined for any outcome like the training rows'. It reads no label."""
    low, high = task.train_range or (0, 1)
    rows = np.flatnonzero(formula.is_undefined(p.clip(low, high), p) & ~np.isnan(p))
    for y in np.linspace(low, high, _STAND_INS):
        rows = rows[formula.is_undefined(y, p[rows])]
    return np.bincount(rows, minlength=len(p)) > 0


def _has_no_loss(formula: Node, part: Part) -> Bools:
    """The rows that count and are undefined, whether the prediction is right, near or usual."""
    low, high = np.nanmin(part.y), np.nanmax(part.y)
    step = (high - low) / 1000 or 1
    is_undefined = np.ones(len(part.y), bool) if part.weights is None else part.weights > 0
    for p in (part.y, part.y + step, part.y - step, *np.linspace(low, high, _STAND_INS)):
        is_undefined &= formula_losses(formula, part, p) == WORST_LOSS
        if not is_undefined.any():
            break
    return is_undefined


def _undefined_rows(formula: Node, part: Part) -> Iterator[Fault]:
    if not (is_undefined := _has_no_loss(formula, part)).any():
        return
    message = ngettext(
        "The formula is undefined in {count} row whatever is predicted, such as one with y = {y:g}. Look for "
        "a division by 0 or a log of 0, and guard it with where or max.",
        "The formula is undefined in {count:,} rows whatever is predicted, such as one with y = {y:g}. Look "
        "for a division by 0 or a log of 0, and guard it with where or max.",
        int(is_undefined.sum()),
        y=part.y[is_undefined][0],
    )
    yield Fault("undefined_formula", message)


def _aimed_quantile(formula: Node) -> float | None:
    """The best prediction's quantile, if each unit too low has one cost and each unit too high another."""
    if formula.columns:
        return None
    sizes = np.array([1e-3, 0.3, 1, 7, 1e3, 1e7])
    y = np.concatenate([-sizes, sizes])[:, None]
    costs = [formula.evaluate(y, y + sign * sizes, {}) / sizes for sign in (-1, 1)]
    under, over = (float(each[2, 2]) for each in costs)
    is_linear = all(np.allclose(each, each[2, 2], rtol=1e-4, atol=0) for each in costs)
    return round(under / (under + over), 9) if is_linear and 1e-6 * under < over < 1e6 * under else None


def _note_on_worst_loss(score: float, task: Task) -> str | None:
    note = _(
        "The formula is undefined or overflows for some of these predictions, and such a row gets the worst "
        "possible loss. Look for a log of 0, a division by 0 or an extreme value."
    )
    return note if score > -_BEST_LOSS else None


def _check_formula(text: str) -> str | None:
    try:
        parse_formula(text)
    except Refusal as refusal:
        return refusal.faults[0].message
    return None


FORMULA = Parameter(
    name="formula",
    type=str,
    label=_("formula"),
    help=_(
        "One row's loss, in the outcome y, the prediction p and test columns, such as "
        "where(p < y, 3, 1) * abs(p - y). The score is its mean, and lower is better."
    ),
    default="abs(p - y)",
    check=_check_formula,
    is_required=True,
)


@with_parameters(FORMULA)
def _formula(formula: str) -> Metric:
    tree = parse_formula(formula)
    inputs = tuple(map(column_input, tree.columns))
    variables = dict(zip(tree.columns, variable_names(inputs), strict=True))
    python, r = (tree.code(language, variables) for language in ("python", "r"))
    quantile = _aimed_quantile(tree)
    return Metric(
        name="formula",
        title=_("Custom loss"),
        direction=Direction.LOWER,
        group=Group.OWN,
        needs={Kind.REGRESSION: Needs.NUMBER, Kind.BINARY: Needs.PROBABILITY},
        formula=_("mean of {loss}", loss=formula),
        weighted_formula=f"Σ w ({formula}) / Σ w",
        meaning=_(
            "The average of this competition's own loss, where y is the outcome, p your prediction and any "
            "other name a column. A row where it is undefined gets the worst possible loss."
        ),
        rewards=_("whatever makes its formula small"),
        aimed_quantile=quantile,
        is_aim_searched=quantile is None,
        bounds=FROM_ZERO if tree.is_never_negative else (-np.inf, np.inf),
        inputs=inputs,
        row_loss=lambda sample: formula_losses(tree, sample.part, sample.p),
        row_check=lambda part: _undefined_rows(tree, part),
        row_importance=lambda part: np.where(_has_no_loss(tree, part), 0, 1.0),
        note=_note_on_worst_loss,
        code=Code.mean_of(python, r),
    )


METRICS = (_formula,)
