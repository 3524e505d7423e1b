"""A submission's report, and a comparison of two, as the API gives them."""

from ninja import Field, Schema

from competition.leaderboards.boards import BoardKind
from scoring.metrics import Method
from scoring.report import Confusion
from scoring.task import Kind
from scoring.truth import TruthReport


class BinOut(Schema):
    predicted: float
    observed: float
    rows: int


class HistogramOut(Schema):
    """Counts between `edges` for numbers, or one count for each of `classes`."""

    edges: list[float]
    counts: list[int]
    classes: list[str]


class SpreadOut(Schema):
    mean: float
    standard_deviation: float
    lowest: float
    tenth: float
    median: float
    ninetieth: float
    highest: float


class CurvePointOut(Schema):
    """A calibrated forecast's isotonic fit would lie from `low` to `high` 9 times in 10."""

    predicted: float
    smooth: float
    isotonic: float
    low: float
    high: float


class DecompositionOut(Schema):
    """The mean squared error: score = mcb - dsc + unc."""

    score: float
    mcb: float
    dsc: float
    unc: float


class CalibrationOut(Schema):
    bins: list[BinOut]
    curve: list[CurvePointOut]
    decomposition: DecompositionOut
    chance_mcb: float = Field(description="The mean mcb of calibrated predictions")
    chance_mcb_high: float = Field(description="What they stay under 95 times in 100")
    beyond_chance: bool


class ResidualsOut(Schema):
    points: list[tuple[float, float]] = Field(description="Predicted and observed, for some of the rows")
    histogram: HistogramOut


class FullReportOut(Schema):
    """A part that doesn't suit the predictions is null."""

    kind: Kind
    rows: int
    figures: dict[str, float | None]
    histogram: HistogramOut
    spread: SpreadOut | None
    calibration: CalibrationOut | None
    roc: list[tuple[float, float]] | None = Field(description="False and true positive rates")
    residuals: ResidualsOut | None
    confusion: Confusion | None
    confidence: list[BinOut] | None
    truth: TruthReport | None


class PublicReportOut(Schema):
    score: float
    side: dict[str, float | None]
    reliability: list[BinOut]
    no_diagram: str = Field(description="Why `reliability` is empty")
    histogram: HistogramOut | None = Field(description="Of the predictions for all test rows")


class ReportOut(Schema):
    submission: int
    board: BoardKind
    public: PublicReportOut
    private: FullReportOut | None


class EstimateOut(Schema):
    """`low` to `high` is a 95% interval."""

    value: float
    standard_error: float
    low: float
    high: float


class ComparedOut(Schema):
    submission: int
    name: str
    score: EstimateOut
    report: FullReportOut


class ComparisonOut(Schema):
    metric: str
    first: ComparedOut
    second: ComparedOut
    lead: EstimateOut = Field(description="By how much the first is better; negative if it is worse")
    p_value: float = Field(description="Two-sided")
    told_apart: bool
    method: Method
