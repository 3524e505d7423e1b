from typing import Any

from competition.api.auth import Request, Router
from competition.api.report_schemas import ComparisonOut, ReportOut
from competition.hosting.access import Access
from competition.leaderboards import reports
from competition.leaderboards.boards import BoardKind
from competition.leaderboards.comparisons import side_by_side
from competition.leaderboards.history import view_of
from competition.submissions.queries import find_submission
from scoring.calibration import Bin
from scoring.histogram import Histogram

router = Router(tags=["Reports"])


@router.get("/submissions/{int:submission_id}/report", response=ReportOut)
def get_report(request: Request, submission_id: int, board: BoardKind | None = None) -> dict[str, Any]:
    """`private` is filled in after the reveal, or for staff who ask for it. 409 while it is computed."""
    access, submission = find_submission(request.auth, submission_id)
    board = board or (BoardKind.PRIVATE if access.is_revealed else BoardKind.PUBLIC)
    if board is BoardKind.PRIVATE:
        access.require_private()
    view = view_of(access, submission)
    reports.require_score(view)
    public = {
        "score": view.public_score,
        "side": view.public_side,
        "reliability": list(map(Bin._make, view.reliability)),
        "no_diagram": reports.why_no_diagram(access.competition.scoring, view),
        "histogram": Histogram._make(view.histogram) if view.histogram else None,
    }
    private = reports.full_report(access, submission).require() if board is BoardKind.PRIVATE else None
    return {"submission": view.id, "board": board, "public": public, "private": private}


@router.get("/competitions/{slug:slug}/comparison", response=ComparisonOut)
def get_comparison(request: Request, access: Access, first: int, second: int) -> dict[str, Any]:
    """A paired test of two submissions on the private rows. 409 while it is computed."""
    pair = side_by_side(access, first, second)
    test = pair.test.require()
    sides = zip((pair.first, pair.second), (test.first, test.second), pair.reports, strict=True)
    one, other = (
        {"submission": choice.id, "name": choice.name, "score": score, "report": report.require()}
        for choice, score, report in sides
    )
    return {
        "metric": access.competition.scoring.metric_name,
        "first": one,
        "second": other,
        "lead": test.lead,
        "p_value": test.p_value,
        "told_apart": test.told_apart,
        "method": test.method,
    }
