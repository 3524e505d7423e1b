"""What an instructor asks to have prepared: the files, how to split them, and how to score."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.utils.text import capfirst

from competition.core.refusals import Invalid
from competition.core.storage import store
from competition.core.uploads import Upload
from competition.hosting.models import Scoring
from scoring.combined import COMBINED, check_weights
from scoring.faults import Refusal
from scoring.language import _
from scoring.matching.labels import MAX_CLASSES
from scoring.matching.targets import column_named
from scoring.metrics import Metric, all_parameters, check_parameters, get_metric, implied_metric
from scoring.preparing import Recipe
from scoring.preparing.cells import as_numbers
from scoring.preparing.recipe import RECIPE_SETTINGS, Outcomes
from scoring.reading import Table
from scoring.settings import Fixed, Section, Setting, dataclass_settings, faults_in, frozen, setting

ONE_TABLE = ("data",)
OWN_FILES = ("train", "test", "solution")
# The roles of the files that make a competition.
FILE_SETS = (set(ONE_TABLE), set(OWN_FILES), {"train", "test"})
# What the API and competition files call a metric that is left to Podium.
AUTOMATIC_METRIC = "automatic"


class Source(TypedDict):
    key: str
    filename: str


def secret_seed() -> int:
    return secrets.randbits(128)


@dataclass(frozen=True)
class Plan:
    sources: Mapping[str, Source] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=lambda: Recipe(secret_seed()))
    # Empty: the usual one for the target, known once the whole table is read.
    metric: str = setting(
        "",
        _("Metric"),
        Section.TASK,
        help=_("It ranks the teams, and says what they send, such as quantiles or an interval."),
    )
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those given, for it or a side metric
    target_metrics: tuple[str, ...] = setting(
        (),
        _("Each target's metric"),
        None,
        help=_("For several targets, in their order. It overrules `metric`."),
    )
    target_weights: tuple[float, ...] = setting(
        (),
        _("Each target's weight"),
        None,
        help=_("For several targets, in their order. By default they count equally."),
        check=check_weights,
    )
    # None: those that suit the task.
    side_metrics: tuple[str, ...] | None = setting(None, _("Side metrics"), None)
    ladder: bool = setting(
        False,
        _("Use the Ladder"),
        Section.SAFEGUARDS,
        help=_(
            "A team's public score moves only when it beats their last by over a standard error. This "
            "blunts overfitting to the public rows, but can hide small real gains."
        ),
    )
    # Settings taken from an earlier plan. They lapse where they no longer apply; any other is refused then.
    carried_over: frozenset[str] = field(default=frozenset(), compare=False)

    @classmethod
    def of(cls, scoring: Scoring) -> Self:
        dataset = scoring.dataset
        is_mixed = scoring.metric_name == COMBINED and not scoring.metric_is_automatic
        return cls(
            sources=dataset.sources,
            recipe=Recipe.from_json(dataset.recipe),
            metric="" if scoring.metric_is_automatic else scoring.metric_name,
            parameters=changed_parameters(scoring.parameters, {}),
            target_metrics=tuple(scoring.target_metrics) if is_mixed or not dataset.is_ready else (),
            target_weights=tuple(scoring.target_weights),
            side_metrics=tuple(scoring.side_metric_names) if dataset.is_ready else None,
            ladder=scoring.ladder,
            carried_over=frozenset(PLAN_SETTINGS),
        )

    @classmethod
    def of_job(
        cls, scoring: Scoring, side_metrics: Sequence[str] | None, carried_over: Sequence[str]
    ) -> Self:
        """The plan of a draft that waits for its data, with the parts that only its job has."""
        sides = None if side_metrics is None else tuple(side_metrics)
        return replace(cls.of(scoring), side_metrics=sides, carried_over=frozenset(carried_over))

    def choosing(self, **chosen: Any) -> Self:
        """This plan with other `sources`, or any of `PLAN_SETTINGS` changed. Every interface calls it."""
        if faults := list(faults_in(PLAN_SETTINGS, chosen)):
            raise Refusal(*faults)
        values: dict[str, Any] = {
            name: frozen(value)
            for name, value in chosen.items()
            if name not in PARAMETERS
            and (name, value) != ("seed", None)  # an empty seed keeps the secret one
        }
        if values.get("metric") == AUTOMATIC_METRIC:
            values["metric"] = ""
        values = self._with_targets(values)
        is_same_metric = values.get("metric", self.metric) == self.metric
        values.setdefault("target_metrics", self.target_metrics if is_same_metric else ())
        values.setdefault("side_metrics", self.side_metrics if is_same_metric else None)
        kept = self.parameters if is_same_metric else kept_parameters(self.parameters, values["metric"])
        values["parameters"] = changed_parameters(kept, chosen)
        recipe = replace(self.recipe, **{name: values.pop(name) for name in values.keys() & RECIPE_SETTINGS})
        return replace(self, recipe=recipe, carried_over=self.carried_over - chosen.keys(), **values)

    def _with_targets(self, values: dict[str, Any]) -> dict[str, Any]:
        """`target` may list them all. A target that stays keeps its metric and weight."""
        if "target" in values:
            first, *more = (
                values["target"] or [""] if isinstance(values["target"], tuple) else [values["target"]]
            )
            values = values | {"target": first, "more_targets": (*more, *values.get("more_targets", ()))}
        old = self.recipe.targets
        new = (values.get("target", old[0]), *values.get("more_targets", old[1:]))
        if new == old:
            return values
        if len(new) == 1:
            metric = values.get("metric", self.metric)
            cleared = {"target_metrics": (), "target_weights": ()}
            return cleared | values | {"metric": "" if metric == COMBINED else metric}

        def moved(given: tuple[Any, ...], usual: Any) -> tuple[Any, ...]:
            by_name = {name.casefold(): value for name, value in zip(old, given, strict=False) if name}
            return tuple(by_name.get(name.casefold(), usual) for name in new) if by_name else ()

        is_same_metric = values.get("metric", self.metric) == self.metric
        metrics = moved(self.target_metrics, "") if is_same_metric else ()
        return {"target_metrics": metrics, "target_weights": moved(self.target_weights, 1.0)} | values

    def following(self, earlier: Self) -> Self:
        """This plan as a change to an earlier one. The structure is found again if the change bears on it."""
        if self.sources != earlier.sources:
            recipe = self.recipe.for_new_data()
            split = recipe.split if "split" in self.carried_over else self.recipe.split
            return replace(self, recipe=replace(recipe, split=split))
        is_same = replace(self.recipe, drop=earlier.recipe.drop, keep=earlier.recipe.keep) == earlier.recipe
        is_same_metric = (self.metric, self.target_metrics) == (earlier.metric, earlier.target_metrics)
        if is_same and is_same_metric:
            return self
        # The rows are dealt anew, so nothing is gained by reading them as release 0.1.0 did.
        return replace(self, recipe=replace(self.recipe, made=None, legacy_reading=False))

    @property
    def metric_name(self) -> str:
        """The metric that was chosen, or that the parameters call for. Empty if the target decides."""
        return self.metric or implied_metric(self.parameters)

    @property
    def values(self) -> dict[str, Any]:
        """The value of each of `PLAN_SETTINGS`."""
        held = {**vars(self.recipe), **vars(self), **self.parameters}
        return {name: held.get(name) for name in PLAN_SETTINGS}

    @property
    def is_one_table(self) -> bool:
        return "data" in self.sources

    @property
    def is_later(self) -> bool:
        """Whether the outcomes come later."""
        return self.recipe.outcomes == Outcomes.LATER and "solution" not in self.sources


PARAMETERS = {
    each.name: Setting(
        name=each.name,
        type=each.type,
        is_nullable=True,
        default=None,
        label=capfirst(each.label),
        help=each.help,
        section=Section.METRIC,
    )
    for each in all_parameters()
}
PLAN_SETTINGS = {**RECIPE_SETTINGS, **dataclass_settings(Plan, Fixed.NEVER), **PARAMETERS}
# Once the competition is published, changing one of these is a correction.
CORRECTABLE = {name: each for name, each in PLAN_SETTINGS.items() if each.fixed is not Fixed.BY_PUBLISHING}


def changed_parameters(before: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The metrics' parameters after any changes of settings. None or an empty list is the default."""
    after = {name: frozen(value) for name, value in {**before, **changes}.items()}
    return {name: after[name] for name in sorted(PARAMETERS) if after.get(name) not in (None, ())}


