"""Rendering inside the frame that a course's or a competition's pages share."""

from collections.abc import Mapping
from datetime import timedelta
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from competition.corrections.previews import applied_corrections
from competition.courses.access import CourseAccess
from competition.grading.grace import grace_days_of
from competition.grading.queries import release_of
from competition.hosting.access import Access
from competition.hosting.briefing import why_no_score
from competition.hosting.outcomes import left_out_sentence, why_reveal_waits
from competition.hosting.weighting import weighting_of
from competition.leaderboards.standing import standing_of
from competition.leagues.access import LeagueAccess
from competition.leagues.queries import round_of
from competition.web import navigation

PAGE_SIZE = 100
# For this long a correction is told on every page of its competition, and afterwards on the overview.
_NEWS_FOR = timedelta(days=3)


def render_form(request: HttpRequest, template: str, form: BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=_status(form))


def render_course(request: HttpRequest, access: CourseAccess, template: str, **context: Any) -> HttpResponse:
    frame = {"access": access, "course": access.course, "tabs": navigation.course_tabs(request, access)}
    return render(request, template, frame | context, status=_status(context.get("form")))


def render_competition(request: HttpRequest, access: Access, template: str, **context: Any) -> HttpResponse:
    competition = access.competition
    standing = standing_of(access) if access.is_student else None
    told, now = applied_corrections(access), timezone.now()
    # Of the parts in which outcomes came, the newest says it all.
    newest_part = next((correction for correction in told if correction.brings_outcomes), None)
    news = [correction for correction in told if correction is newest_part or not correction.brings_outcomes]
    since = now - _NEWS_FOR
    is_overview = template == "competitions/overview.html"
    frame = {
        "access": access,
        "course": access.course,
        "competition": competition,
        "scoring": competition.scoring,
        "metric": competition.scoring.metric,
        "weighting": partial(weighting_of, competition.scoring),  # only the pages that use it pay for it
        "grace_days": partial(grace_days_of, access.course),
        "why_no_score": why_no_score(competition.scoring),
        "left_out": partial(left_out_sentence, competition.scoring) if access.can_see_private else "",
        "why_reveal_waits": why_reveal_waits(competition) if access.is_staff else "",
        "now": now,
        "standing": standing,
        "phase": standing.phase if standing else access.phase,
        "preview": "?preview" if access.previewing else "",
        "told": told,
        "round": round_of(competition) if access.role else None,
        "release": release_of(competition) if access.is_staff else None,
        "news": [
            correction for correction in news if is_overview or (correction.switched_at or since) > since
        ],
        "tabs": navigation.competition_tabs(request, access),
        "manage_tabs": navigation.manage_tabs(request, access),
    }
    return render(request, template, frame | context, status=_status(context.get("form")))


def render_league(request: HttpRequest, access: LeagueAccess, template: str, **context: Any) -> HttpResponse:
    frame = {"league": access.league, "tabs": navigation.league_tabs(request, access)}
    context["grace_days"] = partial(grace_days_of, access.course)
    return render_course(request, access, template, **frame | context)


def confirm(
    request: HttpRequest,
    title: str,
    *consequences: str,
    button: str,
    back: str,
    hidden: Mapping[str, object] | None = None,
) -> HttpResponse:
    """Asks before something that can't be undone. Its button posts what is `hidden` to the same address."""
    context = {"title": title, "consequences": consequences, "button": button, "back": back, "hidden": hidden}
    return render(request, "confirm.html", context)


def done(request: HttpRequest, message: str, to: str, *route: object) -> HttpResponse:
    """Redirects with a success message."""
    messages.success(request, message)
    return redirect(to, *route)


def pressed(request: HttpRequest, button: str) -> tuple[Any, Any]:
    """The data and files to bind one of a page's several forms to, if its button was pressed."""
    return (request.POST, request.FILES) if button in request.POST else (None, None)


def page_of(request: HttpRequest, items: Any) -> "Page[Any]":
    return Paginator(items, PAGE_SIZE).get_page(request.GET.get("page"))


def search_text(request: HttpRequest, name: str = "q") -> str:
    return request.GET.get(name, "").replace("\0", "").strip()[:200]


def _status(form: BaseForm | None) -> int:
    return getattr(form, "refusal_status", 422) if form is not None and form.errors else 200
