"""Marking a hand-in. All of it is for staff."""

from django.http import FileResponse
from ninja import Field, File, Form, UploadedFile

from competition.api.auth import Request, Router
from competition.api.hand_ins import HAND_IN
from competition.api.schemas import FILE_ANSWER, AsObject, Input, Items, Output
from competition.core.refusals import Invalid
from competition.core.uploads import take_upload, takes_uploads
from competition.handins.rubrics import Scored
from competition.leagues.subjects import SubjectAccess
from competition.marking import actions, archive, context, importing, sheets
from competition.marking.queue import Queue, State, Work
from scoring.language import _

router = Router(tags=["Marking"])

WORK = HAND_IN + "/marks/{code}"


class WorkOut(Output):
    code: str = Field(description="Names the team or person, for this hand-in")
    name: str
    user_ids: list[int] = Field(description="Empty if it is marked without names")
    marker_id: int | None
    state: State
    days_late: int
    versions: list[int] = Field(description="The versions that count")
    share: float | None
    points: list[AsObject[Scored]]
    comment: str


class WorkFileOut(Output):
    id: int
    filename: str
    role: str
    counts: bool


class WorkDetail(WorkOut):
    files: list[WorkFileOut]
    scores: list[AsObject[context.PickScore]]


class WorkMarkIn(Input):
    share: float | None = Field(None, description="From 0 to 1. Give this or `points`")
    points: dict[str, float] | None = Field(None, description="For each criterion of the rubric, by title")
    comment: str = ""
    versions: list[int] | None = Field(None, description="Those that you read: 409 if others count by now")


class MarkersIn(Input):
    users: list[int]


class MarkerIn(Input):
    user: int | None


class MarkSheetOut(Output):
    changes: list[AsObject[importing.MarkChange]]
    unchanged: int
    notes: list[str]


def _out(work: Work) -> dict[str, object]:
    party, mark = work.party, work.party.mark
    return vars(work) | {
        "user_ids": [] if party.hand_in.anonymous else party.user_ids,
        "state": work.state,
        "days_late": party.days_late,
        "versions": party.file_ids,
        "share": mark and mark.share,
        "points": mark.points if mark else [],
        "comment": mark.comment if mark else "",
    }


@router.get(f"{HAND_IN}/marks", response=Items[WorkOut])
def list_marks(request: Request, access: SubjectAccess, hand_in_id: int, marker: int | None = None) -> object:
    return {"items": [_out(work) for work in Queue(access, hand_in_id).chosen(marker)]}


@router.get(f"{HAND_IN}/marks.csv", openapi_extra=FILE_ANSWER)
def download_sheet(
    request: Request, access: SubjectAccess, hand_in_id: int, marker: int | None = None
) -> FileResponse:
    queue = Queue(access, hand_in_id)
    return sheets.template(queue, queue.chosen(marker)).response()


@router.post(f"{HAND_IN}/marks", response=MarkSheetOut)
@takes_uploads()
def upload_sheet(
    request: Request,
    access: SubjectAccess,
    hand_in_id: int,
    file: File[UploadedFile],
    preview: Form[bool] = False,
) -> object:
    """Saves a sheet's marks, all or none. With `preview` it only says what would change."""
    found = importing.read_sheet(Queue(access, hand_in_id), take_upload(request, file).content)
    if not preview:
        importing.apply_changes(access, hand_in_id, found.changes)
    return found._asdict()


@router.get(f"{HAND_IN}/files.zip", openapi_extra=FILE_ANSWER)
def download_files(
    request: Request, access: SubjectAccess, hand_in_id: int, marker: int | None = None
) -> FileResponse:
    queue = Queue(access, hand_in_id)
    return archive.archive(queue, queue.chosen(marker)).response()


@router.put(f"{HAND_IN}/markers", response={204: None})
def divide(request: Request, access: SubjectAccess, hand_in_id: int, body: MarkersIn) -> None:
    """Divides what is left to mark equally among these members of staff. An empty list undoes it."""
    actions.divide(access, hand_in_id, body.users)


@router.get(WORK, response=WorkDetail)
def get_mark(request: Request, access: SubjectAccess, hand_in_id: int, code: str) -> object:
    work = (queue := Queue(access, hand_in_id)).get(code)
    files = [one._asdict() | {"id": one.version.id} for one in context.files_of(work)]
    return _out(work) | {"files": files, "scores": context.scores_of(queue, work)}


@router.put(WORK, response={204: None})
def give_mark(request: Request, access: SubjectAccess, hand_in_id: int, code: str, body: WorkMarkIn) -> None:
    work = Queue(access, hand_in_id).get(code)
    given = body.points if body.share is None else body.share
    if given is None or None not in (body.share, body.points):
        raise Invalid(_("Give either a share or points."), "share")
    actions.mark_work(access, hand_in_id, work, given, body.comment, body.versions)


@router.delete(WORK, response={204: None})
def remove_mark(request: Request, access: SubjectAccess, hand_in_id: int, code: str) -> None:
    actions.unmark_work(access, hand_in_id, Queue(access, hand_in_id).get(code))


@router.put(f"{WORK}/marker", response={204: None})
def set_marker(request: Request, access: SubjectAccess, hand_in_id: int, code: str, body: MarkerIn) -> None:
    actions.set_marker(access, hand_in_id, code, body.user)


@router.get(f"{WORK}/files/{{int:version_id}}", openapi_extra=FILE_ANSWER)
def download_file(
    request: Request, access: SubjectAccess, hand_in_id: int, code: str, version_id: int
) -> FileResponse:
    return context.download_of(Queue(access, hand_in_id).get(code), version_id).response()
