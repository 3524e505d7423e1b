"""Staff reading and marking the teams' reports."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path, reverse

from competition.core.refusals import NotFound
from competition.grading import actions
from competition.grading.queries import teams_to_mark
from competition.grading.reports import final_picks, report_file
from competition.hosting.access import Access
from competition.teams.queries import team_for_staff
from competition.web.decorators import competition_page
from competition.web.forms.grades import MarkForm
from competition.web.pages import confirm, done, page_of, render_competition
from scoring.language import _


@competition_page
def reports(request: HttpRequest, access: Access) -> HttpResponse:
    teams = sorted(teams_to_mark(access), key=lambda one: not one.marking.is_due)
    due = sum(one.marking.is_due for one in teams)
    return render_competition(request, access, "grades/reports.html", page=page_of(request, teams), due=due)


@competition_page
def mark(request: HttpRequest, access: Access, team_id: int) -> HttpResponse:
    teams, slug = {one.team.id: one for one in teams_to_mark(access)}, access.competition.slug
    if not (own := teams.pop(team_id, None)):
        raise NotFound(_("The competition has no such team."))
    report, earlier = own.marking.report, own.marking.mark
    current = {"share": earlier.share, "comment": earlier.comment} if earlier else {}
    form = MarkForm.of(request, current=current, initial={"report_id": report.id if report else 0})
    following = next((pk for pk, one in teams.items() if one.marking.is_due), None)
    if form.is_valid():
        with form.showing_refusals():
            actions.mark_report(access, team_id, **form.cleaned_data)
            to = ("mark-report", slug, following) if following else ("reports-to-mark", slug)
            return done(request, _("The mark of {name} is saved.", name=own.team.name), *to)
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


@competition_page
def remove_mark(request: HttpRequest, access: Access, team_id: int) -> HttpResponse:
    slug = access.competition.slug
    if request.method == "POST":
        actions.remove_mark(access, team_id)
        return done(request, _("The mark is removed."), "reports-to-mark", slug)
    return confirm(
        request,
        _("Remove the mark of {team}?", team=team_for_staff(access, team_id)),
        _("The mark and its comment are deleted. The report stays, and needs a new mark before a release."),
        button=_("Remove the mark"),
        back=reverse("mark-report", args=[slug, team_id]),
    )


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
