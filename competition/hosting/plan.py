"""What an instructor asks to have prepared: the files, how to split them, and how to score.

A setting is either used or refused: left unused in silence, it would pass for being in force.
"""

import secrets
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.conf import settings
from django.utils.text import capfirst

from competition.core.refusals import Invalid
from competition.core.storage import read_stored, store
from competition.core.uploads import Upload
from competition.hosting.models import Scoring
from scoring.combined import COMBINED, check_weights
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.labels import MAX_CLASSES, label_key
from scoring.matching.targets import column_named
from scoring.metrics import Metric, all_metrics, all_parameters, check_parameters, get_metric, implied_metric
from scoring.preparing import Recipe, Split
from scoring.preparing.cells import as_numbers
from scoring.preparing.labelled import usage_column
from scoring.preparing.own_files import has_usage
from scoring.preparing.recipe import RECIPE_SETTINGS, Outcomes
from scoring.reading import Reading, Table, peek_table
from scoring.reading.bare_column import read_labels
from scoring.reading.wording import quote
from scoring.settings import Fixed, Section, Setting, dataclass_settings, faults_in, frozen, setting
from scoring.task import Task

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
        return replace(self, recipe=replace(self.recipe, made=None))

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


class UnusedSetting(NamedTuple):
    name: str
    cleared: Any  # the value that says what really happens
    message: str


def require_usable_later(plan: Plan) -> Plan:
    """`require_used` for the settings that would get in the way of preparing for later outcomes."""
    for unused in list(_unused_with_later_outcomes(plan)):
        plan = _cleared(plan, unused)
    return plan


def _cleared(plan: Plan, unused: UnusedSetting) -> Plan:
    if unused.name not in plan.carried_over:
        raise Invalid(unused.message, unused.name)
    return plan.choosing(**{unused.name: unused.cleared})


def require_used(plan: Plan, task: Task | None) -> Plan:
    """Refuse the unused settings that were just chosen, and clear those that were only carried over."""
    chosen = [unused for unused in unused_settings(plan, task) if unused.name not in plan.carried_over]
    if chosen:
        raise Refusal(*(Fault(unused.name, unused.message) for unused in chosen))
    return without_unused(plan, task)


def require_public_board(plan: Plan, has_one: bool) -> Plan:
    """Like `require_used`, for what depends on whether the prepared solution has public rows."""
    if plan.ladder and not has_one:
        message = _("The Ladder holds back public scores, and no test row is public. Leave the Ladder off.")
        unused = UnusedSetting("ladder", False, message)
    elif has_one and not plan.recipe.public_share:
        message = _(
            "The solution's Usage column makes some rows public. Leave the public share as it was (30%), or "
            "take that column out."
        )
        unused = UnusedSetting("public_share", Recipe.public_share, message)
    else:
        return plan
    return _cleared(plan, unused)


def without_unused(plan: Plan, task: Task | None) -> Plan:
    """A plan that prepares the same data."""
    cleared = {unused.name: unused.cleared for unused in unused_settings(plan, task)}
    return replace(plan.choosing(**cleared), carried_over=plan.carried_over)


def unused_settings(plan: Plan, task: Task | None) -> Iterator[UnusedSetting]:
    """The settings that have no effect. With no task yet, only those that can be told without one."""
    recipe = plan.recipe
    if recipe.split_column and not Split(recipe.split).needs_column:
        message = _(
            "Only a split by group or by time uses the column {column}, and this split is {split}. Choose "
            "one of those, or leave the column out.",
            column=quote(recipe.split_column),
            split=Split(recipe.split).word,
        )
        yield UnusedSetting("split_column", "", message)
    if recipe.test_from and not (plan.is_one_table and recipe.split in (Split.AUTOMATIC, Split.TIME)):
        message = _("Only one table that is split by time can be cut at a date. Leave the date out.")
        yield UnusedSetting("test_from", "", message)
    elif recipe.test_from and recipe.train_share != Recipe.train_share:
        message = _("The date says which rows are for training. Leave the training share as it was (80%).")
        yield UnusedSetting("train_share", Recipe.train_share, message)
    if recipe.horizon:
        yield from _unused_beside_horizon(plan)
    yield from unused_parameters(
        plan.parameters, [plan.metric_name, *plan.target_metrics], plan.side_metrics or ()
    )
    if task and recipe.positive and not _predicts_class(task, recipe.positive):
        message = _(
            "Only a target of two classes has a positive class, and with this target and metric the task is "
            "a {kind} one. Change either, or leave the positive class out.",
            kind=task.kind.words,
        )
        yield UnusedSetting("positive", None, message)
    if recipe.outcomes == Outcomes.LATER:
        yield from _unused_with_later_outcomes(plan)
    if not plan.is_one_table:
        yield from _unused_by_own_files(plan, task)


