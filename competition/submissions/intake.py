"""Taking an upload. It is acknowledged only once it is checked, stored durably and has its row.

Refused uploads and file checks cost no quota, so they have limits of their own: one student's script must
not keep everyone else's uploads waiting.
"""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from competition.core.celery import wake_after_commit
from competition.core.models import Status
from competition.core.prepared import prepared
from competition.core.refusals import Invalid, NotAllowed, NotReady, validate
from competition.core.storage import key_of, storing
from competition.core.throttling import RateLimit
from competition.core.uploads import Upload
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.hosting.queries import ready_dataset, require_scorable
from competition.hosting.stored import with_dataset
from competition.hosting.timeline import Phase, last_moment
from competition.submissions.models import Purpose, Submission
from competition.submissions.predictions import read_upload, start_storing_values, values_for
from competition.submissions.quota import counted_submissions, require_quota
from competition.submissions.results import ResultPair, evaluate, save_results
from competition.teams.actions import ensure_team, mark_teams_changed
from competition.teams.models import Team
from competition.teams.queries import own_team, phase_for, team_size
from scoring.arrays import Floats
from scoring.faults import Refusal
from scoring.language import _
from scoring.predictions import Predictions
from scoring.repeats import are_same_predictions
from scoring.shapes import Pooling

FILES = RateLimit(_("file checks and refused files"), 100, timedelta(minutes=1))
SECONDS = RateLimit(_("large files checked or refused"), 20, timedelta(minutes=1))


@contextmanager
def reading_allowance(access: Access, *, only_if_refused: bool) -> Iterator[None]:
    who = access.user.pk
    FILES.check(who)
    SECONDS.check(who)
    started, counts = time.monotonic(), not only_if_refused
    try:
        yield
    except Refusal:
        counts = True
        raise
    finally:
        if counts:
            FILES.count(who)
            SECONDS.count(who, time.monotonic() - started)


def refuse_former_predictions(competition: Competition, team: Team | None, values: Floats) -> None:
    """Refuses predictions that a team which one of the members left had sent by then. Practice is free.

    One set of predictions stands for one team: whoever leaves can't take the team's files to another. A team
    that had them before the newcomer, as from the same standard model, may send its own work again.
    """
    if team is None or team.regrouped_at is None or competition.revealed_at:
        return
    former = Submission.objects.filter(pk__in=team.charges.values("submission")).exclude(team=team)

    def is_among(submissions: Iterable[Submission]) -> bool:
        files = {one.predictions: one for one in submissions}
        return any(_holds(one, competition, values) for one in files.values())

    if is_among(former) and not is_among(team.submissions.entries().valid()):
        raise Invalid(
            _(
                "These predictions, give or take rounding, already count for a team that you or a teammate "
                "left, and can't count for a second one. Send your new team's own work."
            ),
            "former_team",
        )


def _holds(submission: Submission, competition: Competition, values: Floats) -> bool:
    # A file that is damaged, or that the metric no longer takes, must not hold up someone else's upload.
    with suppress(Refusal):
        scoring = competition.scoring
        only_order_counts = scoring.shape.pooling is Pooling.RANK
        return are_same_predictions(
            values_for(submission, scoring), values, only_order_counts=only_order_counts
        )
    return False


@dataclass(frozen=True)
class SubmissionDetails:
    """What the sender says about a file."""

    description: str = ""
    model_family: str = ""
    parameters: int | None = None
    cv_score: float | None = None
    on_board: bool = False


def check_file(access: Access, upload: Upload) -> Predictions:
    """All of intake's checks on the file, with nothing kept and no quota spent."""
    access.require_data()
    ready_dataset(access.competition)
    with reading_allowance(access, only_if_refused=False):
        predictions = read_upload(upload.content, access.competition.scoring)
        refuse_former_predictions(access.competition, own_team(access), predictions.values)
    return predictions


def submit(access: Access, upload: Upload, details: SubmissionDetails, key: str = "") -> Submission:
    """Takes an upload. The same file under the same key is the same submission, even after the deadline."""
    competition, team = access.competition, own_team(access)
    try:
        # A first look, so that an upload that can't be taken isn't read or stored. The lock decides.
        _admit(access, team, upload.received_at)
    except Refusal:
        if retried := _sent_under(_idempotency_key(access, key_of(upload.content), key)):
            return retried[0]
        raise
    read_under = competition.current_scoring_id
    submission = _stored_submission(access, team, upload, details)
    submission.idempotency_key = _idempotency_key(access, submission.original, key)
    # With nothing to score it needs no worker, and its sender learns at once whether it counts.
    accepted = [evaluate(submission, competition.scoring)] if competition.scoring.awaits_outcomes else []
    with locked(competition):
        if key and (retried := _sent_under(submission.idempotency_key)):
            return retried[0]
        if submission.dataset_id != competition.scoring.dataset_id:
            raise NotReady(_("The data was prepared again during the upload. Fetch the new test file."))
        if competition.current_scoring_id == read_under:
            _record(access, submission, accepted)
            return submission
    # A correction came into force meanwhile, and its metric may ask something else of the file.
    return submit(access, upload, details, key)


