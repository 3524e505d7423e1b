"""Staff's pages for the lecture hall. The whole class sees them, so they name teams and never people."""

from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils import timezone

from competition.core.links import absolute_url
from competition.courses.models import domains_in
from competition.hosting.access import Access
from competition.hosting.timeline import Phase, last_moment
from competition.leaderboards.boards import Row, Which
from competition.leaderboards.hall import Rank, biggest_climbers, final_ranks, public_top
from competition.web.filters import private_score, score
from competition.web.guards import competition_page
from competition.web.qr_codes import is_this_computer, qr_svg
from competition.web.views.leaderboards import asked_board
from competition.workflows.reveal import reveal, reveal_obstacle

# Names that fit on a slide, and on a step of the podium.
_ON_A_SLIDE, _ON_A_STEP = 18, 3


class Slide(NamedTuple):
    rank: int
    score: str
    rows: list[Row]
    others: int  # tied teams for which there is no room


@competition_page
def projector(request: HttpRequest, access: Access) -> HttpResponse:
    """The public board, even after the reveal: a reveal at a set time must not spoil the ceremony."""
    access.require_staff()
    return _render(
        request,
        access,
        "leaderboards/projector.html",
        top=public_top(access.as_student()),
        until=_next_moment(access),
        now=timezone.now(),
        **_invitation(request, access),
    )


def _next_moment(access: Access) -> datetime | None:
    competition = access.competition
    moments = {
        Phase.UPCOMING: competition.opens_at,
        Phase.OPEN: competition.deadline,
        Phase.LATE: last_moment(competition),
    }
    return moments.get(access.phase)


def _invitation(request: HttpRequest, access: Access) -> dict[str, Any]:
    """To join the course. Where the code is of no use or is hidden, to the leaderboard."""
    course = access.course
    code = course.join_code if course.joining_open and request.GET.get("code") != "hidden" else ""
    page = reverse("join", args=[code]) if code else reverse("leaderboard", args=[access.competition.slug])
    address = absolute_url(page, request)
    return {
        "code": code,
        "qr": qr_svg(address),
        "address": absolute_url(reverse("enter-code"), request) if code else address,
        "is_local": is_this_computer(address),
        "domains": domains_in(course.mail_domains),
    }


@competition_page
def ceremony(request: HttpRequest, access: Access) -> HttpResponse:
    """Before the reveal it needs an instructor's request, at a time when they could reveal."""
    access.require_staff()
    if request.method == "POST":
        reveal(access)
        return redirect("ceremony", access.competition.slug)
    if not access.is_revealed:
        obstacle = reveal_obstacle(access.competition)
        if obstacle or not access.is_instructor or asked_board(request, access) is not Which.PRIVATE:
            return _render(request, access, "leaderboards/ceremony_later.html", obstacle=obstacle)
    ranks = final_ranks(access)
    return _render(
        request,
        access,
        "leaderboards/ceremony.html",
        slides=_slides(ranks, _ON_A_SLIDE),
        podium=[slide for slide in _slides(ranks, _ON_A_STEP) if slide.rank <= 3],
        teams=sum(len(tied.rows) for tied in ranks),
        climbers=biggest_climbers(ranks),
    )


def _slides(ranks: list[Rank], room: int) -> list[Slide]:
    """Scores are short, unless that would make two ranks look tied."""
    uses = Counter(score(tied.score) for tied in ranks)
    return [
        Slide(
            tied.rank,
            (score if uses[score(tied.score)] == 1 else private_score)(tied.score),
            tied.rows[:room],
            len(tied.rows[room:]),
        )
        for tied in ranks
    ]


def _render(request: HttpRequest, access: Access, template: str, **context: Any) -> HttpResponse:
    competition = access.competition
    frame = {
        "access": access,
        "course": access.course,
        "competition": competition,
        "metric": competition.scoring.metric,
    }
    return render(request, template, frame | context)


urlpatterns = [
    path("c/<slug:slug>/projector", projector, name="projector"),
    path("c/<slug:slug>/ceremony", ceremony, name="ceremony"),
]
