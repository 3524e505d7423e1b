"""Staff reading and marking the teams' reports."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST

from competition.core.refusals import NotFound
from competition.grading import actions
from competition.grading.queries import teams_to_mark
from competition.grading.reports import final_picks, report_file
from competition.hosting.access import Access
from competition.teams.queries import team_for_staff
from competition.web.forms.grades import MarkForm
from competition.web.guards import competition_page
from competition.web.pages import done, page_of, render_competition


@competition_page
def reports(request: HttpRequest, access: Access) -> HttpResponse:
    teams = sorted(teams_to_mark(access), key=lambda one: not one.marking.is_due)
    due = sum(one.marking.is_due for one in teams)
    return render_competition(request, access, "grades/reports.html", page=page_of(request, teams), due=due)


@competition_page
def mark(request: HttpRequest, access: Access, team_id: int) -> HttpResponse:
    teams, slug = {one.team.id: one for one in teams_to_mark(access)}, access.competition.slug
    if not (own := teams.pop(team_id, None)):
        raise NotFound("The competition has no such team.")
    report, earlier = own.marking
    initial = {"share": earlier.share, "comment": earlier.comment} if earlier else {}
    form = MarkForm.of(request, initial=initial | {"report_id": report.pk if report else 0})
    following = next((pk for pk, one in teams.items() if one.marking.is_due), None)
    if form.is_valid():
        with form.showing_refusals():
            actions.mark_report(access, team_id, **form.cleaned_data)
            to = ("mark-report", slug, following) if following else ("reports-to-mark", slug)
            return done(request, f"The mark of {own.team.name} is saved.", *to)
    finals = final_picks(access.competition, team_for_staff(access, team_id))
    return render_competition(
        request,
        access,
        "grades/mark.html",
        form=form,
        own=own,
        report=report,
        finals=finals,
        following=following,
    )


@require_POST
@competition_page
def remove_mark(request: HttpRequest, access: Access, team_id: int) -> HttpResponse:
    actions.remove_mark(access, team_id)
    return done(request, "The mark is removed.", "reports-to-mark", access.competition.slug)


@competition_page
def download(request: HttpRequest, access: Access, team_id: int) -> FileResponse:
    return report_file(access, team_id).response()


_REPORTS = "c/<slug:slug>/manage/grades/reports"

urlpatterns = [
    path(_REPORTS, reports, name="reports-to-mark"),
    path(f"{_REPORTS}/<int:team_id>", mark, name="mark-report"),
    path(f"{_REPORTS}/<int:team_id>/remove-mark", remove_mark, name="remove-mark"),
    path(f"{_REPORTS}/<int:team_id>/file", download, name="team-report-file"),
]
