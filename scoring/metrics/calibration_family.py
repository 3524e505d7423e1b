"""Metrics of whether predictions can be taken at face value."""

from functools import partial

from scoring import calibration, recalibration
from scoring.language import _
from scoring.metrics.metric import FROM_ZERO, Direction, Metric, loss_metric
from scoring.task import Kind, Needs

_MEAN = {Kind.BINARY: Needs.PROBABILITY, Kind.REGRESSION: Needs.NUMBER}
_A_CONSTANT_WINS = _(
    "Predicting the overall mean for every row usually wins on this metric, even against the truth. Rank on "
    "the Brier score, log loss or MSE, and show this beside it."
)
_miscalibration = partial(loss_metric, needs=_MEAN, warning=_A_CONSTANT_WINS, constant_wins=True)
_for_display = partial(Metric, direction=Direction.NONE, needs=_MEAN)

METRICS = (
    _miscalibration(
        name="ece",
        title=_("Calibration error"),
        formula=_("Σ (share of rows) × |mean p − mean y|, over 10 quantile bins of p"),
        meaning=_(
            "In ten groups from your lowest predictions to your highest, the average gap between what you "
            "predicted and what happened."
        ),
        compute=calibration.expected_calibration_error,
    ),
    _miscalibration(
        name="ici",
        title=_("ICI"),
        formula=_("mean |g(p) − p|, with g a local linear regression of y on p (tricube, span ⅔)"),
        meaning=_("The average gap between your predictions and a smooth curve of what happened."),
        compute=calibration.integrated_calibration_index,
    ),
    _miscalibration(
        name="mcb",
        title=_("Miscalibration"),
        formula=_("mean (p − y)² − mean (c − y)², with c the isotonic regression of y on p"),
        meaning=_(
            "The squared error that you would save by correcting your predictions while keeping their "
            "order. Chance keeps it above zero even for the truth."
        ),
        compute=calibration.mcb,
    ),
    Metric(
        name="dsc",
        title=_("Discrimination"),
        direction=Direction.HIGHER,
        bounds=FROM_ZERO,
        needs=_MEAN,
        formula=_("mean (ȳ − y)² − mean (c − y)², with c the isotonic regression of y on p"),
        meaning=_("How much squared error the order of your predictions saves over a constant."),
        warning=_("Only the order of the predictions counts, so badly calibrated ones can win."),
        compute=lambda sample: calibration.decompose(sample).dsc,
    ),
    _for_display(
        name="unc",
        title=_("Uncertainty"),
        formula=_("mean (ȳ − y)²"),
        meaning=_(
            "The squared error of the best constant: how hard the task is. It is the same for everyone."
        ),
        compute=calibration.uncertainty,
    ),
    _for_display(
        name="calibration_slope",
        title=_("Slope"),
        formula=_(
            "b in the logistic fit of y on a + b·logit p; for regression, in the OLS fit of y on a + b·p"
        ),
        meaning=_(
            "1 is ideal. Below 1 your predictions are too extreme, a sign of overfitting; above 1 they are "
            "too timid."
        ),
        compute=recalibration.slope,
        ideal=lambda task: 1,
    ),
    _for_display(
        name="calibration_intercept",
        title=_("Intercept"),
        formula=_("a in the logistic fit of y on a + logit p; for regression, mean y − mean p"),
        meaning=_("0 is ideal. Above 0 your predictions are too low on the whole; below 0, too high."),
        compute=recalibration.intercept,
        ideal=lambda task: 0,
    ),
    _for_display(
        name="balance",
        title=_("Balance"),
        formula=_("Σp / Σy; where y can be negative, mean p − mean y"),
        meaning=_(
            "Your predicted total over the observed total: 1 is ideal. Where the target can be negative it "
            "is the difference of the means, and 0 is ideal."
        ),
        compute=recalibration.balance,
        ideal=lambda task: 0 if task.is_numeric and min(task.train_range or [0]) < 0 else 1,
    ),
)
