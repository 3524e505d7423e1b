"""Pages that serve a competition and a league alike. The names of a league's routes start with `league-`."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, path

from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import SubjectAccess, subject_of
from competition.web.decorators import competition_page, league_page
from competition.web.pages import render_competition, render_league


def route(access: SubjectAccess, name: str) -> str:
    return f"league-{name}" if isinstance(access, LeagueAccess) else name


def render_subject(
    request: HttpRequest, access: SubjectAccess, template: str, **context: Any
) -> HttpResponse:
    """The template gets `slug`, the routes' prefix as `routes`, and for a league its `frame`."""
    context |= {"slug": subject_of(access).slug, "routes": route(access, "")}
    if isinstance(access, LeagueAccess):
        return render_league(request, access, template, frame="leagues/frame.html", **context)
    return render_competition(request, access, template, **context)


def subject_paths(end: str, view: Callable[..., HttpResponseBase], name: str) -> list[URLPattern]:
    return [
        path(f"c/<slug:slug>/{end}", competition_page(view), name=name),
        path(f"l/<slug:slug>/{end}", league_page(view), name=f"league-{name}"),
    ]
