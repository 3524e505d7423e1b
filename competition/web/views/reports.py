"""One submission with its charts, and two side by side."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path

from competition import charts
from competition.charts.quantile_charts import quantile_calibration
from competition.core.refusals import Invalid
from competition.hosting.access import Access
from competition.leaderboards import comparisons, reports
from competition.leaderboards.boards import BoardKind
from competition.leaderboards.history import SubmissionView, view_of
from competition.submissions.models import Submission
from competition.submissions.queries import original_file, submission_in
from competition.web.decorators import competition_page
from competition.web.pages import render_competition
from competition.web.views.leaderboards import asked_board
from scoring.language import _
from scoring.metrics import Metric, calibration_family, get_metric
from scoring.report import SubmissionReport
from scoring.shapes import Shape


@competition_page
def submission(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    found = submission_in(access, submission_id)
    view, is_private = view_of(access, found), asked_board(request, access) is BoardKind.PRIVATE
    if is_private:
        access.require_private()
    parts: dict[str, Any] = {"is_waiting": view.status == "pending"}
    if view.is_accepted:
        parts = _private_parts(request, access, found, view) if is_private else _public_parts(access, view)
    return render_competition(
        request, access, "submissions/report.html", view=view, is_private=is_private, **parts
    )


def _public_parts(access: Access, view: SubmissionView) -> dict[str, Any]:
    scoring = access.competition.scoring
    is_binary = scoring.dataset.task.is_binary
    diagram = [charts.reliability(view.reliability, probabilities=is_binary)] if view.reliability else []
    if diagram and scoring.shape.levels:
        diagram = [quantile_calibration(view.reliability, is_rounded=True)]
    return {
        "charts": [*diagram, *([charts.histogram(view.histogram)] if view.histogram else [])],
        "no_diagram": reports.why_no_diagram(scoring, view),
    }


def _private_parts(
    request: HttpRequest, access: Access, found: Submission, view: SubmissionView
) -> dict[str, Any]:
    if problem := access.competition.scoring.outcomes_problem:
        return {"problem": problem}
    answer = reports.full_report(access, found)
    if (report := answer.value) is None:
        return {"is_waiting": answer.is_pending, "problem": answer.problem}
    shape, metric, about_target = _asked_target(request, access)
    report = report.targets.get(shape.task.target_column, report)
    has_diagram = report.calibration or report.confidence or report.quantiles
    edges = view.histogram[0] if view.histogram else report.histogram.edges
    return about_target | {
        "report": report,
        "charts": charts.report_charts(report),
        "figures": _figures(access, metric, report),
        "no_diagram": "" if has_diagram else shape.why_no_calibration(metric, edges),
    }


def _asked_target(request: HttpRequest, access: Access) -> tuple[Shape, Metric, dict[str, Any]]:
    """The shape and metric of the target whose charts are shown, and what the page says of that."""
    scoring = access.competition.scoring
    names, asked = scoring.task.target_columns, request.GET.get("target", "")
    index = names.index(asked) if asked in names else 0
    shape, metric = scoring.shape.each[index], scoring.metric.each[index]
    context = {"targets": names, "target": names[index], "target_shape": shape, "target_metric": metric}
    return shape, metric, context if scoring.task.targets else {}


def _figures(
    access: Access, metric: Metric, *shown: SubmissionReport
) -> list[tuple[Metric, list[float | None]]]:
    """The ranking metric, then calibration, then the rest."""
    scoring, names = access.competition.scoring, (name for report in shown for name in report.figures)
    ranking, *others = (get_metric(name).beside(metric, scoring.parameters) for name in dict.fromkeys(names))
    others.sort(key=lambda metric: metric not in calibration_family.METRICS)
    return [(metric, [report.figures.get(metric.name) for report in shown]) for metric in (ranking, *others)]


@competition_page
def compare(request: HttpRequest, access: Access) -> HttpResponse:
    first, second = _asked_id(request, "first"), _asked_id(request, "second")
    choices = comparisons.choices(access, [first, second])
    pair = comparisons.side_by_side(access, first, second) if first and second else None
    return render_competition(
        request,
        access,
        "leaderboards/compare.html",
        choices=choices,
        fields=[("first", _("First"), first), ("second", _("Second"), second)],
        pair=pair,
        **_compared_parts(request, access, pair) if pair and not pair.is_pending else {},
    )


def _asked_id(request: HttpRequest, name: str) -> int:
    """0 if none was chosen."""
    text = request.GET.get(name) or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise Invalid(_("A submission to compare must be given by its number."))
    return int(text)


def _compared_parts(request: HttpRequest, access: Access, pair: comparisons.SubmissionPair) -> dict[str, Any]:
    names, metric = (pair.first.name, pair.second.name), access.competition.scoring.metric
    parts: dict[str, Any] = {
        "names": names,
        "problems": {answer.problem for answer in (pair.test, *pair.reports) if answer.problem},
        "test": pair.test.value and charts.comparison(pair.test.value, metric, names),
    }
    first, second = (answer.value for answer in pair.reports)
    if first and second:
        shape, own_metric, about_target = _asked_target(request, access)
        if about_target:
            scores = (metric, *access.competition.scoring.side_metrics)
            about_target["parts"] = [
                (each, [r.figures[each.name] for r in (first, second)]) for each in scores
            ]
        parts |= about_target
        first, second = (each.targets.get(shape.task.target_column, each) for each in (first, second))
        drawn = [{chart.title: chart for chart in charts.report_charts(each)} for each in (first, second)]
        titles = max(drawn, key=len) | drawn[0] | drawn[1]
        parts["figures"] = _figures(access, own_metric, first, second)
        parts["chart_pairs"] = [
            [(name, own.get(title)) for name, own in zip(names, drawn, strict=True)] for title in titles
        ]
    return parts


@competition_page
def submission_file(request: HttpRequest, access: Access, submission_id: int) -> FileResponse:
    return original_file(submission_in(access, submission_id)).response()


urlpatterns = [
    path("c/<slug:slug>/submissions/<int:submission_id>", submission, name="submission"),
    path("c/<slug:slug>/submissions/<int:submission_id>/file", submission_file, name="submission-file"),
    path("c/<slug:slug>/submissions/compare", compare, name="compare"),
]
