"""The rows of tabs, and who gets which."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.leagues.access import LeagueAccess
from scoring.language import _


class Tab(NamedTuple):
    label: str
    url: str
    is_current: bool


def course_tabs(request: HttpRequest, access: CourseAccess) -> list[Tab]:
    tabs = [
        (_("Competitions"), "course", True),
        (_("People"), "people", access.is_staff),
        (_("Dashboard"), "dashboard", access.is_staff),
        (_("Grades"), "course-grades" if access.is_staff else "course-grade", True),
        (_("Log"), "course-log", access.is_staff),
        (_("Labs"), "labs", True),
        ("LMS", "course-lms", access.is_staff),
        (_("Settings"), "course-settings", access.is_instructor),
        (_("Next term"), "clone-course", access.is_instructor),
    ]
    return _tabs(request, access.course.slug, tabs)


def competition_tabs(request: HttpRequest, access: Access) -> list[Tab]:
    member = access.role is not None
    tabs = [
        (_("Overview"), "overview", member),
        (_("Data"), "data", member),
        (_("Submit"), "submit", member),
        (_("Hand-ins"), "hand-ins", access.is_student and access.competition.hand_ins.exists()),
        (_("Leaderboard"), "leaderboard", True),
        (_("Baselines"), "baselines", member),
        (_("Debrief"), "debrief", member and access.is_revealed),
        (_("Team"), "team", access.is_student),
        (_("Discussion"), "discussion", member),
        (_("Grade"), "grade", access.is_student),
        (_("Manage"), "manage", access.is_staff),
    ]
    return _tabs(request, access.competition.slug, tabs, "?preview" if access.previewing else "")


def manage_tabs(request: HttpRequest, access: Access) -> list[Tab]:
    if not access.is_staff:
        return []
    is_draft = access.competition.published_at is None
    tabs = [
        (_("Status"), "manage", True),
        (_("Check-up"), "checkup", not is_draft),
        (_("Data and metric"), "change-plan", access.is_instructor and is_draft),
        (_("Settings"), "competition-settings", access.is_instructor),
        (_("Files"), "extra-files", True),
        (_("Submissions"), "all-submissions", True),
        (_("Teams"), "teams", True),
        (_("Outcomes"), "outcomes", access.competition.scoring.outcomes_come_later and not is_draft),
        (_("Corrections"), "corrections", not is_draft),
        (_("Integrity"), "integrity", not is_draft),
        (_("Hand-ins"), "manage-hand-ins", True),
        (_("Grades"), "grades", True),
        (_("League"), "start-league", access.is_instructor),
        (_("Clone"), "clone-competition", access.is_instructor),
        (_("Log"), "competition-log", True),
    ]
    return _tabs(request, access.competition.slug, tabs)


def handout_tabs(request: HttpRequest, access: Access) -> list[Tab]:
    tabs = [
        (_("Extra files"), "extra-files", True),
        (_("Dictionary"), "dictionary", access.is_instructor),
        (_("Pictures"), "pictures", True),
    ]
    return _tabs(request, access.competition.slug, tabs)


def league_tabs(request: HttpRequest, access: LeagueAccess) -> list[Tab]:
    tabs = [
        (_("Standing"), "league", True),
        (_("Rounds"), "league-rounds", True),
        (_("Hand-ins"), "league-hand-ins", access.is_student and access.league.hand_ins.exists()),
        (_("Hand-ins"), "league-manage-hand-ins", access.is_staff),
        (_("Grade"), "league-grade", access.is_student),
        (_("Grades"), "league-grades", access.is_staff),
        (_("Next round"), "next-round", access.is_instructor),
        (_("Settings"), "league-settings", access.is_instructor),
        (_("Clone"), "clone-league", access.is_instructor),
    ]
    return _tabs(request, access.league.slug, tabs)


def _tabs(
    request: HttpRequest, slug: str, tabs: Iterable[tuple[str, str, bool]], query: str = ""
) -> list[Tab]:
    labels = {url_for(route, slug): label for label, route, shown in tabs if shown}
    current = max((url for url in labels if request.path.startswith(url)), key=len, default="")
    return [Tab(label, url + query, url == current) for url, label in labels.items()]


@lru_cache(maxsize=4096)
def url_for(route: str, slug: str) -> str:
    """A cached `reverse`, as that is slow. In a template: `"overview"|url_for:competition.slug`."""
    return reverse(route, args=[slug])
