"""A number too large for any column matches no row.

Django sees to that for `pk=`, but hands `team_id=` and `pk__in=` to SQLite, which raises OverflowError.
"""

from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import ForeignObject, IntegerField
from django.db.models.fields.related_lookups import RelatedExact, RelatedIn
from django.db.models.lookups import In


def _overflows(value: object) -> bool:
    return isinstance(value, int) and not -(2**63) <= value < 2**63


def _storable(values: Any) -> Any:
    return [value for value in values if not _overflows(value)] if isinstance(values, list) else values


class BoundedRelatedExact(RelatedExact):
    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        if _overflows(self.rhs):
            raise EmptyResultSet
        return super().process_rhs(compiler, connection)


class BoundedRelatedIn(RelatedIn):
    def get_prep_lookup(self) -> Any:
        return _storable(super().get_prep_lookup())


class BoundedIn(In):  # type: ignore[type-arg]
    def get_prep_lookup(self) -> Any:
        return _storable(super().get_prep_lookup())


def register_bounded_lookups() -> None:
    ForeignObject.register_lookup(BoundedRelatedExact)
    ForeignObject.register_lookup(BoundedRelatedIn)
    IntegerField.register_lookup(BoundedIn)
