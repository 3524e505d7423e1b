"""Correcting how a published competition is scored.

Results under the new version are written beside those in force, which no board reads until one
transaction makes the new version current. That transaction first scores whatever came in meanwhile.
"""

import time
from dataclasses import replace
from typing import Any

from django.utils import timezone

from competition.baselines.actions import follow_correction
from competition.core.jobs import JobLane, is_running, job_handler, start_job
from competition.core.leases import due
from competition.core.models import Job, Status
from competition.core.refusals import Invalid, NotAllowed, NotFound, NotReady, validate
from competition.core.storage import store
from competition.corrections.models import Correction
from competition.corrections.proposals import CorrectionProposal, propose
from competition.hosting.access import Access, automatic_access
from competition.hosting.actions import hold_overdue_reveal
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition, Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.tasks import start_analyses
from competition.submissions.models import Submission
from competition.submissions.rescoring import RescoringBacklog, backlog
from scoring.language import _
from scoring.task import SAMPLE_FILE

RESCORING_SECONDS = 2 * 3600
_MAX_PAUSE_SECONDS = 2.0


def open_correction(competition: Competition) -> Correction | None:
    unswitched = Correction.objects.filter(competition=competition, switched_at=None)
    return unswitched.select_related("scoring__dataset", "job").first()


def start_correction(
    access: Access,
    changes: dict[str, Any],
    solution: bytes | None = None,
    note: str = "",
    automatic: bool = False,
    confirmed: bool = False,
) -> None:
    """Proposes and stages a correction. `changes` has any of `proposals.CORRECTABLE`."""
    access.require_instructor()
    competition = access.competition
    if competition.published_at is None:
        raise NotAllowed(_("This is still a draft. Change its data and metric directly."), "draft")
    proposal = propose(competition.scoring, competition.scoring, changes, solution)
    if not proposal.summary:
        raise Invalid(
            _("This would change nothing: the solution and the choices are those in force."), "same"
        )
    with locked(competition):
        correction = stage(access, proposal, note, automatic, confirmed)
    advance(access, correction)


def stage(
    access: Access, proposal: CorrectionProposal, note: str, automatic: bool, confirmed: bool = False
) -> Correction:
    """Saves a proposal. Call with the competition locked, and then `advance` with the lock released."""
    competition = access.competition
    if open_correction(competition) or proposal.replaces != competition.current_scoring_id:
        raise NotReady(_("Another correction is in hand. Switch to it or discard it first."), "correcting")
    _require_scores_if_revealed(access, proposal.scoring)
    # Without `automatic`, files can still come in before the switch.
    if proposal.warning and not confirmed and (not automatic or competition.submissions.entries().exists()):
        raise NotReady(proposal.warning, "needs_confirming")
    proposal.scoring.save()
    correction = Correction(
        competition=competition,
        scoring=proposal.scoring,
        author=access.viewer,
        summary=proposal.summary,
        note=note.strip(),
        sample=store(proposal.sample) if proposal.sample else "",
        sample_size=len(proposal.sample or b""),
        automatic=automatic,
        brings_outcomes=proposal.brings_outcomes,
    )
    validate(correction)
    correction.save()
    if correction.brings_outcomes:
        known, rows = proposal.scoring.known_rows, proposal.scoring.dataset.test_rows
        access.log(_("Supplied outcomes. Rows that have one: {known:,} of {rows:,}.", known=known, rows=rows))
        _note_outcomes(competition, proposal.scoring)
    else:
        access.log(_("Began a correction: {summary}", summary=correction.summary))
    return correction


def _require_scores_if_revealed(access: Access, scoring: Scoring) -> None:
    if access.is_revealed and scoring.outcomes_problem:
        message = _("This would leave the revealed leaderboard with no scores.")
        raise Invalid(f"{message} {scoring.outcomes_problem}", "no_scores")


def _note_outcomes(competition: Competition, scoring: Scoring) -> None:
    """Records when the first private outcome came, which ends late uploads and extensions."""
    if scoring.known_rows and not competition.outcomes_known_at and len(solution_of(scoring).private.rows):
        competition.outcomes_known_at = timezone.now()
        competition.save(update_fields=["outcomes_known_at"])
        mark_changed(competition)


def switch(access: Access, correction_id: int) -> None:
    """Puts a correction in force: at once, or by itself as soon as everything is rescored."""
    access.require_instructor()
    with locked(access.competition):
        correction = _still_open(access, correction_id)
        _require_scores_if_revealed(access, correction.scoring)
        correction.automatic, correction.author = True, access.viewer
        correction.save(update_fields=["automatic", "author"])
    advance(access, correction)


def retry(access: Access, correction_id: int) -> None:
    access.require_instructor()
    with locked(access.competition):
        if not is_running((correction := _still_open(access, correction_id)).job):
            _start_job(correction)


