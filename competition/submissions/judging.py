"""From a stored submission to its results."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from competition.core.leases import Claim
from competition.core.models import Status
from competition.core.prepared import prepared
from competition.hosting.locking import locked
from competition.hosting.models import Scoring
from competition.hosting.stored import with_dataset
from competition.submissions.ladder import Ladder, history_of, is_on_ladder
from competition.submissions.models import PublicResult, Submission
from competition.submissions.predictions import LostFile
from competition.submissions.results import save_results
from competition.teams.actions import mark_teams_changed

_WAIT_FOR_TURN = timedelta(seconds=1)


def judge_claimed(claim: Claim[Submission]) -> None:
    """Scores a submission outside any transaction, and saves if the claim and scoring version still hold."""
    (submission,) = _with_scoring(claim.pk)
    competition, scoring = submission.competition, with_dataset(submission.competition.scoring)
    ladder = Ladder(scoring)
    if is_on_ladder(submission, scoring) and _is_behind_another(submission):
        _wait_for_turn(claim)
        return
    if ladder.unheld(submission).public.file_lost:
        raise LostFile  # so that it fails as Podium's fault, and its quota comes back
    if is_on_ladder(submission, scoring):
        ladder.replay(history_of(submission.team_id).including(submission), held_under=scoring)
    with locked(competition):
        if competition.current_scoring_id != scoring.pk:
            claim.hand_back()
        elif claim.finish():
            # A merge may have moved it since it was read.
            (team_id,) = _team_id_of(claim.pk)
            _drop_outdated_results(claim, scoring)
            if is_on_ladder(submission, scoring):
                ladder.replay(history_of(team_id), held_under=scoring).save()
            else:
                save_results([ladder.unheld(submission)])
            mark_teams_changed(competition, [team_id])


@prepared
def _with_scoring(submission_id: int) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id).select_related("competition__current_scoring")


@prepared
def _team_id_of(submission_id: int) -> QuerySet[Submission, int | None]:
    return Submission.objects.filter(pk=submission_id).values_list("team", flat=True)


def _is_behind_another(submission: Submission) -> bool:
    own = Submission.objects.entries().filter(team=submission.team_id)
    return own.filter(status=Status.PENDING, pk__lt=submission.pk).exists()


@transaction.atomic
def _wait_for_turn(claim: Claim[Submission]) -> None:
    """Hands the claim back. It uses no try, and the short lease keeps workers from spinning on it."""
    claim.hand_back()
    waiting = Submission.objects.filter(pk=claim.pk, attempt=claim.attempt, status=Status.PENDING)
    waiting.update(lease_until=timezone.now() + _WAIT_FOR_TURN)


def _drop_outdated_results(claim: Claim[Submission], scoring: Scoring) -> None:
    """Deletes an open correction's result for what is judged again, as its predictions may be new."""
    if claim.attempt > 1:
        PublicResult.objects.filter(submission=claim.pk, scoring__gt=scoring.pk).delete()
