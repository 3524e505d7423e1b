"""Evidence of copying, leaked labels and probing, for staff."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.models import Status
from competition.hosting.access import Access
from competition.integrity import actions, queries
from competition.integrity.queries import Concern
from competition.web.decorators import competition_page
from competition.web.forms.base import Form
from competition.web.pages import render_competition
from scoring.language import _


class ReviewForm(Form):
    note = forms.CharField(
        label=_("Note"),
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Only staff see it, and it stays when the check is run again."),
    )


@competition_page
def integrity(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        actions.start_check(access)
        return redirect(_page(request, access))
    report = queries.integrity_report(access, private="private" in request.GET)
    flags = sorted(report.result.findings if report.result else [], key=lambda flag: flag.looked_at)
    return render_competition(
        request,
        access,
        "integrity/report.html",
        report=report,
        result=report.result,
        flags={concern.value: [flag for flag in flags if flag.concern is concern] for concern in Concern},
        waiting=sum(not flag.looked_at for flag in flags),
        query=_query(request),
    )


@competition_page
def progress(request: HttpRequest, access: Access) -> HttpResponse:
    report = queries.run_state(access)
    if report.status != Status.PENDING:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return render(request, "integrity/progress.html", {"report": report, "competition": access.competition})


@competition_page
def review(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    flag = queries.flag_with_key(access, key)
    own_notes = (note.text for note in reversed(flag.notes) if note.reviewer_id == access.user.pk)
    form = ReviewForm.of(request, current={"note": next(own_notes, "")})
    if form.is_valid():
        with form.showing_refusals():
            actions.mark_looked_at(access, key, form.cleaned_data["note"])
            messages.success(request, _("The finding is marked as looked at."))
            return redirect(_page(request, access))
    return render_competition(
        request, access, "integrity/review.html", flag=flag, form=form, back=_page(request, access)
    )


@require_POST
@competition_page
def reopen(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    actions.reopen(access, key)
    return redirect(_page(request, access))


def _query(request: HttpRequest) -> str:
    return "?private" if "private" in request.GET else ""


def _page(request: HttpRequest, access: Access) -> str:
    return reverse("integrity", args=[access.competition.slug]) + _query(request)


_PAGE = "c/<slug:slug>/manage/integrity"

urlpatterns = [
    path(_PAGE, integrity, name="integrity"),
    path(f"{_PAGE}/progress", progress, name="integrity-progress"),
    path(f"{_PAGE}/<slug:key>/review", review, name="review-finding"),
    path(f"{_PAGE}/<slug:key>/reopen", reopen, name="reopen-finding"),
]
