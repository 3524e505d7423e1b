"""Making a league's next round from new data, or all of its rounds from one historical table."""

import gzip
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.utils import timezone

from competition.cloning.actions import copy_into_draft, deleted_on_failure, faults_under, shifted_times
from competition.cloning.data import plan_with_new_data
from competition.core.refusals import Invalid, NotAllowed
from competition.core.storage import store
from competition.handouts.copying import held_back
from competition.hosting.access import Access
from competition.hosting.drafts import change_plan, create_competition, require_draft
from competition.hosting.models import ALL_RULES, Competition
from competition.hosting.plan import Plan, Source
from competition.hosting.queries import ready_dataset
from competition.hosting.reading import read_source
from competition.leagues.access import LeagueAccess, in_league
from competition.leagues.actions import add_round, create_league
from competition.leagues.models import MAX_ROUNDS, Round
from competition.leagues.queries import round_of
from competition.publishing.rounds import publish_when_due
from competition.rounds.outcomes import supply_from_history
from scoring.language import _
from scoring.preparing.rolling import rolling_tables
from scoring.preparing.wide import stacked
from scoring.reading.options import READ_SETTINGS
from scoring.settings import values_of

USUAL_DAYS = 7


def next_round(
    access: LeagueAccess,
    sources: Mapping[str, Source],
    *,
    days: int | None = None,
    test_from: str = "",
    publish: bool = True,
    outcomes: bool = True,
) -> tuple[Round, list[str]]:
    """The last round again, with new data and later times. Returns it, with notes for staff.

    With `publish` it is published as soon as the earlier rounds are over, which may be at once. With
    `outcomes`, the data also supplies those that closed rounds await.
    """
    access.require_instructor()
    last = access.to_round(access.rounds[-1])
    plan, warnings = plan_with_new_data(last.competition, sources, "")
    if plan.recipe.test_from and test_from in ("", plan.recipe.test_from):
        raise Invalid(_("The last round was cut at a date. Give this round's, which is later."), "test_from")
    if test_from:
        plan = plan.choosing(test_from=test_from)
    title = _title(access.league.title, access.rounds[-1].number + 1)
    draft = _draft_like(last, plan, usual_days(access) if days is None else days, title)
    with deleted_on_failure(draft.competition):
        round_ = add_round(access, draft, is_automatic=publish)
    if outcomes:
        warnings += supply_from_history(access, sources, plan.recipe)
    warnings += held_back(draft.competition)
    publish_when_due(round_)
    return round_, [*warnings, *filter(None, [round_.hold])]


def usual_days(access: LeagueAccess) -> int:
    """The days between the last two deadlines, as many times as it takes to reach the future."""
    today = timezone.localdate(timezone=access.course.zone)
    dates = [one.competition.deadline.astimezone(access.course.zone).date() for one in access.rounds[-2:]]
    step = max((dates[-1] - dates[0]).days, 0) or USUAL_DAYS
    return step * (max((today - dates[-1]).days // step, 0) + 1)


def cut_into_rounds(
    draft: Access, rounds: int, horizon: int | None = None, days: int = USUAL_DAYS, **chosen: Any
) -> LeagueAccess:
    """Makes a draft the first of rolling rounds, each of which trains on all that the last one held.

    The last round tests the table's last `horizon` periods. `chosen` are the league's settings.
    """
    require_draft(draft)
    if round_of(draft.competition):
        raise NotAllowed(_("“{title}” is in a league already.", title=draft.competition), "in_league")
    if not 2 <= rounds <= MAX_ROUNDS:
        raise Invalid(_("Cut it into 2 to {most} rounds.", most=MAX_ROUNDS), "cut_into")
    first, *later = _rolling_plans(draft, rounds, horizon)
    title = chosen.get("title") or draft.competition.title[:130]
    drafts = []
    with ExitStack() as undoing:
        for number, plan in enumerate(later, 2):
            drafts.append(_draft_like(draft, plan, days * (number - 1), _title(title, number)))
            undoing.enter_context(deleted_on_failure(drafts[-1].competition))
        league = create_league([draft, *drafts], **chosen | {"title": title}).league
        undoing.enter_context(deleted_on_failure(league))
        change_plan(draft, first, title=_title(title, 1))
    return in_league(draft, league)


def can_be_cut(competition: Competition) -> bool:
    plan = Plan.of(competition.scoring)
    made, is_open = (
        plan.recipe.made,
        not (competition.published_at or competition.scoring.outcomes_come_later),
    )
    return bool(is_open and plan.is_one_table and made and made.time_columns)


def _rolling_plans(draft: Access, rounds: int, horizon: int | None) -> list[Plan]:
    """They share a seed, so that a disguise is the same in every round."""
    ready_dataset(draft.competition)
    plan = Plan.of(draft.competition.scoring)
    if not can_be_cut(draft.competition):
        raise Invalid(
            _("Rolling rounds need one table with a time column, and all of its outcomes."), "cut_into"
        )
    plan = plan.choosing(horizon=plan.recipe.horizon or 1 if horizon is None else horizon)
    table, recipe = stacked(
        read_source(draft.competition.scoring.dataset, "data"), plan.recipe, settings.LIMITS
    )
    # The rounds' files are written here, so only the types still apply.
    recipe = replace(recipe, **{name: each.default for name, each in READ_SETTINGS.items() if each.is_spent})
    plan = replace(plan, recipe=replace(recipe, legacy_reading=False))
    if recipe.horizon == 1 and recipe.made and not recipe.made.unit_columns:
        plan = plan.choosing(public_share=0)  # one row can't fill two boards
    # The name stays, as a disguise keeps it out of titles.
    filename = f"{plan.sources['data']['filename'].partition('.')[0]}.csv.gz"
    return [
        replace(plan, sources={"data": Source(key=store(gzip.compress(csv, 1, mtime=0)), filename=filename)})
        for csv in rolling_tables(table, plan.recipe, rounds)
    ]


def _draft_like(model: Access, plan: Plan, days: int, title: str) -> Access:
    if days < 1:
        raise Invalid(_("A round's deadline must be at least a day after the last one's."), "days")
    old = model.competition
    rules = values_of(old, ALL_RULES) | shifted_times(old, model.course, days) | {"title": title}
    with faults_under(title):
        draft = create_competition(model, plan, **rules)
    with deleted_on_failure(draft.competition):
        for warning in copy_into_draft(model, draft, days):
            draft.log(warning)
    return draft


def _title(league: str, number: int) -> str:
    return _("{league}, round {number}", league=league, number=number)
