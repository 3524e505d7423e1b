"""Making a league of competitions, changing its settings, and opening a round."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Max

from competition.baselines.actions import DEFAULT_SECONDS, fit_baselines
from competition.baselines.models import BaselineChoice
from competition.baselines.queries import fits_of, suitable_baselines
from competition.core.refusals import Invalid, NotAllowed, or_not_found, validate
from competition.core.slugs import save_with_free_slug
from competition.core.transactions import write_transaction
from competition.courses.changes import apply_changes
from competition.hosting.access import Access
from competition.hosting.drafts import delete_draft
from competition.hosting.locking import locked
from competition.hosting.queries import ready_dataset
from competition.leagues.access import LeagueAccess, in_league
from competition.leagues.locking import league_locked, mark_league_changed
from competition.leagues.models import MAX_ROUNDS, League, MissedRound, RankBy, Round
from competition.leagues.queries import earlier_rounds, round_obstacle, round_of
from competition.leagues.results import baseline_name
from competition.leagues.teams import HandOver, carry_teams
from scoring.baselines import get_baseline
from scoring.language import _


def create_league(rounds: Sequence[Access], **settings: Any) -> LeagueAccess:
    """A league of these competitions, in order. The first may be at any stage; the others are drafts."""
    first = rounds[0]
    first.require_instructor()
    league = League(course=first.course, **{"title": first.competition.title[:130]} | settings)
    validate(league)
    with write_transaction():
        save_with_free_slug(league, league.title)
        first.log(_("Started the league “{league}”.", league=league))
        for place, each in enumerate(rounds):
            add_round(in_league(first, league), each, is_automatic=place > 0)
        _settle(in_league(first, league))
    return in_league(first, league)


def add_round(access: LeagueAccess, new: Access, *, is_automatic: bool) -> Round:
    """Makes a competition the league's last round."""
    access.require_instructor()
    league, competition = access.league, new.competition
    with league_locked(league), locked(competition):
        last = league.rounds.aggregate(last=Max("number"))["last"] or 0
        if competition.course_id != league.course_id:
            raise Invalid(_("A league's rounds are all in one course."), "rounds")
        if round_of(competition):
            raise NotAllowed(_("“{title}” is in a league already.", title=competition), "in_league")
        if last and competition.published_at:
            raise Invalid(
                _("“{title}” is published, so it can only be a first round.", title=competition), "rounds"
            )
        if last >= MAX_ROUNDS:
            raise Invalid(_("A league has at most {most} rounds.", most=MAX_ROUNDS), "rounds")
        new.log(_("Made it round {number} of the league “{league}”.", number=last + 1, league=league))
        return league.rounds.create(competition=competition, number=last + 1, is_automatic=is_automatic)


def change_league(access: LeagueAccess, **changes: Any) -> None:
    """Changes any of `LEAGUE_SETTINGS`. The standing follows at once, and released grades don't."""
    access.require_instructor()
    with league_locked(access.league):
        if changes.get("missed_round", MissedRound.FIXED) != MissedRound.FIXED:
            changes.setdefault("missed_value", None)
        is_rescaled = changes.get("rank_by", access.league.rank_by) != access.league.rank_by
        if is_rescaled and access.league.missed_value is not None and "missed_value" not in changes:
            raise Invalid(_("Give the fixed result anew, on the new scale."), "missed_value")
        access.log(_("Edited the league “{league}”.", league=access.league))
        apply_changes(access, access.league, changes)
        _settle(access)
        mark_league_changed(access.league)


def delete_league(access: LeagueAccess) -> None:
    """Deletes it with its grades and later drafts. Its other rounds go on as competitions."""
    access.require_instructor()
    with league_locked(access.league):
        for one in access.rounds[1:]:
            if not one.competition.published_at:
                delete_draft(access.to_round(one))
        access.log(_("Deleted the league “{league}”.", league=access.league))
        access.league.delete()


def set_automatic(access: LeagueAccess, number: int, is_automatic: bool) -> None:
    """Says whether a draft round is published as soon as the earlier ones are over."""
    access.require_instructor()
    found = next((one for one in access.rounds if one.number == number), None)
    round_ = or_not_found(found, _("The league has no such round."))
    with locked(round_.competition):
        if round_.competition.published_at or round_ is access.rounds[0]:
            raise Invalid(_("Only a draft that follows another round can wait for it."), "automatic")
        round_.is_automatic, round_.hold = is_automatic, ""
        round_.save(update_fields=["is_automatic", "hold"])
        access.to_round(round_).log(
            _("Set it to be published after the round before.")
            if is_automatic
            else _("Set it to be published by hand.")
        )


def open_round(access: Access, hand_over: HandOver) -> None:
    """If this competition is a round: refuses it before its turn, or else brings in the teams and baseline.

    Call in the transaction that publishes it.
    """
    if not (round_ := round_of(access.competition)):
        return
    if obstacle := round_obstacle(round_):
        raise obstacle
    if before := earlier_rounds(round_).first():
        carry_teams(before.competition, access.competition, hand_over)
    Round.objects.filter(pk=round_.pk).update(is_automatic=False, hold="")
    _fit_baseline(round_.league, access)


def want_baselines(access: LeagueAccess, names: Collection[str]) -> None:
    """Has these standard models fitted in every round that they suit: now, or when it is published."""
    for one in access.rounds:
        competition = one.competition
        if competition.published_at:
            missing = {model.name for model in suitable_baselines(competition)} - set(fits_of(competition))
            if wanted := missing.intersection(names):
                fit_baselines(access.to_round(one), wanted)
        else:
            for name in names:
                BaselineChoice.objects.update_or_create(
                    competition=competition,
                    name=name,
                    defaults={"wanted": True},
                    create_defaults={"seconds": DEFAULT_SECONDS},
                )


def _settle(access: LeagueAccess) -> None:
    """Refuses settings that contradict each other or the rounds, and fits the baseline that they name."""
    league = access.league
    if (league.missed_round == MissedRound.FIXED) != (league.missed_value is not None):
        raise Invalid(
            _("Give this number if a missed round counts as a fixed result, and only then."), "missed_value"
        )
    lowest, highest = {"skill": (-1e100, 1), "rank": (1, 1e100)}.get(league.rank_by, (-1e100, 1e100))
    if league.missed_value is not None and not lowest <= league.missed_value <= highest:
        raise Invalid(_("A skill is at most 1, and a rank at least 1."), "missed_value")
    first = access.rounds[0].competition
    ready = [one.competition.scoring for one in access.rounds if one.competition.scoring.dataset.is_ready]
    if league.rank_by == RankBy.SCORE and any(scoring.metric != ready[0].metric for scoring in ready):
        raise Invalid(_("The rounds have different metrics, so their scores have no mean."), "rank_by")
    if (
        league.baseline
        and ready_dataset(first)
        and get_baseline(league.baseline) not in suitable_baselines(first)
    ):
        raise Invalid(_("This baseline doesn't suit the league's task. Choose another."), "baseline")
    for one in access.rounds:
        if one.competition.published_at:
            _fit_baseline(league, access.to_round(one))


def _fit_baseline(league: League, access: Access) -> None:
    """Starts the fit that the standing needs, unless the round has it."""
    fitted = set(fits_of(access.competition))
    name = baseline_name(league, fitted)
    is_suited = any(baseline.name == name for baseline in suitable_baselines(access.competition))
    if (league.baseline or league.uses_baseline) and is_suited and name not in fitted:
        fit_baselines(access, [name])
