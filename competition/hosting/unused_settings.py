"""Finding the settings of a plan that have no effect.

A setting is either used or refused: left unused in silence, it would pass for being in force.
"""

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from django.conf import settings

from competition.core.refusals import Invalid
from competition.core.storage import read_stored
from competition.hosting.plan import Plan
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.labels import label_key
from scoring.metrics import all_metrics, all_parameters
from scoring.preparing import Recipe, Split
from scoring.preparing.labelled import usage_column
from scoring.preparing.own_files import has_usage
from scoring.preparing.recipe import Outcomes
from scoring.reading import Reading, Table, peek_table
from scoring.reading.bare_column import read_labels
from scoring.reading.wording import quote
from scoring.task import Task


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
