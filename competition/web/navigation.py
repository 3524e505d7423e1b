"""The rows of tabs, and who gets which."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from competition.courses.access import CourseAccess
from competition.hosting.access import Access


class Tab(NamedTuple):
    label: str
    url: str
    is_current: bool


def course_tabs(request: HttpRequest, access: CourseAccess) -> list[Tab]:
    tabs = [
        ("Competitions", "course", True),
        ("People", "people", access.is_staff),
        ("Dashboard", "dashboard", access.is_staff),
        ("Log", "course-log", access.is_staff),
        ("Labs", "labs", True),
        ("LMS", "course-lms", access.is_staff),
        ("Settings", "course-settings", access.is_instructor),
        ("Next term", "clone-course", access.is_instructor),
    ]
    return _tabs(request, access.course.slug, tabs)


def competition_tabs(request: HttpRequest, access: Access) -> list[Tab]:
    member = access.role is not None
    tabs = [
        ("Overview", "overview", member),
        ("Data", "data", member),
        ("Submit", "submit", member),
        ("Leaderboard", "leaderboard", True),
        ("Baselines", "baselines", member),
        ("Debrief", "debrief", member and access.is_revealed),
        ("Team", "team", access.is_student),
        ("Discussion", "discussion", member),
        ("Grade", "grade", access.is_student),
        ("Manage", "manage", access.is_staff),
    ]
    return _tabs(request, access.competition.slug, tabs, "?preview" if access.previewing else "")


def manage_tabs(request: HttpRequest, access: Access) -> list[Tab]:
    if not access.is_staff:
        return []
    is_draft = access.competition.published_at is None
    tabs = [
        ("Status", "manage", True),
        ("Check-up", "checkup", not is_draft),
        ("Data and metric", "change-plan", access.is_instructor and is_draft),
        ("Settings", "competition-settings", access.is_instructor),
        ("Submissions", "all-submissions", True),
        ("Teams", "teams", True),
        ("Corrections", "corrections", not is_draft),
        ("Integrity", "integrity", not is_draft),
        ("Grades", "grades", True),
        ("Clone", "clone-competition", access.is_instructor),
        ("Log", "competition-log", True),
    ]
    return _tabs(request, access.competition.slug, tabs)


def _tabs(
    request: HttpRequest, slug: str, tabs: Iterable[tuple[str, str, bool]], query: str = ""
) -> list[Tab]:
    urls = {label: _address(route, slug) for label, route, shown in tabs if shown}
    current = max((url for url in urls.values() if request.path.startswith(url)), key=len, default="")
    return [Tab(label, url + query, url == current) for label, url in urls.items()]


@lru_cache(maxsize=4096)
def _address(route: str, slug: str) -> str:
    return reverse(route, args=[slug])