def discard(access: Access, correction_id: int) -> None:
    access.require_instructor()
    with locked(access.competition):
        correction = _still_open(access, correction_id)
        access.log(_("Discarded a correction: {summary}", summary=correction.summary))
        correction.scoring.delete()
        hold_overdue_reveal(access, _("A correction was discarded after the reveal time."))


def advance(access: Access, correction: Correction) -> None:
    """Does a little work here and now, and leaves more to a job."""
    competition = access.competition
    while (waiting := backlog(competition, correction.scoring)).is_small:
        if not _rescore_backlog(correction, waiting) or _conclude(access, correction):
            return
    with locked(competition):
        current = open_correction(competition)
        if current and current == correction and not is_running(current.job):
            _start_job(current)


@job_handler("rescore", JobLane.PREPARATION)
def rescore(job: Job, correction_id: int) -> None:
    found = Correction.objects.filter(pk=correction_id, switched_at=None)
    if not (correction := found.select_related("scoring__dataset", "competition__course").first()):
        return
    access = automatic_access(correction.competition)
    while _rescore_backlog(correction, backlog(access.competition, correction.scoring), job):
        if _conclude(access, correction):
            return


def resume_switches() -> None:
    """Finishes a switch whose request died, or that was ordered just as its job was ending."""
    ordered = Correction.objects.filter(switched_at=None, automatic=True)
    for correction in ordered.exclude(job__status__in=[Status.PENDING, Status.FAILED]):
        with locked(correction.competition):
            if (current := open_correction(correction.competition)) and not is_running(current.job):
                _start_job(current)


def _rescore_backlog(correction: Correction, waiting: RescoringBacklog, job: Job | None = None) -> bool:
    """Rescores the backlog, and returns whether the correction is still open."""
    done = 0
    for changes in waiting.batches():
        with locked(waiting.competition):
            if not Correction.objects.filter(pk=correction.pk, switched_at=None).exists():
                return False
            waiting.save(changes)
            done += len(changes.public)
            if job:
                count = _("{done:,} of {total:,} submissions", done=done, total=waiting.size)
                job.report(min(done / waiting.size, 0.99), count)
        if job:
            _let_uploads_go_first()
    return True


def _let_uploads_go_first() -> None:
    until = time.monotonic() + _MAX_PAUSE_SECONDS
    while due(Submission).exists() and time.monotonic() < until:
        time.sleep(0.05)


def _conclude(access: Access, correction: Correction) -> bool:
    """Switches if that was ordered. False if too much has come in meanwhile to do under the lock."""
    competition = access.competition
    with locked(competition):
        current = open_correction(competition)
        if current is None or current != correction or not current.automatic:
            return True
        waiting = backlog(competition, current.scoring)
        if not waiting.is_small:
            return False
        for changes in waiting.batches():
            changes.save()
        _put_in_force(replace(access, viewer=current.author), current)
    if access.is_revealed:
        start_analyses(access)
    return True


def _put_in_force(access: Access, correction: Correction) -> None:
    competition, scoring = access.competition, correction.scoring
    dataset, task = scoring.dataset, scoring.task
    if task != dataset.task:
        # The stored arrays were made for the other positive class, so the files are read again from now on.
        competition.submissions.update(read_as="")
        turned = [
            new.positive for old, new in zip(dataset.task.targets, task.targets, strict=True) if old != new
        ]
        positive = next(filter(None, turned), dataset.recipe["positive"]) if task.targets else task.positive
        dataset.task_json, dataset.recipe["positive"] = task.to_json(), positive
    if correction.sample:
        dataset.files[SAMPLE_FILE] |= {"key": correction.sample, "size": correction.sample_size}
    dataset.save(update_fields=["task_json", "recipe", "files"])
    competition.current_scoring = scoring
    competition.save(update_fields=["current_scoring"])
    mark_changed(competition)
    _note_outcomes(competition, scoring)
    competition.teams.update(revision=competition.revision)
    correction.switched_at = timezone.now()
    correction.save(update_fields=["switched_at"])
    if not correction.brings_outcomes:
        access.log(_("Switched to a correction: {summary}", summary=correction.summary))
    follow_correction(access)


def _still_open(access: Access, correction_id: int) -> Correction:
    correction = open_correction(access.competition)
    if correction is None or correction.pk != correction_id:
        raise NotFound(_("This correction is no longer in hand: it was switched to or discarded."))
    return correction


def _start_job(correction: Correction) -> None:
    correction.job = start_job(
        rescore,
        time_limit=RESCORING_SECONDS,
        priority=Job.Priority.SOMEONE_IS_WAITING,
        correction_id=correction.pk,
    )
    correction.save(update_fields=["job"])
