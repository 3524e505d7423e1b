"""Knowing anonymised students again in a class list, without keeping their addresses or ids."""

from collections.abc import Iterable

from django.utils.crypto import salted_hmac

from competition.courses.models import AnonymisedIdentifier, Course

# A shorter number may be only a row's, and stand for someone else in the next file.
MIN_ID_DIGITS = 5


class AnonymisedStudents:
    """Identifiers are pairs of a kind and a value, as `class_lists.identifiers` gives them."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.digests = set(AnonymisedIdentifier.objects.filter(course=course).values_list("pk", flat=True))

    def add(self, identifiers: Iterable[tuple[str, str]]) -> None:
        new = self._digests(identifiers) - self.digests
        AnonymisedIdentifier.objects.bulk_create(
            AnonymisedIdentifier(digest, self.course.pk) for digest in new
        )
        self.digests |= new

    def include(self, identifiers: Iterable[tuple[str, str]]) -> bool:
        return bool(self.digests and self.digests & self._digests(identifiers))

    def _digests(self, identifiers: Iterable[tuple[str, str]]) -> set[str]:
        return {
            salted_hmac(f"podium.anonymised {self.course.pk} {kind}", value, algorithm="sha256").hexdigest()[
                :32
            ]
            for kind, value in identifiers
            if not (kind == "student_id" and value.isdigit() and len(value) < MIN_ID_DIGITS)
        }
