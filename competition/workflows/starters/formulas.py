"""Metrics as a student would write them, for cross-validation.

`y` is the target and `p` the prediction. Classes are numbered from 0, and in R a probability for each of
several classes is a matrix.
"""

from typing import NamedTuple

from scoring.task import Kind, Needs


class Formula(NamedTuple):
    python: str
    r: str


_R_F1 = "2 * sum(y == k & p == k) / (sum(y == k) + sum(p == k))"

_FORMULAS = {
    "mse": Formula("metrics.mean_squared_error(y, p)", "mean((y - p)^2)"),
    "rmse": Formula("metrics.mean_squared_error(y, p) ** 0.5", "sqrt(mean((y - p)^2))"),
    "mae": Formula("metrics.mean_absolute_error(y, p)", "mean(abs(y - p))"),
    "rmsle": Formula("metrics.mean_squared_log_error(y, p) ** 0.5", "sqrt(mean((log1p(y) - log1p(p))^2))"),
    "r2": Formula("metrics.r2_score(y, p)", "1 - sum((y - p)^2) / sum((y - mean(y))^2)"),
    "poisson_deviance": Formula(
        "metrics.mean_poisson_deviance(y, p)", "2 * mean(ifelse(y > 0, y * log(y / p), 0) - y + p)"
    ),
    "pinball": Formula(
        "metrics.mean_pinball_loss(y, p, alpha={quantile})", "mean((y - p) * ({quantile} - (y < p)))"
    ),
    "auc": Formula("metrics.roc_auc_score(y, p)", "(mean(rank(p)[y == 1]) - (sum(y) + 1) / 2) / sum(y == 0)"),
    "average_precision": Formula(
        "metrics.average_precision_score(y, p)",
        'mean(rank(-p[y == 1], ties.method = "max") / rank(-p, ties.method = "max")[y == 1])',
    ),
    "log_loss": Formula("metrics.log_loss(y, p)", "-mean(log(pmax(ifelse(y == 1, p, 1 - p), 1e-15)))"),
    "brier": Formula("metrics.brier_score_loss(y, p)", "mean((y - p)^2)"),
    "accuracy": Formula("metrics.accuracy_score(y, p)", "mean(y == p)"),
    "balanced_accuracy": Formula("metrics.balanced_accuracy_score(y, p)", "mean(tapply(y == p, y, mean))"),
    "f1": Formula("metrics.f1_score(y, p)", _R_F1.replace("k", "1")),
    "macro_f1": Formula(
        'metrics.f1_score(y, p, average="macro")', f"mean(sapply(union(y, p), function(k) {_R_F1}))"
    ),
}
_OF_SEVERAL_CLASSES = {
    "log_loss": Formula(
        "-np.log(np.maximum(p[np.arange(len(y)), y], 1e-15)).mean()",
        "-mean(log(pmax(p[cbind(seq_along(y), y + 1)], 1e-15)))",
    ),
    "brier": Formula(
        "((p - np.eye(p.shape[1])[y]) ** 2).sum(axis=1).mean()",
        "mean(rowSums((p - diag(ncol(p))[y + 1, ])^2))",
    ),
}


def validated_by(metric: str, kind: Kind, needs: Needs) -> str:
    """The competition's metric, or a close one if it takes more than a line."""
    if metric in _FORMULAS:
        return metric
    return "mse" if kind is Kind.REGRESSION else "accuracy" if needs is Needs.LABEL else "brier"


def formula_of(metric: str, kind: Kind, quantile: float | None) -> Formula:
    formula = (_FORMULAS | (_OF_SEVERAL_CLASSES if kind is Kind.MULTICLASS else {}))[metric]
    return Formula._make(text.format(quantile=quantile or 0.5) for text in formula)
