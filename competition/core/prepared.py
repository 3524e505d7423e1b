"""Queries whose SQL is written once.

Django takes about ten times longer to build a small query than the database takes to answer it. For the
few queries on every request's path, `prepared` builds it once with stand-in values, and afterwards swaps in
the real ones. PostgreSQL likewise takes longer to plan such a query than to run it, so it keeps the plan.
Results are never cached.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from copy import copy
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import connections
from django.db.models import QuerySet

P = ParamSpec("P")
Row = TypeVar("Row")

_MAX_INTEGER = 2**63 - 1


def prepared(build: Callable[P, "QuerySet[Any, Row]"], keep_plan: bool = True) -> Callable[P, list[Row]]:
    """Makes a query's builder into a function that compiles it once and returns its rows.

    `build` takes integers, text or times, never None, and may only compare fields with them. A kept plan is
    made without knowing the values, so it can't use a partial index.
    """
    template: _Template | None = None

    @wraps(build)
    def run(*arguments: P.args, **_: P.kwargs) -> list[Row]:
        nonlocal template
        if None in arguments:
            raise TypeError(f"{build.__name__} can't take None, for which the plain query has other SQL.")
        template = template or _Template(build, arguments)
        database = connections["default"]
        with _plans_kept(database) if keep_plan and database.vendor == "postgresql" else nullcontext():
            return template.run(database, arguments)

    return run


@contextmanager
def _plans_kept(database: Any) -> Iterator[None]:
    """Sends values apart from the SQL. Not for all queries, as PostgreSQL takes at most 65,535 in that
    way."""
    from django.db.backends.postgresql import base  # psycopg is slow to load

    database.close_if_health_check_failed()
    database.ensure_connection()
    session = database.connection
    usual, session.cursor_factory = session.cursor_factory, base.ServerBindingCursor  # type: ignore[attr-defined]
    try:
        yield
    finally:
        session.cursor_factory = usual


class _Template:
    def __init__(self, build: Callable[..., Any], examples: tuple[Any, ...]) -> None:
        stand_ins = [_stand_in(example, number) for number, example in enumerate(examples)]
        self.build, self.queryset = build, build(*stand_ins)
        self.compiler = self.queryset.query.get_compiler("default")
        self.sql, self.parameters = self.compiler.as_sql()
        converters = self.compiler.get_converters(
            [column for column, *_ in self.compiler.select[: self.compiler.col_count]]
        )
        self.compiler.get_converters = lambda _: converters
        sent = [_as_sent(stand_in) for stand_in in stand_ins]
        self.places = {
            place: sent.index(value) for place, value in enumerate(self.parameters) if value in sent
        }
        if len(set(self.places.values())) < len(sent):
            raise TypeError(f"{build.__name__} changes or ignores an argument, so it can't be prepared.")

    def run(self, database: Any, arguments: tuple[Any, ...]) -> list[Any]:
        if any(isinstance(value, int) and abs(value) > _MAX_INTEGER for value in arguments):
            return []  # as Django does for a number that no column can hold
        parameters = list(self.parameters)
        for place, number in self.places.items():
            parameters[place] = _as_sent(arguments[number])
        # Shallow copies, as threads share the template and each has its own connection.
        compiler, queryset = copy(self.compiler), self.queryset.__class__.__new__(self.queryset.__class__)
        compiler.connection = database
        compiler.as_sql = lambda: (self.sql, parameters)
        query = copy(self.queryset.query)
        query.get_compiler = lambda *_, **__: compiler
        vars(queryset).update(vars(self.queryset), _query=query)
        return list(queryset._iterable_class(queryset))


def _stand_in(example: object, number: int) -> object:
    match example:
        case datetime():
            return datetime(2222, 2, 2, tzinfo=UTC) + timedelta(days=number)
        case int():
            return 2_022_022_000 + number
        case str():
            return f"stand-in-{number}"
    raise TypeError(f"A prepared query can't take {type(example).__name__}.")


def _as_sent(value: object) -> object:
    return (
        connections["default"].ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value
    )
