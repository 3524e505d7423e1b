"""What a metric is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.metrics.label_checks import LabelCheck, unusable_rows
from scoring.sample import Sample
from scoring.solution import Part
from scoring.task import Kind, Needs, Task

PerRow = Callable[[Sample], Floats]

FROM_ZERO = (0, math.inf)
ZERO_TO_ONE = (0, 1)


class Direction(StrEnum):
    LOWER = "lower"
    HIGHER = "higher"
    NONE = "none"  # for display only


@dataclass(frozen=True, kw_only=True)
class Metric:
    """Give `row_loss` for a mean over rows, `compute` for anything else, or both for a function of a mean.

    `influence` gives each row's share of the score's sampling error, so that the sum of its squares is
    the score's variance. A plain mean needs none; any other metric without one is bootstrapped.
    """

    name: str
    title: str
    direction: Direction
    needs: Mapping[Kind, Needs] = field(hash=False)
    formula: str
    meaning: str
    warning: str = ""
    rewards: str = ""  # the best prediction, unless it is the mean, the probability or the likeliest class
    takes_quantile: bool = False
    bounds: tuple[float, float] = (-math.inf, math.inf)  # no interval reaches past them
    row_loss: PerRow | None = field(default=None, repr=False)
    compute: Callable[[Sample], float] | None = field(default=None, repr=False)
    influence: PerRow | None = field(default=None, repr=False)
    label_checks: tuple[LabelCheck, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.row_loss is None and self.compute is None:
            raise TypeError(f"The metric {self.name} needs row_loss or compute.")

    @property
    def ranks(self) -> bool:
        return self.direction is not Direction.NONE

    def sort_key(self, score: float) -> float:
        """Smaller is better."""
        return -score if self.direction is Direction.HIGHER else score

    def score(self, sample: Sample) -> float | None:
        """None where the metric is undefined; never NaN or infinite."""
        if not sample.weight > 0:
            return None
        with np.errstate(all="ignore"):
            value = float(self.compute(sample)) if self.compute else sample.mean(self._row_losses(sample))
        return value + 0.0 if math.isfinite(value) else None  # adding zero turns -0.0 into 0.0

    @property
    def has_influence(self) -> bool:
        return self.influence is not None or self.compute is None

    def row_influence(self, sample: Sample) -> Floats:
        if self.influence:
            return self.influence(sample)
        return influence_on_mean(sample, self._row_losses(sample))

    def _row_losses(self, sample: Sample) -> Floats:
        if self.row_loss is None:
            raise TypeError(f"The metric {self.name} has no loss per row.")
        return self.row_loss(sample)

    def accepts(self, values: Floats, task: Task, given: Needs) -> bool:
        """Whether this metric can be computed from predictions for all test rows, read as `given`."""
        needed = self.needs.get(task.kind)
        if needed is given:
            return True
        if needed is None or given is Needs.LABEL:
            return False
        if needed in (Needs.NUMBER, Needs.SCORE):
            return values.ndim == 1
        if needed is Needs.NON_NEGATIVE:
            return bool((values >= 0).all())
        if needed is Needs.POSITIVE:
            return bool((values > 0).all())
        return given is Needs.PROBABILITY or bool(((values >= 0) & (values <= 1)).all())

    def check_labels(self, part: Part, task: Task) -> list[Fault]:
        """What makes it impossible to score these rows. The messages speak of labels: show staff only."""
        if task.kind not in self.needs:
            suited = _(" or ").join(kind.words for kind in self.needs)
            message = _(
                "{metric} is for a {suited} target, but {target} is a {kind} one. Choose another metric.",
                metric=self.name,
                suited=suited,
                target=task.target_column,
                kind=task.kind.words,
            )
            return [Fault("unsuited_metric", message)]
        if faults := unusable_rows(part):
            return faults
        y = part.y if part.weights is None else part.y[part.weights > 0]
        return [fault for check in self.label_checks if (fault := check(y, task, self.name))]

    def check_quantile(self, quantile: float | None) -> None:
        """None stands for the median. A metric that takes no quantile ignores a valid one."""
        if quantile is not None and not 0 < quantile < 1:
            message = _(
                "The quantile must lie strictly between 0 and 1, such as 0.9, but it is {quantile:g}.",
                quantile=quantile,
            )
            raise Refusal(Fault("bad_quantile", message))


def influence_on_mean(sample: Sample, values: Floats) -> Floats:
    return sample.weighted(values - sample.mean(values)) * (small_sample_factor(sample.size) / sample.weight)


def small_sample_factor(count: int) -> float:
    """What turns a standard deviation with divisor n into one with divisor n - 1."""
    return math.sqrt(count / max(count - 1, 1))
