"""One person's data as an archive. Whoever asks, it holds only what that person may see as a student."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.utils.text import slugify

from competition.accounts.models import User
from competition.core.downloads import Download, stored_member
from competition.courses.access import CourseAccess
from competition.courses.models import Membership, Role
from competition.courses.queries import member
from competition.grading.queries import own_grade
from competition.handins.models import Version
from competition.hosting.access import Access
from competition.hosting.models import Competition
from competition.leaderboards.history import views_of
from competition.leagues.access import LeagueAccess
from competition.leagues.queries import leagues_in
from competition.leagues.standing import league_standing
from competition.people.data_rules import HANDED_IN, PersonalDataRule, attached_to, held_in_course, in_course
from competition.submissions.models import Submission
from competition.submissions.queries import archive_members
from scoring.language import _

_ACCOUNT = ("name", "former_names", "email", "is_verified", "created_at", "last_login")
_MEMBERSHIP = ("name", "email", "role", "student_id", "section", "lms_fields", "joined_at", "dropped_at")


def export_own_data(user: User) -> Download:
    account = {name: getattr(user, name) for name in _ACCOUNT} | _tables(attached_to(user))
    memberships = list(user.memberships.select_related("course", "user").order_by("pk"))
    return _archive("podium-data.zip", {"account": account}, memberships)


def export_member_data(access: CourseAccess, user_id: int) -> Download:
    person = member(access, user_id)
    access.log(_("Exported the data of {person}.", person=person))
    return _archive(f"{access.course.slug}-person-{user_id}.zip", {}, [person])


def _archive(filename: str, head: dict[str, Any], memberships: list[Membership]) -> Download:
    data = head | {"courses": [_course_data(person) for person in memberships]}
    text = json.dumps(data, cls=DjangoJSONEncoder, indent=2, ensure_ascii=False)
    return Download.of_archive(filename, chain([("data.json", text.encode())], *map(_files, memberships)))


def _tables(rules: Iterable[tuple[PersonalDataRule, QuerySet[Any]]]) -> dict[str, Any]:
    return {
        rule.title: list(rows.order_by("pk").values(*rule.exported)) for rule, rows in rules if rule.exported
    }


def _course_data(person: Membership) -> dict[str, Any]:
    competitions = Competition.objects.filter(course=person.course).exclude(published_at=None).order_by("pk")
    return {
        "course": person.course.name,
        **{name: getattr(person, name) for name in _MEMBERSHIP},
        **_tables(attached_to(person)),
        **_tables((rule, rows) for rule, _, rows in held_in_course(person)),
        "competitions": [
            _competition_data(Access(person.user, person.course, Role.STUDENT, competition))
            for competition in competitions
        ],
        "leagues": list(
            map(_league_data, leagues_in([CourseAccess(person.user, person.course, Role.STUDENT)]))
        ),
    }


def _competition_data(access: Access) -> dict[str, Any]:
    sent = Submission.objects.filter(competition=access.competition, author=access.user).order_by("pk")
    grade = own_grade(access).grade
    return {
        "slug": access.competition.slug,
        "title": access.competition.title,
        "submissions": [vars(view) for view in views_of(access, sent)],
        "grade": grade.to_json() if grade else None,
    }


def _league_data(access: LeagueAccess) -> dict[str, Any]:
    row, grade = league_standing(access).row_of(access.user.pk), own_grade(access).grade
    return {
        "slug": access.league.slug,
        "title": access.league.title,
        "rank": row.rank if row else None,
        "results": [result._asdict() for result in row.results] if row else [],
        "grade": grade.to_json() if grade else None,
    }


def _files(person: Membership) -> Iterator[tuple[str, bytes]]:
    folder = person.course.slug
    sent = Submission.objects.filter(competition__course=person.course, author=person.user)
    for name, content in archive_members(sent):
        yield f"{folder}/submissions/{name}", content
    versions = Version.objects.filter(in_course(HANDED_IN, person.course), author=person.user)
    for version in versions.order_by("pk"):
        suffix = slugify(version.filename.rpartition(".")[2])[:10]
        yield stored_member(f"{folder}/hand-ins/{version.pk}.{suffix}", version.file)
