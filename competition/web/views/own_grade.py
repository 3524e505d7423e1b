"""A student's Grade page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from competition.grading.queries import own_grade
from competition.hosting.access import Access
from competition.web.decorators import competition_page
from competition.web.pages import render_competition


@competition_page
def grade(request: HttpRequest, access: Access) -> HttpResponse:
    competition = access.competition
    if access.is_staff:
        return redirect("grades", competition.slug)
    own = own_grade(access)
    return render_competition(request, access, "grades/own.html", own=own, rules=own.rules, grade=own.grade)


urlpatterns = [path("c/<slug:slug>/grade", grade, name="grade")]
