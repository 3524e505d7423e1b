"""Staff's pages for the lecture hall. The whole class sees them, so they name teams and never people."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import segno
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from competition.core.links import absolute_url
from competition.courses.models import domains_in
from competition.hosting.access import Access
from competition.hosting.timeline import Phase, last_moment
from competition.hosting.weighting import weighting_of
from competition.leaderboards.boards import BoardKind
from competition.leaderboards.projector import biggest_climbers, final_ranks, public_top
from competition.leaderboards.records import team_records
from competition.publishing.reveal import previewed_correction, reveal_obstacle
from competition.web.decorators import competition_page
from competition.web.slides import slides_of
from competition.web.views.leaderboards import asked_board
from competition.web.views.managing import reveal_if_agreed


@lru_cache(maxsize=64)
def qr_svg(address: str) -> SafeString:
    """A QR code, black on white in a dark theme too, as some scanners can't read the reverse."""
    return mark_safe(segno.make_qr(address, error="m").svg_inline(omitsize=True, light="#fff"))


@competition_page
def projector(request: HttpRequest, access: Access) -> HttpResponse:
    """The public board, even after the reveal: a reveal at a set time must not spoil the ceremony."""
    access.require_staff()
    return _render(
        request,
        access,
        "leaderboards/projector.html",
        top=public_top(access.as_student()),
        teams_in=lambda: len(team_records(access.competition)),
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
    """The QR code and address for joining, or the leaderboard's if the join code is hidden or of no use."""
    course = access.course
    code = course.join_code if course.joining_open and request.GET.get("code") != "hidden" else ""
    page = reverse("join", args=[code]) if code else reverse("leaderboard", args=[access.competition.slug])
    address = absolute_url(page, request)
    return {
        "code": code,
        "qr": qr_svg(address),
        "address": absolute_url(reverse("enter-code"), request) if code else address,
        "domains": domains_in(course.mail_domains),
    }


@competition_page
def ceremony(request: HttpRequest, access: Access) -> HttpResponse:
    """The final ranks one by one. Before the reveal, only for an instructor who asks and could reveal."""
    access.require_staff()
    if request.method == "POST":
        access.require_instructor()
        return redirect(
            "ceremony" if reveal_if_agreed(request, access) else "reveal", access.competition.slug
        )
    previewed = previewed_correction(access.competition)
    if not access.is_revealed:
        obstacle = reveal_obstacle(access.competition)
        if obstacle or not access.is_instructor or asked_board(request, access) is not BoardKind.PRIVATE:
            return _render(
                request, access, "leaderboards/ceremony_later.html", obstacle=obstacle, previewed=previewed
            )
    ranks = final_ranks(access)
    return _render(
        request,
        access,
        "leaderboards/ceremony.html",
        slides=slides_of(ranks, access.competition.scoring.metric) if ranks else None,
        last_rank=ranks[-1].rank if ranks else 0,
        teams=sum(len(tied.rows) for tied in ranks),
        previewed=previewed,
        climbers=biggest_climbers(ranks),
    )


def _render(request: HttpRequest, access: Access, template: str, **context: Any) -> HttpResponse:
    competition = access.competition
    frame = {
        "access": access,
        "course": access.course,
        "competition": competition,
        "metric": competition.scoring.metric,
        "weighting": weighting_of(competition.scoring),
    }
    return render(request, template, frame | context)


urlpatterns = [
    path("c/<slug:slug>/projector", projector, name="projector"),
    path("c/<slug:slug>/ceremony", ceremony, name="ceremony"),
]
