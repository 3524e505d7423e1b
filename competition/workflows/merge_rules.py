"""What becomes of a listed place's row when an account takes the place. `holdings.py` names each model's."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet

from competition.core.refusals import NotAllowed
from competition.grading.models import Override
from competition.hosting.access import automatic_access
from scoring.language import _

# Takes the place's rows, the name of their key to it, and the user or membership that replaces it.
MergeRule = Callable[[QuerySet[Any], str, Model], None]


def move_all(rows: QuerySet[Any], key: str, owner: Model) -> None:
    """For rows that a person may have any number of."""
    rows.update(**{key: owner})


def keep_own(rows: QuerySet[Any], key: str, owner: Model) -> None:
    """Where a person may have only one of a kind and both have one, the account keeps its own."""
    for row in _move_unless_taken(rows, key, owner):
        row.delete()


def keep_own_override(rows: QuerySet[Override], key: str, owner: Model) -> None:
    """As `keep_own`, and tells staff which of their two decisions was set aside."""
    for override in _move_unless_taken(rows, key, owner):
        automatic_access(override.competition).log(
            _(
                "{person} had two overrides, and keeps their account's. The listed place's gave {points:g} "
                "points.",
                person=override.competition.course.memberships.get(user=owner.pk),
                points=override.points,
            )
        )
        override.delete()


def refuse_second_enrolment(rows: QuerySet[Any], key: str, owner: Model) -> None:
    """Keeping either would send one student's grade to another's row in the LMS."""
    if _move_unless_taken(rows, key, owner):
        raise NotAllowed(_("This account and this place are two different people in the LMS."), "has_place")


def _move_unless_taken(rows: QuerySet[Any], key: str, owner: Model) -> list[Any]:
    """Returns the rows that stay, as the model's constraints allow `owner` no second one."""
    staying = []
    for row in rows:
        setattr(row, key, owner)
        try:
            row.validate_unique()
            row.validate_constraints()
        except ValidationError:
            staying.append(row)
        else:
            row.save(update_fields=[key])
    return staying
