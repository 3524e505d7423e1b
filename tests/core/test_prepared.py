from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from competition.accounts.models import User
from competition.core.prepared import prepared
from competition.courses.models import Membership


def members(course_id, email, before):
    found = Membership.objects.filter(course=course_id, joined_at__lt=before).exclude(user__email=email)
    return found.select_related("user", "course").order_by("pk")


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: rows,
        lambda rows: rows.values("user__email", "joined_at"),
        lambda rows: rows.values_list("pk", "user__is_instructor")[:2],
        lambda rows: rows.values_list("joined_at", flat=True),
    ],
)
def test_it_gives_what_the_plain_query_gives(cast, shape):
    quick, now = prepared(lambda *arguments: shape(members(*arguments))), timezone.now()
    cases = [
        (cast.course.pk, "ann@example.org", now),
        (cast.course.pk, "' OR 1=1 --", now),
        (cast.other_course.pk, "", now),
        (cast.course.pk, "", now - timedelta(days=1)),
    ]
    answers = [quick(*case) for case in cases]
    assert answers == [list(shape(members(*case))) for case in cases]
    assert all(answers[:3])
    assert quick(10**30, "", now) == []


def test_rows_are_fresh_and_whole(cast, django_assert_num_queries):
    quick = prepared(members)
    quick(cast.course.pk, "", timezone.now())[0].user.name = "Changed in memory"
    User.objects.update(is_admin=True)
    with django_assert_num_queries(1):
        first = quick(cast.course.pk, "", timezone.now())[0]
        assert (first.user.name, first.user.is_admin, first.course.name) == ("Teacher", True, "Econometrics")


def test_an_argument_that_is_altered_is_noticed(db):
    with pytest.raises(TypeError, match="can't be prepared"):
        prepared(lambda text: User.objects.filter(name__contains=text))("a")


def test_postgresql_keeps_the_plan_of_a_prepared_query_and_no_other(cast):
    quick = prepared(members)
    for _ in range(3):
        assert quick(cast.course.pk, "", timezone.now())
    if connection.vendor == "postgresql":
        assert User.objects.filter(pk__in=range(70_000)).exists()
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE '%joined_at%<%'")
            assert cursor.fetchone() >= (1,)
