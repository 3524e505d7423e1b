"""Exporting and anonymising one person's data."""

from django.http import FileResponse
from ninja import Field, Query, Schema

from competition.accounts.actions import require_admin
from competition.accounts.queries import accounts_matching
from competition.api.auth import Request, Router
from competition.api.people import PERSON, Member
from competition.api.schemas import FILE_ANSWER, Items, Output
from competition.courses.access import CourseAccess
from competition.people import anonymising, personal_data

router = Router(tags=["People"])


class Account(Output):
    id: int
    name: str
    email: str
    is_verified: bool
    is_instructor: bool
    is_admin: bool


class MentionOut(Output):
    term: str
    excerpt: str = Field(description="The text around it. Empty for administrators")


class AnonymisationPreview(Output):
    summary: list[str]
    mentions: list[MentionOut] = Field(description="What is replaced in others' texts and in the log")


class AnonymisationOptions(Schema):
    keep: list[str] = Field([], description="Terms of the preview that are to stay in texts")


@router.get("/me/data", openapi_extra=FILE_ANSWER)
def own_data(request: Request) -> FileResponse:
    """All that the site keeps about you, as a zip archive."""
    return personal_data.export_own_data(request.auth).response()


@router.post(f"{PERSON}/data", openapi_extra=FILE_ANSWER)
def member_data(request: Request, access: CourseAccess, user_id: int) -> FileResponse:
    return personal_data.export_member_data(access, user_id).response()


@router.get(f"{PERSON}/anonymise", response=AnonymisationPreview)
def preview_anonymising_member(
    request: Request, access: CourseAccess, user_id: int, options: Query[AnonymisationOptions]
) -> object:
    """What the POST would change."""
    return anonymising.anonymise_member(access, user_id, keep=options.keep, preview=True)


@router.post(f"{PERSON}/anonymise", response=Member)
def anonymise_member(
    request: Request, access: CourseAccess, user_id: int, options: Query[AnonymisationOptions]
) -> object:
    """This can't be undone."""
    return anonymising.anonymise_member(access, user_id, keep=options.keep).stand_ins[0]


@router.get("/accounts", response=Items[Account])
def list_accounts(request: Request, q: str = "") -> object:
    """For administrators."""
    require_admin(request.auth)
    return {"items": accounts_matching(q.replace("\0", "")[:200])}


@router.get("/accounts/{int:user_id}/anonymise", response=AnonymisationPreview)
def preview_anonymising_account(
    request: Request, user_id: int, options: Query[AnonymisationOptions]
) -> object:
    """For administrators: what the POST would change."""
    return anonymising.anonymise_account(request.auth, user_id, keep=options.keep, preview=True)


@router.post("/accounts/{int:user_id}/anonymise", response={204: None})
def anonymise_account(request: Request, user_id: int, options: Query[AnonymisationOptions]) -> None:
    """For administrators: delete the account, and anonymise it in every course. This can't be undone."""
    anonymising.anonymise_account(request.auth, user_id, keep=options.keep)
