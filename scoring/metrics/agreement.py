"""Agreement between predicted and true classes, beyond what chance would give."""

import math

import numpy as np

from scoring.arrays import Floats
from scoring.class_order import class_places
from scoring.faults import Fault
from scoring.language import _
from scoring.metrics.classes import is_right, tally
from scoring.metrics.label_checks import two_classes
from scoring.metrics.metric import Code, Direction, Metric, Parameter, influence_on_mean, with_parameters
from scoring.reading.wording import listing
from scoring.sample import Sample
from scoring.task import Kind, Needs, Task

_LABEL = {Kind.BINARY: Needs.LABEL, Kind.MULTICLASS: Needs.LABEL}


def _matthews(sample: Sample) -> tuple[float, Floats]:
    """The score, and each row's effect on it. It is 0 where only one class is named or occurs."""
    true, predicted, right = (each / sample.weight for each in tally(sample))
    spreads = [shares @ (shares.sum() - shares) for shares in (true, predicted)]
    if not (root := math.sqrt(spreads[0] * spreads[1])):
        return 0, np.zeros(sample.size)
    value = min(max(float(right.sum() - true @ predicted) / root, -1), 1)
    y, p = sample.true_class, sample.predicted_class
    effects = (is_right(sample) - true[p] - predicted[y]) / root
    return value, effects + value * (true[y] / spreads[0] + predicted[p] / spreads[1])


def _kappa(sample: Sample, order: tuple[str, ...]) -> tuple[float, Floats]:
    """The score, and each row's effect on it."""
    if (found := class_places(sample.task.classes, order)) is None:
        return math.nan, np.zeros(sample.size)
    places = np.array(found, np.float64)
    y, p = places[sample.true_class], places[sample.predicted_class]
    by_chance = y**2 + p**2 - 2 * (y * sample.mean(p) + p * sample.mean(y))
    expected = sample.mean((y - sample.mean(y)) ** 2 + (p - sample.mean(y)) ** 2)
    # As a covariance, a constant file scores exactly 0.
    kappa = float(np.divide(2 * sample.mean((y - sample.mean(y)) * (p - p[0])), expected))
    return min(max(kappa, -1), 1), ((1 - kappa) * by_chance - (y - p) ** 2) / expected


def _check_order(order: tuple[str, ...]) -> str | None:
    return None if len(set(order)) == len(order) else _("The order of classes names a class twice.")


CLASS_ORDER = Parameter(
    name="class_order",
    type=tuple[str, ...],
    label=_("order of classes"),
    help=_("From lowest to highest. Numbers, and words such as low, medium and high, need none."),
    default=(),
    check=_check_order,
)


@with_parameters(CLASS_ORDER)
def _qwk(class_order: tuple[str, ...]) -> Metric:
    def is_ordered(y: Floats, task: Task, metric: str) -> Fault | None:
        message = _(
            "{metric} needs the order of the classes {classes}. Give them all, from lowest to highest, as "
            "the order of classes (class_order).",
            metric=metric,
            classes=listing(task.classes, 12),
        )
        return None if class_places(task.classes, class_order) else Fault("unknown_order", message)

    return Metric(
        name="qwk",
        title=_("Quadratic weighted kappa"),
        direction=Direction.HIGHER,
        bounds=(-1, 1),
        needs=_LABEL,
        rewards=_("naming a class near the expected one, and the outer classes as often as they occur"),
        formula=_("1 − mean (p − y)² / the same mean if p were shuffled, with classes numbered in order"),
        meaning=_(
            "Agreement on ordered classes, where a miss by two costs four times a miss by one: 1 is perfect, "
            "and 0 is no better than chance."
        ),
        compute=lambda sample: _kappa(sample, class_order)[0],
        influence=lambda sample: influence_on_mean(sample, _kappa(sample, class_order)[1]),
        label_checks=(two_classes, is_ordered),
        code=Code(
            'metrics.cohen_kappa_score(y, p, weights="quadratic", labels=range(len(CLASSES)))',
            "1 - mean((y - p)^2) / (mean(y^2) + mean(p^2) - 2 * mean(y) * mean(p))",
        ),
    )


_SHARED_IN_R = "sum(sapply(union(y, p), function(k) mean({} == k) * mean({} == k)))"

METRICS = (
    Metric(
        name="mcc",
        title=_("Matthews correlation"),
        direction=Direction.HIGHER,
        bounds=(-1, 1),
        needs=_LABEL,
        rewards=_("naming a rare class even where it is not the likeliest"),
        formula=_("the correlation of the predicted and the true classes' indicators; 0 for a constant"),
        meaning=_(
            "The correlation between your classes and the true ones: 1 is perfect, and 0 is no better than "
            "chance, however rare a class is."
        ),
        compute=lambda sample: _matthews(sample)[0],
        influence=lambda sample: influence_on_mean(sample, _matthews(sample)[1]),
        label_checks=(two_classes,),
        sides=("accuracy", "balanced_accuracy", "f1"),
        code=Code(
            "metrics.matthews_corrcoef(y, p)",
            f"(mean(y == p) - {_SHARED_IN_R.format('y', 'p')}) / "
            f"sqrt(max((1 - {_SHARED_IN_R.format('y', 'y')}) * "
            f"(1 - {_SHARED_IN_R.format('p', 'p')}), 1e-12))",
        ),
    ),
    _qwk,
)
