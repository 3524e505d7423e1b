"""A student's Grade page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils import timezone

from competition.core.uploads import take_upload, takes_uploads
from competition.grading.actions import attach_report
from competition.grading.queries import own_grade, scheme_of
from competition.grading.reports import final_picks, max_report_bytes, report_file, report_of
from competition.hosting.access import Access
from competition.teams.queries import own_team, phase_for
from competition.web.decorators import competition_page, download
from competition.web.forms.grades import ReportForm
from competition.web.pages import done, render_competition
from scoring.language import _
from scoring.limits import MEGABYTE


@competition_page
@takes_uploads()
def grade(request: HttpRequest, access: Access) -> HttpResponse:
    competition = access.competition
    if access.is_staff:
        return redirect("grades", competition.slug)
    team = own_team(access)
    finals, report = final_picks(competition, team), report_of(team)
    form = ReportForm.of(request, finals=finals, report=report)
    if form.is_valid():
        with form.showing_refusals():
            upload = take_upload(request, form.cleaned_data["file"])
            attach_report(access, upload, form.cleaned_data["submission"])
            return done(request, _("Your team's report is attached."), "grade", competition.slug)
    own = own_grade(access)
    return render_competition(
        request,
        access,
        "grades/own.html",
        own=own,
        rules=own.rules,
        grade=own.grade,
        form=form,
        report=report,
        finals=finals,
        report_is_final=report and any(final.pk == report.submission_id for final in finals),
        wants_report=not own.release and scheme_of(competition).wants_report,
        can_attach=phase_for(competition, team, timezone.now()).takes_entries,
        most_megabytes=max_report_bytes() / MEGABYTE,
    )


urlpatterns = [
    path("c/<slug:slug>/grade", grade, name="grade"),
    path("c/<slug:slug>/grade/report", competition_page(download(report_file)), name="own-report-file"),
]
