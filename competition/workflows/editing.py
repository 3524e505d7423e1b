"""One request that changes any mix of a competition's settings, data and scoring."""

from dataclasses import fields, replace
from typing import Any

from django.db import transaction

from competition.core.refusals import NotAllowed
from competition.hosting.access import Access
from competition.hosting.actions import change_settings
from competition.hosting.drafts import change_plan
from competition.hosting.plan import Plan
from scoring.preparing import Recipe

_RECIPE_FIELDS = {field.name for field in fields(Recipe)}
_PLAN_FIELDS = {field.name for field in fields(Plan)}


def split_changes(plan: Plan, changes: dict[str, Any]) -> tuple[Plan, dict[str, Any]]:
    """The plan with its share of the changes made, and the settings that are left."""
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in changes.items()
    }
    recipe = replace(plan.recipe, **{name: values.pop(name) for name in _RECIPE_FIELDS & values.keys()})
    if values.get("metric_name", plan.metric_name) != plan.metric_name:
        values.setdefault("side_metric_names", None)
        values.setdefault("quantile", None)
    return replace(
        plan, recipe=recipe, **{name: values.pop(name) for name in _PLAN_FIELDS & values.keys()}
    ), values


def edit_competition(access: Access, changes: dict[str, Any]) -> None:
    """All of the changes are made, or none."""
    access.require_instructor()
    before = Plan.of(access.competition.scoring)
    plan, settings = split_changes(before, changes)
    if plan == before:
        change_settings(access, **settings)
    elif access.competition.published_at is None:
        change_plan(access, plan, **settings)
    else:
        with transaction.atomic():
            change_settings(access, **settings)
            _correct_scoring(access, before, plan)


def _correct_scoring(access: Access, before: Plan, plan: Plan) -> None:
    raise NotAllowed("This competition is published, so its data and metric are fixed.", "published")
