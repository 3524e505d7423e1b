"""What a metric is, and how it declares its parameters."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.metrics.inputs import input_faults
from scoring.metrics.label_checks import LabelCheck, unusable_rows
from scoring.rounding import SCORE_DIGITS, round_significant
from scoring.sample import Sample
from scoring.settings import frozen, item_type, list_text, split_list
from scoring.solution import Part
from scoring.task import Kind, Needs, Task

PerRow = Callable[[Sample], Floats]

FROM_ZERO = (0, math.inf)
# Among given parameters: the values that name columns, under the names that students have for them.
SHOWN = "shown"


class Direction(StrEnum):
    LOWER = "lower"
    HIGHER = "higher"
    NONE = "none"  # for display only


class Group(StrEnum):
    """Where a metric stands in the list that instructors choose from."""

    USUAL = "usual"
    FORECASTS = "forecasts"
    QUANTILES = "quantiles"
    COUNTS = "counts"  # and amounts, as in insurance
    OWN = "own"


class Method(StrEnum):
    ROWS = "row losses"
    DELONG = "DeLong's method"
    DELTA = "the delta method"
    BOOTSTRAP = "a paired bootstrap"

    @property
    def words(self) -> str:
        """The values are stored, and so stay in English."""
        return {
            Method.ROWS: _("row losses"),
            Method.DELONG: _("DeLong's method"),
            Method.DELTA: _("the delta method"),
            Method.BOOTSTRAP: _("a paired bootstrap"),
        }[self]


class Code(NamedTuple):
    """A metric in one line, for the starters' cross-validation.

    `y` is the target and `p` the prediction, with classes numbered from 0. Python has NumPy as `np`, and
    scikit-learn's `metrics`.
    """

    python: str
    r: str
    weighted_python: str = ""
    weighted_r: str = ""

    @classmethod
    def mean_of(cls, python: str, r: str) -> "Code":
        """For a metric that is the mean of these losses of the rows."""
        return cls(f"np.mean({python})", f"mean({r})", f"np.average({python}, weights=w)")

    def weighted(self) -> "Code | None":
        """With the weights `w`. By default they go to scikit-learn's metric, and to each of R's means."""
        python = self.weighted_python or re.sub(
            r"(metrics\.\w+\(y, p)\b", r"\1, sample_weight=w", self.python
        )
        r = self.weighted_r or re.sub(r"\bmean\(", "weighted.mean(w = w, ", self.r)
        return Code(python, r) if python != self.python and r != self.r else None


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A setting of a metric. Its name is also its form field, API field, file key and command-line flag."""

    name: str
    type: Any  # `float`, `str`, or for a list `tuple[float, ...]` or `tuple[str, ...]`
    label: str  # as written inside a sentence
    help: str
    default: Any
    check: Callable[[Any], str | None]  # what is wrong with a value
    implies: str = ""  # for one that decides what is predicted: the metric to take where none is named
    is_required: bool = False  # the default is only an example

    def text(self, value: Any) -> str:
        return list_text(value if item_type(self.type) else [value])

    def parse(self, text: str) -> Any:
        """The value from a command line, where a list has commas. Raises ValueError."""
        item = item_type(self.type)
        return tuple(map(item, split_list(text, item))) if item else self.type(text)


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    """Give `row_loss` for a mean over rows, `compute` for anything else, or both for a function of a mean.

    `influence` gives each row's share of the score's sampling error, so that the sum of its squares is
    the score's variance. A plain mean needs none; any other metric without one is bootstrapped.

    One with parameters is made by a function marked `@with_parameters`, and carries their values.
    """

    name: str
    title: str
    direction: Direction
    needs: Mapping[Kind, Needs]
    formula: str
    weighted_formula: str = ""  # with each row's weight w; by default, words after `formula` say it
    meaning: str
    group: Group = Group.USUAL
    warning: str = ""
    rewards: str = ""  # the best prediction, unless it is the mean, the probability or the likeliest class
    aimed_quantile: float | None = None  # the best prediction is this quantile of the outcome
    levels: tuple[float, ...] = ()  # of the quantiles that it takes, a column for each, rising
    in_logs: bool = False  # the best prediction is the mean on the scale of ln(1 + y)
    variance_power: float = 1  # of the regression with a log link that minimises it: 1 is Poisson's
    # Further weights under which the aimed model minimises it. A row with none, or no finite one, is unused.
    row_importance: Callable[[Part], Floats] | None = field(default=None, repr=False)
    is_aim_searched: bool = False  # no model minimises it, so baselines try shifts and factors
    sides: tuple[str, ...] = ()  # the metrics to show beside it, before the usual ones
    likeliest_wins: bool = False  # the best class to name is the likeliest, with no cut-off to tune
    constant_wins: bool = False  # any constant does well, so a very good score is no sign of a leak
    ideal: Callable[[Task], float] | None = None  # where neither higher nor lower is better
    note: Callable[[float, Task], str | None] | None = None  # a hint that follows from a public score
    code: Code | None = None
    multiclass_code: Code | None = None  # where `code` is for two classes only
    bounds: tuple[float, float] = (-math.inf, math.inf)  # no interval reaches past them
    row_loss: PerRow | None = field(default=None, repr=False)
    compute: Callable[[Sample], float] | None = field(default=None, repr=False)
    influence: PerRow | None = field(default=None, repr=False)
    influence_method: Method = Method.DELTA
    label_checks: tuple[LabelCheck, ...] = field(default=(), repr=False)
    row_check: Callable[[Part], Iterable[Fault]] | None = field(default=None, repr=False)  # with the inputs
    inputs: tuple[str, ...] = ()  # what it reads from `Part.inputs`, named in `scoring.metrics.inputs`
    # Parameters' values as it uses them, where not as given: sorted, filled in, or None for an unused one.
    settled: Mapping[str, Any] = field(default_factory=dict, repr=False)
    # Set by `with_parameters`.
    parameters: Mapping[Parameter, Any] = field(default_factory=dict)
    build: Callable[..., "Metric"] | None = field(default=None, repr=False)
    # Set by `scoring.combined`: for several targets, the metric of each and its share of the score.
    terms: tuple["Metric", ...] = ()
    shares: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.row_loss is None and self.compute is None:
            raise TypeError(f"The metric {self.name} needs row_loss or compute.")

    def __eq__(self, other: object) -> bool:
        identity = attrgetter("name", "parameters", "terms", "shares")
        return isinstance(other, Metric) and identity(self) == identity(other)

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def each(self) -> tuple["Metric", ...]:
        """An ordinary metric for each target."""
        return self.terms or (self,)

    def bind(self, given: Mapping[str, Any]) -> "Metric":
        """This metric with the given values for its parameters, and defaults for the rest.

        Values that it doesn't take are ignored, as the metrics of a competition share one set.
        """
        if self.build is None:
            return self
        given = as_shown(given)
        check_parameters(self.parameters, given)
        values = {each: frozen(given.get(each.name, each.default)) for each in self.parameters}
        return _built(self.build, values)

    def require_parameters(self, given: Mapping[str, Any]) -> None:
        for each in self.parameters:
            if each.is_required and each.name not in given:
                message = _("Give the {parameter}. {help}", parameter=each.label, help=each.help)
                raise Refusal(Fault(each.name, message))

    @property
    def values(self) -> dict[str, Any]:
        """The parameters in use, by name."""
        return {each.name: value for each, value in self.parameters.items() if value not in (None, ())}

    def beside(self, ranking: "Metric", given: Mapping[str, Any]) -> "Metric":
        """Bound as a side metric, which takes the same quantiles as the ranking one."""
        return self.bind({**ranking.values, **given} if ranking.levels else given)

    @property
    def parameter_sentences(self) -> list[str]:
        return [
            _("The {parameter} is {value}.", parameter=parameter.label, value=parameter.text(value))
            for parameter, value in self.parameters.items()
            if parameter.name in self.values
        ]

    def code_for(self, kind: Kind, *, is_weighted: bool = False) -> Code | None:
        code = (self.multiclass_code if kind is Kind.MULTICLASS else None) or self.code
        return code.weighted() if code and is_weighted else code

    def notes(self, score: float | None, task: Task) -> list[str]:
        """Hints on a public score. It is rounded first, so that they tell no more than the board does."""
        note = self.note and score is not None and self.note(round_significant(score, SCORE_DIGITS), task)
        return [note] if note else []

    @property
    def ranks(self) -> bool:
        return self.direction is not Direction.NONE

    def sort_key(self, score: float) -> float:
        """Smaller is better."""
        return -score if self.direction is Direction.HIGHER else score

    def score(self, sample: Sample) -> float | None:
        """None where the metric is undefined; never NaN or infinite."""
        if not sample.weight > 0 or set(self.inputs) - sample.part.inputs.keys():
            return None
        with np.errstate(all="ignore"):
            value = float(self.compute(sample)) if self.compute else sample.mean(self._row_losses(sample))
        return value + 0.0 if math.isfinite(value) else None  # adding zero turns -0.0 into 0.0

    @property
    def has_influence(self) -> bool:
        return self.influence is not None or self.compute is None

    @property
    def method(self) -> Method:
        """How its standard errors are estimated."""
        if not self.has_influence:
            return Method.BOOTSTRAP
        return self.influence_method if self.compute else Method.ROWS

    def row_influence(self, sample: Sample) -> Floats:
        if self.influence:
            return self.influence(sample)
        return influence_on_mean(sample, self._row_losses(sample))

    def _row_losses(self, sample: Sample) -> Floats:
        if self.row_loss is None:
            raise TypeError(f"The metric {self.name} has no loss per row.")
        return self.row_loss(sample)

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
        faults = [fault for check in self.label_checks if (fault := check(y, task, self.name))]
        faults += input_faults(part, self.inputs, self.name)
        return faults or list(self.row_check(part) if self.row_check else ())


