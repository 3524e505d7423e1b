"""Why an action says no. Every interface turns these into its own kind of answer."""

from collections.abc import Collection
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.db import models

from scoring.faults import Fault, Refusal
from scoring.limits import TOO_LARGE

Row = TypeVar("Row")


class Denied(Refusal):
    """A refusal with a single cause."""

    status = 422
    code = "invalid"

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(Fault(code or self.code, message))


class Invalid(Denied):
    """Bad input. Give the field's name as the code, and a form shows the message beside that field."""


class NotSignedIn(Denied):
    status, code = 401, "not_signed_in"


class NotAllowed(Denied):
    status, code = 403, "not_allowed"


class NotFound(Denied):
    """Absent, or none of the asker's: the two must look alike."""

    status, code = 404, "not_found"


class NotReady(Denied):
    status, code = 409, "not_ready"


class QuotaUsed(Denied):
    status, code = 429, "quota_used"


class TooOften(Denied):
    status, code = 429, "too_often"

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def or_not_found(found: Row | None, message: str, code: str = "") -> Row:
    """The result of a look-up, which must have found something."""
    if found is None:
        raise NotFound(message, code)
    return found


def http_status(refusal: Refusal) -> int:
    if any(fault.code == TOO_LARGE for fault in refusal.faults):
        return 413
    return refusal.status if isinstance(refusal, Denied) else 422


def validate(instance: models.Model, exclude: Collection[str] = ()) -> None:
    """Check a row's plain fields, so that every interface gets the same limits and the same words."""
    faults: list[Fault] = []
    for field in instance._meta.concrete_fields:
        if field.name in exclude or field.is_relation or not field.editable or field.primary_key:
            continue
        value = getattr(instance, field.attname)
        try:
            if value not in field.empty_values or not field.blank or (value is None and not field.null):
                setattr(instance, field.attname, field.clean(value, instance))
            if isinstance(value, str):
                ProhibitNullCharactersValidator()(value)  # PostgreSQL can't store them
        except ValidationError as error:
            label = str(field.verbose_name).capitalize()
            faults += [Fault(field.name, f"{label}: {text}") for text in error.messages]
    if faults:
        raise Refusal(*faults)
