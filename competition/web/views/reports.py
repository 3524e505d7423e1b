"""One submission, with its charts."""

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path

from competition import charts
from competition.hosting.access import Access
from competition.leaderboards.history import SubmissionView, view_of
from competition.submissions.queries import original_file, submission_in
from competition.web.guards import competition_page
from competition.web.pages import render_competition
from scoring.task import Kind


@competition_page
def submission(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    view = view_of(access, submission_in(access, submission_id))
    return render_competition(
        request, access, "submissions/report.html", view=view, charts=_public_charts(access, view)
    )


def _public_charts(access: Access, view: SubmissionView) -> list[charts.Chart]:
    is_binary = access.competition.scoring.dataset.task.kind is Kind.BINARY
    diagram = [charts.reliability(view.reliability, probabilities=is_binary)] if view.reliability else []
    return [*diagram, *([charts.histogram(view.histogram)] if view.histogram else [])]


@competition_page
def submission_file(request: HttpRequest, access: Access, submission_id: int) -> FileResponse:
    return original_file(submission_in(access, submission_id)).response()


urlpatterns = [
    path("c/<slug:slug>/submissions/<int:submission_id>", submission, name="submission"),
    path("c/<slug:slug>/submissions/<int:submission_id>/file", submission_file, name="submission-file"),
]
