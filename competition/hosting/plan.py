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
from scoring.faults import Refusal
from scoring.language import _
from scoring.matching.labels import MAX_CLASSES
from scoring.matching.targets import column_named
from scoring.metrics import Metric, all_parameters, check_parameters, get_metric
from scoring.preparing import Recipe
from scoring.preparing.cells import as_numbers
from scoring.preparing.recipe import RECIPE_SETTINGS
from scoring.reading import Table
from scoring.settings import Fixed, Section, Setting, dataclass_settings, faults_in, setting

ONE_TABLE = ("data",)
OWN_FILES = ("train", "test", "solution")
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
    metric: str = setting("", _("Metric"), Section.TASK, help=_("It ranks the teams. Others show beside it."))
    parameters: Mapping[str, Any] = field(default_factory=dict)  # those given, for it or a side metric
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
        return cls(
            sources=dataset.sources,
            recipe=Recipe.from_json(dataset.recipe),
            metric="" if scoring.metric_is_automatic else scoring.metric_name,
            parameters=scoring.parameters,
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
            name: tuple(value) if isinstance(value, list) else value
            for name, value in chosen.items()
            if name not in PARAMETERS
            and (name, value) != ("seed", None)  # an empty seed keeps the secret one
        }
        if values.get("metric") == AUTOMATIC_METRIC:
            values["metric"] = ""
        is_same_metric = values.get("metric", self.metric) == self.metric
        values.setdefault("side_metrics", self.side_metrics if is_same_metric else None)
        values["parameters"] = changed_parameters(self.parameters if is_same_metric else {}, chosen)
        recipe = replace(self.recipe, **{name: values.pop(name) for name in values.keys() & RECIPE_SETTINGS})
        return replace(self, recipe=recipe, carried_over=self.carried_over - chosen.keys(), **values)

    @property
    def values(self) -> dict[str, Any]:
        """The value of each of `PLAN_SETTINGS`."""
        held = {**vars(self.recipe), **vars(self), **self.parameters}
        return {name: held.get(name) for name in PLAN_SETTINGS}

    @property
    def is_one_table(self) -> bool:
        return "data" in self.sources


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
    """The metrics' parameters after any changes of settings. None goes back to the default."""
    after = {**before, **changes}
    return {name: after[name] for name in sorted(PARAMETERS) if after.get(name) is not None}


def ranking_metric(name: str, parameters: Mapping[str, Any]) -> Metric:
    metric = get_metric(name)
    if not metric.ranks:
        raise Invalid(
            _("{metric} has no better direction, so it can't rank a leaderboard.", metric=metric.title),
            "metric",
        )
    check_parameters(all_parameters(), parameters)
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
    if set(uploads) not in (set(ONE_TABLE), set(OWN_FILES)):
        raise Invalid(
            _("Send either one table as “data”, or all three of “train”, “test” and “solution”."), "files"
        )
    return {role: Source(key=store(file.content), filename=file.filename) for role, file in uploads.items()}