def kept_parameters(before: Mapping[str, Any], metric_name: str) -> dict[str, Any]:
    """What outlasts a change to this metric: the quantiles or the interval, if it takes them too."""
    takes = get_metric(metric_name).parameters if metric_name not in ("", COMBINED) else all_parameters()
    return {each.name: before[each.name] for each in takes if each.implies and each.name in before}


def ranking_metric(name: str, parameters: Mapping[str, Any]) -> Metric:
    metric = get_metric(name)
    if not metric.ranks:
        raise Invalid(
            _("{metric} has no better direction, so it can't rank a leaderboard.", metric=metric.title),
            "metric",
        )
    check_parameters(all_parameters(), parameters)
    metric.require_parameters(parameters)
    return metric.bind(parameters)


def usual_metric(table: Table, target: str, *more_numbers: pa.ChunkedArray) -> Metric:
    """Squared error: of a number, or of the probabilities of classes. Two numbers are two classes."""
    target = column_named(table, target)
    spellings = pc.unique(table.cells[target]).drop_null()
    if target in table.numeric:
        numbers = [as_numbers(cells.drop_null()) for cells in (spellings, *more_numbers)]
        is_number = len(np.unique(np.concatenate(numbers))) != 2
    else:
        # Too many for classes: numbers with some stray text, which squared error's refusal then points at.
        is_number = len(spellings) > MAX_CLASSES
    return get_metric("mse" if is_number else "brier")


def store_sources(uploads: Mapping[str, Upload]) -> dict[str, Source]:
    if set(uploads) not in FILE_SETS:
        raise Invalid(
            _("Send one table as “data”, or “train” and “test”, with “solution” if you have one."),
            "files",
        )
    return {role: Source(key=store(file.content), filename=file.filename) for role, file in uploads.items()}
