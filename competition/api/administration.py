"""For the site's administrators."""

from ninja import Field, Schema

from competition.accounts import actions
from competition.accounts.links import password_path
from competition.api.auth import Request, Router
from competition.api.personal_data import Account
from competition.api.schemas import Input
from competition.core.links import absolute_url
from competition.core.status import SiteStatus, vitals
from competition.people import addresses

router = Router(tags=["Administration"])


class InstructorChoice(Input):
    email: str
    name: str = Field("", description="For an account that doesn't exist yet")
    is_instructor: bool = True


class NewAddress(Input):
    email: str


class AccountWithLink(Schema):
    account: Account
    password_link: str | None = Field(description="It works once, for a week")


@router.post("/instructors", response=AccountWithLink)
def set_instructor(request: Request, body: InstructorChoice) -> object:
    """Let someone create courses, or stop them. A new instructor with no password gets a link."""
    person = actions.set_instructor(request.auth, **body.model_dump())
    needs_link = body.is_instructor and not person.has_usable_password()
    link = absolute_url(password_path(person), request) if needs_link else None
    return {"account": person, "password_link": link}


@router.post("/accounts/{int:user_id}/password-link", response=AccountWithLink)
def make_password_link(request: Request, user_id: int) -> object:
    person, path = actions.password_link_from_admin(request.auth, user_id)
    return {"account": person, "password_link": absolute_url(path, request)}


@router.put("/accounts/{int:user_id}/address", response=Account)
def correct_address(request: Request, user_id: int, body: NewAddress) -> object:
    """The new address is not verified."""
    return addresses.correct_address(request.auth, user_id, body.email)


@router.get("/status", response=SiteStatus)
def site_status(request: Request) -> SiteStatus:
    """Waiting and failed work, workers, and free disk space in bytes."""
    actions.require_admin(request.auth)
    return vitals()
