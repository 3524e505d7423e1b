"""What can happen to a submission after intake."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from competition.core.celery import wake_after_commit
from competition.core.leases import start_again
from competition.core.models import Status
from competition.core.refusals import Invalid, NotAllowed, NotFound, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.timeline import Phase, deadline_with
from competition.submissions.ladder import Ladder, history_of, is_on_ladder
from competition.submissions.models import PublicResult, Submission
from competition.submissions.queries import own_submissions, submission_in
from competition.teams.actions import mark_teams_changed
from competition.teams.queries import own_team, phase_for
from scoring.language import _, ngettext


def choose_finals(access: Access, submission_ids: Collection[int]) -> None:
    if not access.is_student:
        raise NotAllowed(_("Staff uploads are never ranked, so staff have no final picks."))
    competition, chosen, asked_at = access.competition, set(submission_ids), timezone.now()
    with locked(competition):
        team = own_team(access)
        phase = phase_for(competition, team, asked_at)
        if access.is_revealed or not phase.takes_entries:
            raise NotAllowed(_("Final picks can be changed only until your deadline."), "closed")
        if len(chosen) > competition.final_picks:
            raise Invalid(
                ngettext(
                    "Choose at most {count} final pick.",
                    "Choose at most {count} final picks.",
                    competition.final_picks,
                ),
                "too_many_picks",
            )
        own = own_submissions(access)
        if not chosen <= set(own.values_list("pk", flat=True)):
            raise NotFound(_("Your team has no such submission in this competition."))
        if own.entries().valid().filter(pk__in=chosen).count() < len(chosen):
            raise Invalid(_("A failed or invalidated submission can't be a final pick."), "invalid_pick")
        if PublicResult.objects.filter(scoring=competition.scoring, submission__in=chosen, is_scorable=False):
            raise Invalid(_("A file that the metric can't take can't be a final pick."), "invalid_pick")
        if phase is Phase.LATE and competition.scoring.outcomes_come_later:
            _require_no_hindsight(own, chosen, deadline_with(competition, team.extension if team else None))
        own.filter(is_picked=True).update(is_picked=False)
        own.filter(pk__in=chosen).update(is_picked=True)
        mark_teams_changed(competition, [team.pk if team else None])


def _require_no_hindsight(own: QuerySet[Submission], chosen: set[int], deadline: datetime) -> None:
    """The outcomes may be out by now, and choosing among on-time forecasts would carry no penalty."""
    was_picked = own.filter(is_picked=True).exists()
    newly_picked = own.filter(pk__in=chosen, is_picked=False)
    if newly_picked.filter(received_at__lte=deadline).exists() or (was_picked and not chosen):
        message = _(
            "Your deadline has passed, so only a late file can take the place of the one that counts."
        )
        raise NotAllowed(message, "closed")


def invalidate(access: Access, submission_id: int, reason: str) -> None:
    access.require_staff()
    if not reason.strip():
        raise Invalid(_("Give a reason. The team will see it."), "reason")
    logged = _("Invalidated submission {number}: {reason}", number=submission_id, reason=reason)
    _update(access, submission_id, logged, invalidated_reason=reason)


def reinstate(access: Access, submission_id: int) -> None:
    logged = _("Reinstated submission {number}.", number=submission_id)
    _update(access, submission_id, logged, invalidated_reason="")


def show_on_board(access: Access, submission_id: int, shown: bool) -> None:
    access.require_staff()
    if submission_in(access, submission_id).team_id:
        raise Invalid(_("Only a baseline can be shown or hidden. Invalidate a team's submission instead."))
    logged = (
        _("Showed baseline {number}.", number=submission_id)
        if shown
        else _("Hid baseline {number}.", number=submission_id)
    )
    _update(access, submission_id, logged, on_board=shown)


def retry_failed(access: Access, submission_id: int | None = None) -> int:
    """Score again what failed through a fault of ours: one submission, or all."""
    access.require_staff()
    with locked(access.competition):
        failed = access.competition.submissions.filter(status=Status.FAILED)
        if retried := start_again(failed.filter(pk=submission_id) if submission_id else failed):
            access.log(
                _("Retried submission {number}.", number=submission_id)
                if submission_id
                else _("Retried all failed submissions.")
            )
            wake_after_commit(Submission)
    return retried


def _update(access: Access, submission_id: int, log_text: str, **fields: object) -> None:
    access.require_staff()
    ladder = _rehearsed(access, submission_in(access, submission_id), fields)
    with locked(access.competition):
        submission, scoring = submission_in(access, submission_id), access.competition.scoring
        for name, value in fields.items():
            setattr(submission, name, value)
        validate(submission)
        submission.save(update_fields=list(fields))
        if is_on_ladder(submission, scoring):
            ladder = ladder if ladder.scoring == scoring else Ladder(scoring)
            ladder.replay(history_of(submission.team_id)).save()
        mark_teams_changed(access.competition, [submission.team_id])
        access.log(log_text)


def _rehearsed(access: Access, submission: Submission, fields: dict[str, object]) -> Ladder:
    """A Ladder that has done the arithmetic for this change, so that the lock is held only briefly."""
    ladder = Ladder(access.competition.scoring)
    if is_on_ladder(submission, ladder.scoring) and submission.status == Status.DONE:
        vars(submission).update(fields)
        ladder.replay(history_of(submission.team_id).including(submission))
    return ladder