def _unused_beside_horizon(plan: Plan) -> Iterator[UnusedSetting]:
    recipe = plan.recipe
    if recipe.split not in (Split.AUTOMATIC, Split.TIME):
        message = _(
            "A horizon splits by time, and this split is {split}. Leave the split automatic, or the horizon "
            "out.",
            split=Split(recipe.split).word,
        )
        yield UnusedSetting("split", Split.AUTOMATIC, message)
    if recipe.test_from:
        message = _("A horizon and a first date both say where the test rows start. Leave one of them out.")
        yield UnusedSetting("test_from", "", message)
    elif plan.is_one_table and recipe.train_share != Recipe.train_share:
        message = _("The horizon says which rows are for training. Leave the training share as it was (80%).")
        yield UnusedSetting("train_share", Recipe.train_share, message)


def unused_parameters(
    given: Mapping[str, Any], ranking: Container[str], sides: Container[str]
) -> Iterator[UnusedSetting]:
    """The given parameters that none of these metrics takes. No side metric decides what is predicted."""
    for parameter in all_parameters():
        takers = [metric for metric in all_metrics() if parameter in metric.parameters]
        if parameter.name not in given or any(metric.name in ranking for metric in takers):
            continue
        if parameter.implies:
            message = _(
                "The {parameter} is only for {metrics}. Rank on one of those or leave the metric automatic, "
                "or leave the {parameter} out.",
                parameter=parameter.label,
                metrics=_(" or ").join(metric.title for metric in takers if metric.ranks),
            )
            yield UnusedSetting(parameter.name, None, message)
        elif not any(metric.name in sides for metric in takers):
            message = _(
                "The {parameter} is only for {metrics}. Rank on that or show it beside the score, or leave "
                "the {parameter} out.",
                parameter=parameter.label,
                metrics=_(" or ").join(metric.title for metric in takers),
            )
            yield UnusedSetting(parameter.name, None, message)


def _unused_with_later_outcomes(plan: Plan) -> Iterator[UnusedSetting]:
    recipe = plan.recipe
    if not plan.is_later:
        message = _("A solution has the outcomes already. Leave it out, or the outcomes as “now”.")
        yield UnusedSetting("outcomes", Outcomes.NOW, message)
        return
    if recipe.public_share not in (Recipe.public_share, 0):
        message = _("Later outcomes are private, unless their file has Usage. Leave the public share out.")
        yield UnusedSetting("public_share", Recipe.public_share, message)
    if recipe.disguise:
        message = _(
            "Outcomes that come later can't be looked up, and are matched by id. Leave the disguise off."
        )
        yield UnusedSetting("disguise", False, message)
    message = _(
        "With outcomes that come later, every row that has one is for training. Leave this as it was."
    )
    for name in ("train_share", "test_from") if plan.is_one_table else ():
        if getattr(recipe, name) != getattr(Recipe, name):
            yield UnusedSetting(name, getattr(Recipe, name), message)
    if recipe.split in (Split.RANDOM, Split.STRATIFIED):
        yield UnusedSetting("split", Split.AUTOMATIC, message)


def _predicts_class(task: Task, positive: str) -> bool:
    """The mean of a target of 0 and 1 is the probability of 1, whatever the metric."""
    if task.targets:
        return any(each.positive and label_key(each.positive) == label_key(positive) for each in task.targets)
    return task.is_binary or (task.train_range == (0, 1) and label_key(positive) == "1")


def _has_usage(plan: Plan) -> bool:
    """Whether the solution, or the labelled test file, says which rows are public."""

    def peek(role: str) -> Table:
        first = Reading(plan.recipe.reading)
        if plan.recipe.header_row or plan.recipe.skip_rows:  # they count the training file's lines
            peek_table(read_stored(plan.sources["train"]["key"]), settings.LIMITS, first)
        reading = Reading(first.options, first.frame)
        return read_labels(read_stored(plan.sources[role]["key"]), settings.LIMITS, reading, peek_table)

    if "solution" in plan.sources:
        return has_usage(peek("solution"))
    return not plan.is_later and bool(usage_column(peek("train"), peek("test")))


def _unused_by_own_files(plan: Plan, task: Task | None) -> Iterator[UnusedSetting]:
    recipe = plan.recipe
    if recipe.train_share != Recipe.train_share:
        message = _("Your own files are already split into train and test. Leave the training share out.")
        yield UnusedSetting("train_share", Recipe.train_share, message)
    if task and not recipe.disguise:
        others = tuple(name for name in recipe.drop if name.casefold() != task.id_column.casefold())
        if others != recipe.drop:
            message = _(
                "{column} holds the ids that submissions need, so it can't be left out. A disguise replaces "
                "it with new ids.",
                column=quote(task.id_column),
            )
            yield UnusedSetting("drop", others, message)
    dealing: list[tuple[str, Any, str]] = []
    if recipe.public_share not in (Recipe.public_share, 0):  # `require_public_board` judges 0
        dealing.append(("public_share", Recipe.public_share, _("Leave the public share as it was (30%)")))
    # A split by group or time still says which rows' errors go together.
    if recipe.split in (Split.RANDOM, Split.STRATIFIED):
        dealing.append(("split", Split.AUTOMATIC, _("Leave the split automatic")))
    if dealing and _has_usage(plan):
        for name, cleared, remedy in dealing:
            message = _(
                "The solution's Usage column says which rows are public. {remedy}, or take that column out.",
                remedy=remedy,
            )
            yield UnusedSetting(name, cleared, message)
