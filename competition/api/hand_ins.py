"""Hand-ins, of a competition or a league."""

from datetime import datetime
from typing import Annotated

from django.http import FileResponse
from ninja import Field, File, Form, Header, Schema, UploadedFile
from pydantic import AwareDatetime

from competition.api.auth import SUBJECT, Request, Router
from competition.api.schemas import FILE_ANSWER, Input, Items, Output, with_settings
from competition.core.uploads import take_upload, takes_uploads
from competition.handins import actions, intake, queries
from competition.handins.models import HAND_IN_SETTINGS, HandIn
from competition.handins.parties import parties
from competition.handins.progress import Progress, VersionView, progress_of, view_of_version
from competition.leagues.subjects import SubjectAccess, subject_of
from scoring.settings import values_of

router = Router(tags=["Hand-ins"])

HAND_IN = SUBJECT + "/hand-ins/{int:hand_in_id}"


@with_settings(HAND_IN_SETTINGS)
class HandInChanges(Input):
    pass


class HandInIn(HandInChanges):
    title: str


@with_settings(HAND_IN_SETTINGS)
class HandInOut(Schema):
    id: int
    own: Progress | None = Field(description="Where you stand with it. Null for staff")


class PartyOut(Output):
    user_ids: list[int] = Field(description="The students who share it. Any of them names it in a route")
    team_id: int | None
    extension: datetime | None
    progress: Progress


class ExtensionIn(Input):
    extension: AwareDatetime | None


def _out(access: SubjectAccess, hand_in: HandIn) -> dict[str, object]:
    own = progress_of(queries.own_party(access, hand_in)) if access.is_student else None
    return values_of(hand_in, HAND_IN_SETTINGS) | {"id": hand_in.pk, "own": own}


@router.get(f"{SUBJECT}/hand-ins", response=Items[HandInOut])
def list_hand_ins(request: Request, access: SubjectAccess) -> object:
    return {"items": [_out(access, one) for one in queries.hand_ins_of(subject_of(access))]}


@router.post(f"{SUBJECT}/hand-ins", response={201: HandInOut})
def add_hand_in(request: Request, access: SubjectAccess, body: HandInIn) -> object:
    """By default it is by team, and takes any kind of file and nothing late."""
    return _out(access, actions.add_hand_in(access, body.model_dump(exclude_unset=True)))


@router.get(HAND_IN, response=HandInOut)
def get_hand_in(request: Request, access: SubjectAccess, hand_in_id: int) -> object:
    return _out(access, queries.hand_in_in(access, hand_in_id))


@router.patch(HAND_IN, response=HandInOut)
def change_hand_in(request: Request, access: SubjectAccess, hand_in_id: int, body: HandInChanges) -> object:
    return _out(access, actions.change_hand_in(access, hand_in_id, body.model_dump(exclude_unset=True)))


@router.delete(HAND_IN, response={204: None})
def delete_hand_in(request: Request, access: SubjectAccess, hand_in_id: int) -> None:
    """Only one that has no files or marks, and that the grading scheme doesn't read."""
    actions.delete_hand_in(access, hand_in_id)


@router.post(f"{HAND_IN}/file", response={201: VersionView})
@takes_uploads(is_submission=True)
def hand_in_file(
    request: Request,
    access: SubjectAccess,
    hand_in_id: int,
    file: File[UploadedFile],
    submission: Form[int | None] = None,
    choose: Form[bool] = False,
    key: Annotated[str, Header(alias="Idempotency-Key")] = "",
) -> VersionView:
    """Adds a version. With `choose` it counts even if it is late. Code goes with `submission`, by default the
    first final pick that has none. Send the same `Idempotency-Key` with a retry."""
    upload = take_upload(request, file)
    version = intake.hand_in_file(access, hand_in_id, upload, key, submission_id=submission, choose=choose)
    return view_of_version(version)


@router.get(f"{HAND_IN}/file", openapi_extra=FILE_ANSWER)
def download_own_file(
    request: Request, access: SubjectAccess, hand_in_id: int, submission: int | None = None
) -> FileResponse:
    """Your version that counts, or that of one final pick."""
    party = queries.own_party(access, queries.hand_in_in(access, hand_in_id))
    return queries.counted_file(party, submission).response()


@router.get(f"{HAND_IN}/versions/{{int:version_id}}/file", openapi_extra=FILE_ANSWER)
def download_version(
    request: Request, access: SubjectAccess, hand_in_id: int, version_id: int
) -> FileResponse:
    return queries.version_file(access, hand_in_id, version_id).response()


@router.post(f"{HAND_IN}/versions/{{int:version_id}}/choose", response=HandInOut)
def choose_version(request: Request, access: SubjectAccess, hand_in_id: int, version_id: int) -> object:
    """Has this version count, with any late penalty that it costs."""
    intake.choose_version(access, hand_in_id, version_id)
    return _out(access, queries.hand_in_in(access, hand_in_id))


@router.get(f"{HAND_IN}/students", response=Items[PartyOut])
def list_parties(request: Request, access: SubjectAccess, hand_in_id: int) -> object:
    """For staff: each team or person, with what they have handed in."""
    access.require_staff()
    items = [
        vars(party) | {"team_id": party.team.id or None, "progress": progress_of(party)}
        for party in parties(queries.hand_in_in(access, hand_in_id))
    ]
    return {"items": items}


@router.put(f"{HAND_IN}/students/{{int:user_id}}/extension", response={204: None})
def set_extension(
    request: Request, access: SubjectAccess, hand_in_id: int, user_id: int, body: ExtensionIn
) -> None:
    """For staff: a deadline for this student, and for their team if it hands in together."""
    actions.set_extension(access, hand_in_id, user_id, body.extension)
