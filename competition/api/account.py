"""One's own name, address and tokens."""

from datetime import datetime

from ninja import Field, Schema

from competition.accounts import actions
from competition.accounts.queries import token_digest
from competition.api.auth import Request, Router
from competition.api.schemas import Input, Items
from competition.courses.admission import settle_requests
from competition.people import addresses

router = Router(tags=["Account"])


class Me(Schema):
    email: str
    name: str
    can_create_courses: bool
    is_verified: bool


class OwnName(Input):
    name: str


class OwnAddress(Input):
    email: str
    password: str


class MailedLink(Input):
    link: str = Field(description="The link that was mailed, or its last part")


class NewToken(Input):
    name: str = Field(description="Where you will use it")


class TokenOut(Schema):
    id: int
    name: str
    created_at: datetime


class IssuedToken(TokenOut):
    token: str = Field(description="It can't be shown again")


@router.get("/me", response=Me)
def me(request: Request) -> object:
    """Whose token this is."""
    return request.auth


@router.post("/me/verification", response={202: Me})
def send_verification(request: Request) -> object:
    """Have a link mailed that verifies your address."""
    actions.request_verification_mail(request.auth)
    return request.auth


@router.patch("/me", response=Me)
def change_own_name(request: Request, body: OwnName) -> object:
    actions.rename_user(request.auth, body.name)
    return request.auth


@router.put("/me/address", response=Me)
def correct_own_address(request: Request, body: OwnAddress) -> object:
    """Correct an address that is not verified."""
    addresses.correct_own_address(request.auth, body.email, body.password)
    return request.auth


@router.put("/me/verification", response=Me)
def verify_address(request: Request, body: MailedLink) -> object:
    actions.verify_address(request.auth, body.link.strip().rpartition("/")[2])
    settle_requests(request.auth)
    return request.auth


@router.get("/me/tokens", response=Items[TokenOut])
def list_tokens(request: Request) -> object:
    return {"items": request.auth.tokens.order_by("pk")}


@router.post("/me/tokens", response={201: IssuedToken})
def issue_token(request: Request, body: NewToken) -> object:
    secret = actions.issue_token(request.auth, body.name)
    row = request.auth.tokens.values("id", "name", "created_at").get(digest=token_digest(secret))
    return {**row, "token": secret}


@router.delete("/me/tokens/{int:token_id}", response={204: None})
def revoke_token(request: Request, token_id: int) -> None:
    actions.revoke_token(request.auth, token_id)
