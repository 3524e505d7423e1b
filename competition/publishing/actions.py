"""Publishing a draft, and changing any mix of a competition's settings, data and scoring in one request."""

from dataclasses import replace
from typing import Any

from competition.baselines.actions import fit_chosen
from competition.corrections.actions import advance, discard, open_correction, stage
from competition.corrections.proposals import propose
from competition.handins.regrouping import carry_folders, merge_folders
from competition.handouts.checking import check_files_if_small, require_checked
from competition.hosting.access import Access
from competition.hosting.actions import change_settings, mark_published, require_changeable
from competition.hosting.drafts import change_plan
from competition.hosting.locking import locked
from competition.hosting.models import ALL_RULES, Scoring
from competition.hosting.plan import CORRECTABLE, PLAN_SETTINGS, Plan
from competition.leagues.actions import open_round
from competition.simulations.queries import require_truth_in_place
from scoring.settings import changed_settings


def publish(access: Access) -> None:
    access.require_instructor()
    check_files_if_small(access.competition)  # so that the lock is not held for it
    with locked(access.competition):
        if access.competition.published_at is None:
            require_checked(access.competition)
            require_truth_in_place(access.competition)
            mark_published(access)
            fit_chosen(access)
            open_round(access, lambda heirs: merge_folders(heirs, by_staff=True))
            carry_folders(access.competition)


def split_changes(plan: Plan, changes: dict[str, Any]) -> tuple[Plan, dict[str, Any]]:
    """The plan with its share of the changes made, and the settings that are left."""
    settings = {name: value for name, value in changes.items() if name in ALL_RULES}
    return plan.choosing(**{name: changes[name] for name in changes.keys() - settings}), settings


def edit_competition(access: Access, changes: dict[str, Any]) -> None:
    """Makes all of the changes, or none."""
    access.require_instructor()
    scoring = access.competition.scoring
    before = Plan.of(scoring)
    if scoring.dataset.is_ready and changes.get("metric") == scoring.metric_name:
        before = replace(before, metric=scoring.metric_name)  # naming it needs no new preparation
    plan, settings = split_changes(before, changes)
    if access.competition.published_at is None:
        if plan == before:
            change_settings(access, **settings)
            Scoring.objects.filter(pk=scoring.pk).update(metric_is_automatic=not plan.metric)
        else:
            change_plan(access, plan, **settings)
    else:
        require_changeable(access, changed_settings(PLAN_SETTINGS, before.values, plan.values))
        _correct_scoring(access, {name: changes[name] for name in CORRECTABLE if name in changes}, settings)


def _correct_scoring(access: Access, changes: dict[str, Any], settings: dict[str, Any]) -> None:
    """Starts a correction that switches by itself, building on any that is still being rescored."""
    competition = access.competition
    if not changes:
        change_settings(access, **settings)
        return
    current, earlier = competition.scoring, open_correction(competition)
    ordered = earlier if earlier and earlier.automatic else None
    proposal = propose(current, ordered.scoring if ordered else current, changes)
    with locked(competition):
        is_overtaken = competition.current_scoring_id != current.pk
        if not is_overtaken:
            change_settings(access, **settings)
            if ordered:
                discard(access, ordered.pk)
            if not proposal.summary:
                return
            correction = stage(access, proposal, ordered.note if ordered else "", automatic=True)
    if is_overtaken:
        _correct_scoring(access, changes, settings)
    else:
        advance(access, correction)
