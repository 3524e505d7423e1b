"""Putting back a submission's damaged file, and redoing what went without it."""

from competition.core.refusals import Invalid
from competition.core.storage import key_of, store
from competition.corrections.actions import advance, open_correction
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.leaderboards.analyses import forget_analyses
from competition.submissions.actions import retry_failed
from competition.submissions.ladder import Ladder, history_of, is_on_ladder
from competition.submissions.models import PublicResult
from competition.submissions.predictions import original_of
from competition.submissions.queries import submission_in
from competition.submissions.results import evaluate, save_results
from competition.teams.actions import mark_teams_changed
from scoring.language import _


def restore_file(access: Access, submission_id: int, content: bytes | None) -> None:
    """Puts back the very bytes that were uploaded. Give none if the store has been mended otherwise."""
    access.require_staff()
    competition, submission = access.competition, submission_in(access, submission_id)
    if content is None:
        original_of(submission)
    elif key_of(content) == submission.original:
        store(content)
    else:
        raise Invalid(
            _(
                "This is not the file that was uploaded: {filename}, of {size:,} bytes. It must be the same "
                "to the byte, and not saved again.",
                filename=submission.filename,
                size=submission.size,
            ),
            "file",
        )
    with locked(competition):
        submission, scoring = submission_in(access, submission_id), competition.scoring
        lost = PublicResult.objects.filter(submission=submission, file_lost=True)
        lacks_score = lost.filter(scoring=scoring).exists()
        lost.delete()
        if lacks_score and is_on_ladder(submission, scoring):
            Ladder(scoring).replay(history_of(submission.team_id)).save()
        elif lacks_score:
            save_results([evaluate(submission, scoring)])
        forget_analyses(scoring)
        mark_changed(competition)
        mark_teams_changed(competition, [submission.team_id])
        access.log(_("Put back the file of submission {number}.", number=submission_id))
    retry_failed(access, submission_id)
    if correction := open_correction(competition):
        advance(access, correction)
