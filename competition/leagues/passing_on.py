"""A change to a round passes on to the drafts after it, unless they were given a value of their own.

Those are published by themselves, so a column that was dropped in one round would otherwise come back unseen.
Each change is made in the next draft alone, which passes it on in turn.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.dispatch import receiver

from competition.hosting.access import Access
from competition.hosting.actions import change_settings, settings_changed
from competition.hosting.drafts import change_plan, sources_adopted
from competition.hosting.models import RULES, Competition
from competition.hosting.plan import PLAN_SETTINGS, Plan
from competition.leagues.models import Round
from competition.leagues.queries import later_drafts
from scoring.faults import Refusal
from scoring.language import _
from scoring.settings import Section

_RULES = [name for name, each in RULES.items() if each.type is not datetime and name != "title"]
# Which rows a round tests, and how its files are read, go with its own data.
_CHOICES = [
    name
    for name, each in PLAN_SETTINGS.items()
    if each.section is not Section.READING and name not in ("seed", "horizon", "test_from")
]


@receiver(settings_changed)
def pass_on_rules(access: Access, before: Competition, **signal: object) -> None:
    for draft in later_drafts(access.competition)[:1]:
        if changes := _shared_changes(_RULES, vars(before), vars(access.competition), vars(draft)):
            with _held_if_refused(replace(access, competition=draft)) as later:
                change_settings(later, **changes)


@receiver(sources_adopted)
def pass_on_choices(access: Access, plan: Plan, earlier: Plan | None = None, **signal: object) -> None:
    if not earlier or earlier.sources != plan.sources:
        return
    for draft in later_drafts(access.competition)[:1]:
        own = Plan.of(draft.scoring)
        changes = _shared_changes(_CHOICES, earlier.values, plan.values, own.values)
        if "target" in changes:
            changes["more_targets"] = plan.recipe.more_targets
        # A column that was dropped goes from every later round, whatever else they drop.
        if dropped := [name for name in plan.recipe.drop if name not in earlier.recipe.drop]:
            changes["drop"] = tuple(dict.fromkeys([*changes.get("drop", own.recipe.drop), *dropped]))
        if changes:
            with _held_if_refused(replace(access, competition=draft)) as later:
                change_plan(later, own.choosing(**changes))


def _shared_changes(
    names: list[str], before: Mapping[str, Any], after: Mapping[str, Any], own: Mapping[str, Any]
) -> dict[str, Any]:
    return {name: after[name] for name in names if own[name] == before[name] != after[name]}


@contextmanager
def _held_if_refused(later: Access) -> Iterator[Access]:
    try:
        yield later
    except Refusal as refusal:
        hold = _("A change to the round before could not be made here too. {why}", why=refusal)
        Round.objects.filter(competition=later.competition, is_automatic=True).update(hold=hold)
        later.log(hold)