# The two usual sorts: 0 is best and there is no worst, or 1 is best and 0 is worst.
loss_metric = partial(Metric, direction=Direction.LOWER, bounds=FROM_ZERO)
share_metric = partial(Metric, direction=Direction.HIGHER, bounds=(0, 1))


def with_parameters(*parameters: Parameter) -> Callable[[Callable[..., Metric]], Metric]:
    """Turn a function from the parameters' values to a `Metric` into that metric, at their defaults."""
    return lambda build: _built(build, {parameter: parameter.default for parameter in parameters})


def _built(build: Callable[..., Metric], values: Mapping[Parameter, Any]) -> Metric:
    metric = build(**{parameter.name: value for parameter, value in values.items()})
    used = {parameter: metric.settled.get(parameter.name, value) for parameter, value in values.items()}
    return replace(metric, parameters=used, build=build)


def as_shown(given: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters as students read them, and as the solution's inputs are named."""
    return {name: value for name, value in given.items() if name != SHOWN} | dict(given.get(SHOWN, {}))


def check_parameters(parameters: Iterable[Parameter], given: Mapping[str, Any]) -> None:
    for parameter in parameters:
        if parameter.name in given and (message := parameter.check(frozen(given[parameter.name]))):
            raise Refusal(Fault(f"bad_{parameter.name}", message))


def influence_on_mean(sample: Sample, values: Floats) -> Floats:
    return sample.weighted(values - sample.mean(values)) * (small_sample_factor(sample.size) / sample.weight)


def small_sample_factor(count: int) -> float:
    """What turns a standard deviation with divisor n into one with divisor n - 1."""
    return math.sqrt(count / max(count - 1, 1))
