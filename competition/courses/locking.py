"""One lock for each course orders every change to who is in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from competition.courses.models import Course


@contextmanager
def people_locked(course: Course) -> Iterator[None]:
    with transaction.atomic():
        Course.objects.select_for_update(no_key=True).values("pk").get(pk=course.pk)
        yield