def _record(access: Access, submission: Submission, results: list[ResultPair]) -> None:
    competition = access.competition
    team = submission.team = ensure_team(competition, access.user) if access.is_student else None
    submission.purpose, submission.uses_extra = _admit(access, team, submission.received_at)
    if team:
        submission.sent_alone = team_size(competition, team) == 1
        submission.notes += _repeat_notes(submission, team)
    if team and team.regrouped_at and submission.purpose == Purpose.ENTRY:
        seen = counted_submissions([team], Purpose.ENTRY)
        submission.sent_alone &= not seen.exclude(author=access.user).exists()
        if team.regrouped_at >= submission.received_at:  # perhaps after its predictions were compared
            refuse_former_predictions(competition, team, values_for(submission, competition.scoring))
    submission.status = Status.DONE if results else Status.PENDING
    submission.save()
    if results:
        save_results(results)
        mark_teams_changed(competition, [submission.team_id])
    else:
        wake_after_commit(Submission)


def _idempotency_key(access: Access, content_key: str, key: str) -> str:
    if not key:
        return secrets.token_hex(32)
    # The content is part of it: a form brought back by the Back button may carry another file.
    return key_of(repr((access.competition.pk, access.user.pk, key, content_key)).encode())


def _admit(access: Access, team: Team | None, received_at: datetime) -> tuple[Purpose, bool]:
    """What the upload is taken as, and whether extra quota pays for it."""
    competition, format_time = access.competition, access.course.format_time
    if access.is_staff:
        require_scorable(access)
        return Purpose.BASELINE, False
    if team and team.disqualified_reason:
        raise NotAllowed(
            _("Your team was disqualified: {reason}", reason=team.disqualified_reason), "disqualified"
        )
    phase = phase_for(competition, team, received_at)
    if not phase.has_opened:
        message = _("The competition is not open yet.")
        if competition.opens_at:
            message += " " + _("It opens on {time}.", time=format_time(competition.opens_at))
        raise NotAllowed(message, "not_open")
    if phase is Phase.CLOSED:
        end = format_time(last_moment(competition, team.extension if team else None))
        ended = (
            _("The late period ended on {end}.", end=end)
            if competition.late_days
            else _("The deadline passed on {end}.", end=end)
        )
        raise NotAllowed(f"{ended} {_('After the reveal you can upload again, for practice.')}", "closed")
    purpose = Purpose.ENTRY if phase.takes_entries else Purpose.PRACTICE
    return purpose, not require_quota(competition, team, received_at, purpose).regular_left


def _stored_submission(
    access: Access, team: Team | None, upload: Upload, details: SubmissionDetails
) -> Submission:
    scoring = with_dataset(access.competition.scoring)
    submission = Submission(
        competition=access.competition,
        dataset=scoring.dataset,
        author=access.user,
        received_at=upload.received_at,
        filename=upload.filename,
        size=len(upload.content),
        read_as=scoring.shape.key,
        **asdict(details) | {"on_board": details.on_board and access.is_staff},
    )
    validate(submission, exclude=["purpose", "original", "predictions", "idempotency_key"])
    with reading_allowance(access, only_if_refused=True), storing(upload.content) as keep_original:
        predictions = read_upload(upload.content, scoring)
        refuse_former_predictions(access.competition, team, predictions.values)
        stored_values = start_storing_values(predictions.values)
        submission.original, submission.predictions = keep_original(), stored_values.result()
    submission.notes = list(predictions.notes)
    return submission


def _repeat_notes(submission: Submission, team: Team) -> list[str]:
    format_time = submission.competition.course.format_time
    return [
        _(
            "These are the same predictions as in your team's earlier file {filename}, sent on {at}.",
            filename=filename,
            at=format_time(at),
        )
        for filename, at in _first_with(team.pk, submission.predictions)
    ]


@prepared
def _first_with(team_id: int, predictions: str) -> QuerySet[Submission, tuple[str, datetime]]:
    same = Submission.objects.filter(team=team_id, predictions=predictions)
    return same.order_by("pk").values_list("filename", "received_at")[:1]


@prepared
def _sent_under(idempotency_key: str) -> QuerySet[Submission]:
    return Submission.objects.filter(idempotency_key=idempotency_key)
