from typing import Annotated

from django.http import FileResponse
from ninja import Field, File, Form, Header, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, Input, Items, Reason
from competition.baselines.actions import show_baseline
from competition.core.uploads import take_upload, takes_uploads
from competition.corrections import lost_files
from competition.grading import baseline_changes
from competition.hosting.access import Access
from competition.leaderboards.exports import submissions_archive
from competition.leaderboards.history import SubmissionView, view_of, views_of
from competition.submissions import actions, intake, queries

router = Router(tags=["Submissions"])


class DetailsIn(Schema):
    description: str = ""
    model_family: str = ""
    parameters: int | None = None
    cv_score: float | None = Field(None, allow_inf_nan=False)
    on_board: bool = Field(False, description="For staff: show this baseline on the boards")


class Invalidation(Reason):
    confirmed: bool = Field(False, description="Go ahead despite what a 409 warned of")


class FileCheck(Schema):
    rows: int
    notes: list[str]


class Finals(Input):
    submissions: list[int] = Field(max_length=1000)


class OnBoard(Input):
    on_board: bool


def _own(access: Access) -> dict[str, list[SubmissionView]]:
    return {"items": views_of(access, queries.own_submissions(access))}


def _current(access: Access, submission_id: int) -> SubmissionView:
    return view_of(access, queries.submission_in(access, submission_id))


@router.post("/competitions/{slug:slug}/submissions", response={202: SubmissionView})
@takes_uploads(is_submission=True)
def submit(
    request: Request,
    access: Access,
    file: File[UploadedFile],
    details: Form[DetailsIn],
    key: Annotated[str, Header(alias="Idempotency-Key")] = "",
) -> SubmissionView:
    """Send the same `Idempotency-Key` with a retry, and it can't spend quota twice."""
    submission = intake.submit(
        access, take_upload(request, file), intake.SubmissionDetails(**details.model_dump()), key
    )
    return view_of(access, submission)


@router.post("/competitions/{slug:slug}/check", response=FileCheck)
@takes_uploads()
def check_file(request: Request, access: Access, file: File[UploadedFile]) -> FileCheck:
    """Would this file be taken? Nothing is kept or scored, and no quota is spent."""
    predictions = intake.check_file(access, take_upload(request, file))
    return FileCheck(rows=len(predictions.values), notes=list(predictions.notes))


@router.get("/competitions/{slug:slug}/submissions", response=Items[SubmissionView])
def list_submissions(request: Request, access: Access) -> object:
    """Your team's submissions, newest first. For staff, the baselines."""
    return _own(access)


@router.get("/competitions/{slug:slug}/all-submissions", response=Items[SubmissionView])
def list_all_submissions(request: Request, access: Access, limit: int = 1000, offset: int = 0) -> object:
    """For staff: everyone's, newest first, at most 1,000 at a time."""
    access.require_staff()
    start = min(max(offset, 0), 10**9)
    submissions = queries.visible_submissions(access)
    return {"items": views_of(access, submissions[start:][: min(max(limit, 0), 1000)])}


@router.get("/competitions/{slug:slug}/submissions.zip", openapi_extra=FILE_ANSWER)
def download_all_submissions(request: Request, access: Access) -> FileResponse:
    return submissions_archive(access).response()


@router.put("/competitions/{slug:slug}/finals", response=Items[SubmissionView])
def choose_finals(request: Request, access: Access, body: Finals) -> object:
    """Replace your team's final picks. Empty slots are filled by best public score, but never with a
    file whose late penalty the team could avoid. Where `latest_counts`, no picks mean the latest on-time
    upload, and empty slots stay empty."""
    actions.choose_finals(access, body.submissions)
    return _own(access)


@router.get("/submissions/{int:submission_id}", response=SubmissionView)
def get_submission(request: Request, submission_id: int) -> SubmissionView:
    return view_of(*queries.find_submission(request.auth, submission_id))


@router.patch("/submissions/{int:submission_id}", response=SubmissionView)
def show_on_board(request: Request, submission_id: int, body: OnBoard) -> SubmissionView:
    """For staff: show or hide a baseline."""
    access, _ = queries.find_submission(request.auth, submission_id)
    show_baseline(access, submission_id, body.on_board)
    return _current(access, submission_id)


@router.get("/submissions/{int:submission_id}/file", openapi_extra=FILE_ANSWER)
def download_submission(request: Request, submission_id: int) -> FileResponse:
    """The file as it was uploaded."""
    _, submission = queries.find_submission(request.auth, submission_id)
    return queries.original_file(submission).response()


@router.post("/submissions/{int:submission_id}/invalidate", response=SubmissionView)
def invalidate(request: Request, submission_id: int, body: Invalidation) -> SubmissionView:
    """A baseline that grades depend on gets 409 `needs_confirming`, unless it is `confirmed`."""
    access, _ = queries.find_submission(request.auth, submission_id)
    baseline_changes.invalidate(access, submission_id, body.reason, confirmed=body.confirmed)
    return _current(access, submission_id)


@router.post("/submissions/{int:submission_id}/reinstate", response=SubmissionView)
def reinstate(request: Request, submission_id: int) -> SubmissionView:
    access, _ = queries.find_submission(request.auth, submission_id)
    baseline_changes.reinstate(access, submission_id)
    return _current(access, submission_id)


@router.post("/submissions/{int:submission_id}/restore-file", response=SubmissionView)
@takes_uploads()
def restore_file(
    request: Request, submission_id: int, file: File[UploadedFile | None] = None
) -> SubmissionView:
    """For staff: put back a damaged file, with the very bytes that were uploaded, and redo what went without
    it. Send no file if the store has been mended otherwise."""
    access, _ = queries.find_submission(request.auth, submission_id)
    lost_files.restore_file(access, submission_id, take_upload(request, file).content if file else None)
    return _current(access, submission_id)


@router.post("/submissions/{int:submission_id}/retry", response=SubmissionView)
def retry(request: Request, submission_id: int) -> SubmissionView:
    """For staff: score again a submission that failed through a fault of Podium's."""
    access, _ = queries.find_submission(request.auth, submission_id)
    actions.retry_failed(access, submission_id)
    return _current(access, submission_id)
