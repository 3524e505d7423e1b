from datetime import datetime

from django.http import FileResponse
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from pydantic import AliasPath

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.files import FILE_ANSWER
from competition.api.schemas import Input, Output
from competition.core.uploads import take_upload, takes_uploads
from competition.courses import admission, invitations, queries, roster
from competition.courses.access import course_access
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


class JoinRequests(Schema):
    items: list[JoinRequestOut]


class Requesters(Input):
    users: list[int] = Field(max_length=10_000)
    emails: list[str] | None = Field(
        None,
        max_length=10_000,
        description="Their addresses, in the same order: 409 if one has changed since",
    )


@router.post("/courses/{slug:slug}/roster", response=answers(200, RosterChanges))
@takes_uploads()
def import_roster(
    request: Request, slug: str, options: Form[ImportOptions], file: File[UploadedFile]
) -> object:
    """Import a class list from Canvas, Moodle or a spreadsheet."""
    access = course_access(request.auth, slug)
    access.require_instructor()
    class_list = read_class_list(take_upload(request, file).content, options.mail_domain)
    if options.preview:
        return roster.plan_import(access, class_list)
    return roster.import_roster(access, class_list, options.drop_missing)


@router.post("/courses/{slug:slug}/roster/links", response=answers(200), openapi_extra=FILE_ANSWER)
def download_links(request: Request, slug: str) -> FileResponse:
    """The personal links of the students who have not joined, for a mail merge."""
    return invitations.links_file(course_access(request.auth, slug), request).response()


@router.post("/courses/{slug:slug}/roster/mail", response=answers(202, Mailing))
def mail_links(request: Request, slug: str, again: bool = False) -> Status[Mailing]:
    return Status(
        202, Mailing(recipients=invitations.mail_links(course_access(request.auth, slug), again=again))
    )


@router.get("/courses/{slug:slug}/requests", response=answers(200, JoinRequests))
def join_requests(request: Request, slug: str) -> object:
    return {"items": queries.waiting(course_access(request.auth, slug))}


@router.post("/courses/{slug:slug}/requests/approve", response=answers(200, JoinRequests))
def approve_requests(request: Request, slug: str, body: Requesters) -> object:
    """The answer is the requests that still wait."""
    admission.approve(course_access(request.auth, slug), body.users, body.emails)
    return join_requests(request, slug)


@router.post("/courses/{slug:slug}/requests/decline", response=answers(200, JoinRequests))
def decline_requests(request: Request, slug: str, body: Requesters) -> object:
    """An account that is already in the course is dropped."""
    admission.decline(course_access(request.auth, slug), body.users, body.emails)
    return join_requests(request, slug)
