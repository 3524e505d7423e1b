"""A data setting is either used or refused. Left unused in silence, it would pass for being in force."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from django.conf import settings

from competition.core.storage import read_stored
from competition.hosting.plan import Plan
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.labels import label_key
from scoring.metrics import all_metrics, all_parameters
from scoring.preparing import Recipe, Split
from scoring.preparing.own_files import has_usage
from scoring.reading import peek_table
from scoring.reading.wording import quote
from scoring.task import Task


class UnusedSetting(NamedTuple):
    name: str
    cleared: Any  # the value that says what really happens
    message: str


def require_used(plan: Plan, task: Task | None) -> Plan:
    """Refuse the unused settings that were just chosen, and clear those that were only carried over."""
    chosen = [unused for unused in unused_settings(plan, task) if unused.name not in plan.carried_over]
    if chosen:
        raise Refusal(*(Fault(unused.name, unused.message) for unused in chosen))
    return without_unused(plan, task)


def without_unused(plan: Plan, task: Task | None) -> Plan:
    """A plan that prepares the same data."""
    cleared = {unused.name: unused.cleared for unused in unused_settings(plan, task)}
    return replace(plan.choosing(**cleared), carried_over=plan.carried_over)


def unused_settings(plan: Plan, task: Task | None) -> Iterator[UnusedSetting]:
    """The settings that have no effect. With no task yet, only those that can be told without one."""
    recipe = plan.recipe
    if recipe.split_column and not recipe.structure.block_column:
        message = _(
            "Only a split by group or by time uses the column {column}, and this split is {split}. Choose "
            "one of those, or leave the column out.",
            column=quote(recipe.split_column),
            split=Split(recipe.split).word,
        )
        yield UnusedSetting("split_column", "", message)
    yield from unused_parameters(plan.parameters, {plan.metric, *(plan.side_metrics or ())})
    if task and recipe.positive and not _predicts_class(task, recipe.positive):
        message = _(
            "Only a target of two classes has a positive class, and with this target and metric the task is "
            "a {kind} one. Change either, or leave the positive class out.",
            kind=task.kind.words,
        )
        yield UnusedSetting("positive", None, message)
    if not plan.is_one_table:
        yield from _unused_by_own_files(plan, task)


def unused_parameters(given: Mapping[str, Any], metric_names: Container[str]) -> Iterator[UnusedSetting]:
    """The given parameters that none of these metrics takes."""
    for parameter in all_parameters():
        takers = [metric for metric in all_metrics() if parameter in metric.parameters]
        if parameter.name in given and not any(metric.name in metric_names for metric in takers):
            message = _(
                "The {parameter} is only for {metrics}. Rank on that or show it beside the score, or leave "
                "the {parameter} out.",
                parameter=parameter.label,
                metrics=_(" or ").join(metric.title for metric in takers),
            )
            yield UnusedSetting(parameter.name, None, message)


def _predicts_class(task: Task, positive: str) -> bool:
    """The mean of a target of 0 and 1 is the probability of 1, whatever the metric."""
    return task.is_binary or (task.train_range == (0, 1) and label_key(positive) == "1")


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
    if recipe.public_share != Recipe.public_share:
        dealing.append(("public_share", Recipe.public_share, _("Leave the public share as it was (30%)")))
    # A split by group or time still says which rows' errors go together.
    if recipe.split in (Split.RANDOM, Split.STRATIFIED):
        dealing.append(("split", Split.AUTOMATIC, _("Leave the split automatic")))
    if dealing and has_usage(peek_table(read_stored(plan.sources["solution"]["key"]), settings.LIMITS)):
        for name, cleared, remedy in dealing:
            message = _(
                "The solution's Usage column says which rows are public. {remedy}, or take that column out.",
                remedy=remedy,
            )
            yield UnusedSetting(name, cleared, message)
