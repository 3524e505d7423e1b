"""What a provider says of a person, made fit to store."""

from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import BaseModel, BeforeValidator, StringConstraints

from competition.accounts.models import normalised_email


def _line(value: object) -> str:
    words = str(value).split() if isinstance(value, str | int) else []
    return " ".join(words).replace("\0", "").encode(errors="ignore").decode()[:150]


def _address(value: object) -> str:
    address = normalised_email(value) if isinstance(value, str) else ""
    try:
        validate_email(address)
    except ValidationError:
        return ""
    return address if len(address) <= 254 and address.isprintable() else ""


# An id is never mended, as two people could then share one.
Id = Annotated[str, StringConstraints(min_length=1, max_length=255, pattern=r"^[^\x00]*$")]
Line = Annotated[str, BeforeValidator(_line)]
Address = Annotated[str, BeforeValidator(_address)]


class Profile(BaseModel):
    """The standard claims, any of which a provider may withhold."""

    name: Line = ""
    given_name: Line = ""
    family_name: Line = ""
    email: Address = ""

    @property
    def full_name(self) -> str:
        return self.name or _line(f"{self.given_name} {self.family_name}")


class ExternalUser(BaseModel):
    """Someone whom a provider has vouched for, and who may have no account yet."""

    provider: str
    label: Line
    subject: Id
    name: Line
    email: Address
    is_verified: bool
    session_ends_at: float | None = None  # a timestamp, if the provider limits the session
