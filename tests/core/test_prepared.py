import sys
from datetime import timedelta
from types import FunctionType

import pytest
from django.db import connection
from django.db.models import Model
from django.test import Client
from django.utils import timezone

from competition.accounts.models import User
from competition.core.prepared import _Template, prepared
from competition.courses.models import Membership
from tests.leaks.labels import Wages
from tests.leaks.world import fresh_world
from tests.support.cast import as_file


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
def test_a_prepared_query_gives_what_the_plain_query_gives(cast, shape):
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


def test_none_is_refused_in_the_first_call_and_in_later_ones(db):
    quick = prepared(lambda name: User.objects.filter(name=name))
    for _ in range(2):
        with pytest.raises(TypeError, match="can't take None"):
            quick(None)
        assert quick("Nobody") == []


def contents(row):
    """Models compare by their keys alone, so this gives their fields and the rows that came with them."""
    if not isinstance(row, Model):
        return row
    related = {name: contents(other) for name, other in row._state.fields_cache.items()}
    return type(row), vars(row) | {"_state": related}


def declared_queries():
    """The plain query of each `prepared` in a module of the site."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("competition.")]
    values = (value for module in modules for value in vars(module).values() if type(value) is FunctionType)
    return {value.__wrapped__ for value in values if value.__code__ is prepared(members).__code__}


@pytest.mark.long
def test_every_prepared_query_agrees_with_its_plain_query_as_a_course_is_run(db, monkeypatch):
    run, found_rows, differing = _Template.run, set(), []

    def run_both(template, database, arguments):
        rows, plain = run(template, database, arguments), template.build(*arguments)
        if list(map(contents, rows)) != list(map(contents, plain)):
            differing.append((template.build, arguments))
        if rows:
            found_rows.add(template.build)
        return rows

    monkeypatch.setattr(_Template, "run", run_both)
    with fresh_world(Wages()) as world:
        ann, contest = world.cast.ann, world.contest
        for _ in range(2):
            file = as_file(world.files["predictions"])
            ann.send(f"{contest.path}/submissions", {"Idempotency-Key": "again"}, file=file)
            Client().post("/sign-in", {"username": ann.user.email, "password": "wrong"})
        ann.get(f"{contest.path}/team")
        ann.web.get(f"{contest.page}/")
    assert differing == []
    # A query that is listed here needs a request above that makes it find a row.
    assert sorted(f"{query.__module__}.{query.__name__}" for query in declared_queries() - found_rows) == []
    assert len(declared_queries()) > 20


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
