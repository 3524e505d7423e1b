"""Importing the class list, handing out its links, and approving those who wait."""

from datetime import datetime

from django.http import FileResponse
from ninja import Field, File, Form, Schema, UploadedFile
from pydantic import AliasPath

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, Input, Items, Output
from competition.core.uploads import take_upload, takes_uploads
from competition.courses import admission, invitations, queries, roster
from competition.courses.access import CourseAccess
from competition.courses.class_lists import read_class_list

router = Router(tags=["People"])


class ImportOptions(Schema):
    preview: bool = Field(False, description="Say what would change, and change nothing")
    drop_missing: bool = Field(False, description="Drop the students whom the file lacks")
    mail_domain: str = Field("", max_length=200, description="Makes an address of each login")


class ListedStudent(Output):
    name: str
    email: str
    student_id: str
    section: str


class MatchedStudent(Output):
    listed: ListedStudent
    user_id: int = Field(validation_alias=AliasPath("member", "user_id"))
    differences: list[str]


class MissingStudent(ListedStudent):
    user_id: int


class RosterChanges(Schema):
    notes: list[str]
    added: list[ListedStudent]
    recognised: list[MatchedStudent] = Field(description="Had joined under the listed address, verified")
    unproven: list[MissingStudent] = Field(description="Had joined under one, and now wait for approval")
    changed: list[MatchedStudent]
    restored: list[MatchedStudent]
    unchanged: list[MatchedStudent]
    anonymised: list[ListedStudent] = Field(description="Left out, as they were anonymised in this course")
    missing: list[MissingStudent]
    dropped: list[MissingStudent]


class Mailing(Schema):
    recipients: int


class JoinRequestOut(Output):
    user_id: int = Field(validation_alias=AliasPath("request", "user_id"))
    name: str = Field(validation_alias=AliasPath("request", "user", "name"))
    email: str = Field(validation_alias=AliasPath("request", "user", "email"))
    is_verified: bool = Field(validation_alias=AliasPath("request", "user", "is_verified"))
    asked_at: datetime = Field(validation_alias=AliasPath("request", "asked_at"))
    is_member: bool = Field(description="Already in by the join link, and asking only for the place")
    place: ListedStudent | None = Field(description="The place that approval would give")


class Requesters(Input):
    users: list[int] = Field(max_length=10_000)
    emails: list[str] | None = Field(
        None,
        max_length=10_000,
        description="Their addresses, in the same order: 409 if one has changed since",
    )


@router.post("/courses/{slug:slug}/roster", response=RosterChanges)
@takes_uploads()
def import_roster(
    request: Request, access: CourseAccess, options: Form[ImportOptions], file: File[UploadedFile]
) -> object:
    """Import a class list from Canvas, Moodle or a spreadsheet."""
    access.require_instructor()
    class_list = read_class_list(take_upload(request, file).content, options.mail_domain)
    if options.preview:
        return roster.plan_import(access, class_list)
    return roster.import_roster(access, class_list, options.drop_missing)


@router.post("/courses/{slug:slug}/roster/links", openapi_extra=FILE_ANSWER)
def download_links(request: Request, access: CourseAccess) -> FileResponse:
    """The personal links of the students who have not joined, for a mail merge."""
    return invitations.links_file(access, request).response()


@router.post("/courses/{slug:slug}/roster/mail", response={202: Mailing})
def mail_links(request: Request, access: CourseAccess, again: bool = False) -> Mailing:
    return Mailing(recipients=invitations.mail_links(access, again=again))


@router.get("/courses/{slug:slug}/requests", response=Items[JoinRequestOut])
def join_requests(request: Request, access: CourseAccess) -> object:
    return {"items": queries.waiting(access)}


@router.post("/courses/{slug:slug}/requests/approve", response=Items[JoinRequestOut])
def approve_requests(request: Request, access: CourseAccess, body: Requesters) -> object:
    """The answer is the requests that still wait."""
    admission.approve(access, body.users, body.emails)
    return join_requests(request, access)


@router.post("/courses/{slug:slug}/requests/decline", response=Items[JoinRequestOut])
def decline_requests(request: Request, access: CourseAccess, body: Requesters) -> object:
    """An account that is already in the course is dropped."""
    admission.decline(access, body.users, body.emails)
    return join_requests(request, access)
