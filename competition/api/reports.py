"""A submission's report, and a comparison of two."""

from typing import Any

from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import AsObject
from competition.hosting.access import Access
from competition.hosting.weighting import weighting_of
from competition.leaderboards import reports
from competition.leaderboards.boards import BoardKind
from competition.leaderboards.comparisons import side_by_side
from competition.leaderboards.history import view_of
from competition.submissions.queries import find_submission
from scoring.calibration import Bin, Decomposition
from scoring.comparison import Estimate
from scoring.consistency import CurvePoint
from scoring.histogram import Histogram
from scoring.metrics import Method
from scoring.quantile_report import QuantileReport
from scoring.report import Confusion, Spread
from scoring.task import Kind
from scoring.truth import TruthReport

_WEIGHTED = Field(description="Whether rows count in proportion to their weights")


class CalibrationOut(Schema):
    bins: list[AsObject[Bin]]
    curve: list[AsObject[CurvePoint]]
    decomposition: AsObject[Decomposition]
    chance_mcb: float = Field(description="The mean mcb of calibrated predictions")
    chance_mcb_high: float = Field(description="What they stay under 95 times in 100")
    beyond_chance: bool


class ResidualsOut(Schema):
    points: list[tuple[float, float]] = Field(description="Predicted and observed, for some of the rows")
    histogram: AsObject[Histogram]


class FullReportOut(Schema):
    """A part that doesn't suit the predictions is null."""

    kind: Kind
    rows: int
    figures: dict[str, float | None]
    histogram: AsObject[Histogram]
    spread: AsObject[Spread] | None
    calibration: CalibrationOut | None
    roc: list[tuple[float, float]] | None = Field(description="False and true positive rates")
    residuals: ResidualsOut | None
    confusion: Confusion | None
    confidence: list[AsObject[Bin]] | None
    truth: TruthReport | None
    quantiles: QuantileReport | None
    targets: dict[str, "FullReportOut"] = Field(description="With several targets, the report on each")


class PublicReportOut(Schema):
    score: float | None = Field(description="Null with no public board")
    side: dict[str, float | None]
    reliability: list[AsObject[Bin]] = Field(description="For quantiles: levels, and the shares below them")
    no_diagram: str = Field(description="Why `reliability` is empty")
    histogram: AsObject[Histogram] | None = Field(description="Of the predictions for all test rows")


class ReportOut(Schema):
    submission: int
    board: BoardKind
    weighted: bool = _WEIGHTED
    public: PublicReportOut
    private: FullReportOut | None


class ComparedOut(Schema):
    submission: int
    name: str
    score: AsObject[Estimate]
    report: FullReportOut


class ComparisonOut(Schema):
    metric: str
    weighted: bool = _WEIGHTED
    first: ComparedOut
    second: ComparedOut
    lead: AsObject[Estimate] = Field(description="By how much the first is better; negative if it is worse")
    p_value: float = Field(description="Two-sided")
    told_apart: bool
    method: Method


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
    weighted = weighting_of(access.competition.scoring).is_weighted
    return {"submission": view.id, "board": board, "weighted": weighted, "public": public, "private": private}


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
        "weighted": weighting_of(access.competition.scoring).is_weighted,
        "first": one,
        "second": other,
        "lead": test.lead,
        "p_value": test.p_value,
        "told_apart": test.told_apart,
        "method": test.method,
    }
