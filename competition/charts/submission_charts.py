"""The charts of one submission's full report."""

from collections.abc import Sequence

from competition.charts import markup, scales
from competition.charts.calibration_charts import (
    bin_dots,
    confidence,
    decomposition,
    isotonic_reliability,
    smooth_reliability,
    square_plot,
)
from competition.charts.chart import Cell, Chart, number, percent, sentences, shows_the_top
from competition.charts.distributions import error_terms, histogram
from competition.charts.plot import Plot, Point
from competition.charts.quantile_charts import quantile_charts
from competition.charts.scales import Axis, Tick
from scoring.calibration import Bin
from scoring.language import _, ngettext
from scoring.report import Confusion, Residuals, SubmissionReport
from scoring.task import Kind
from scoring.truth import TruthHistograms, TruthReport


def report_charts(report: SubmissionReport) -> list[Chart]:
    """Every chart that suits the submission, in reading order."""
    if report.quantiles:
        return quantile_charts(report.quantiles)
    found = []
    probabilities = report.kind is Kind.BINARY
    if report.residuals and report.calibration:
        found.append(predicted_against_observed(report.residuals, report.calibration.bins, report.rows))
        found.append(residuals(report.residuals, report.calibration.bins, report.rows))
        found.append(residual_histogram(report.residuals))
    if report.calibration:
        for draw in (smooth_reliability, isotonic_reliability, decomposition):
            found.append(draw(report.calibration, probabilities=probabilities))
    found.append(histogram(report.histogram, sentence=_spread_sentence(report)))
    if report.roc:
        found.append(roc(report.roc, report.figures["auc"]))
    if report.confidence:
        found.append(confidence(report.confidence))
    if report.confusion:
        found.append(confusion(report.confusion))
    if report.truth:
        found += [error_parts(report.truth), predicted_against_truth(report.truth)]
        if report.truth.histograms:
            found.append(truth_histograms(report.truth.histograms))
    return found


def roc(points: Sequence[Point], auc: float | None) -> Chart:
    title = _("ROC curve")
    x = scales.linear(_("Share of negative rows flagged"), [0, 1])
    plot = Plot(x, x.titled(_("Share of positive rows flagged")))
    plot.diagonal(_("Guessing"))
    plot.line(points, key=_("Your predictions (AUC {auc})", auc=number(auc, 3)))
    sentence = _(
        "Flag rows from your highest prediction down. The curve rises with each positive row and moves "
        "right with each negative one, so a good order hugs the top left corner. AUC is the area under it."
    )
    columns = (_("False positive rate"), _("True positive rate"))
    return plot.chart(title, sentence, columns, points, 3)


def predicted_against_observed(found: Residuals, bins: Sequence[Bin], rows: int) -> Chart:
    title = _("Predicted against observed")
    plot = square_plot([value for point in found.points for value in point], probabilities=False)
    plot.diagonal(_("No error"))
    plot.dots(found.points, 0, _rows_key(found, rows), faint=True)
    bin_dots(plot, bins)
    sentence = _(
        "Each small dot is one row, and its height above or below the diagonal is your error. Noise "
        "scatters the rows even for a perfect model, but the means of the groups should lie on the diagonal."
    )
    columns = (_("Mean prediction"), _("Mean outcome"), _("Rows"))
    return plot.chart(title, sentence, columns, bins)


def residuals(found: Residuals, bins: Sequence[Bin], rows: int) -> Chart:
    title = _("Residuals")
    points = [(predicted, observed - predicted) for predicted, observed in found.points]
    means = [(row.predicted, row.observed - row.predicted) for row in bins]
    plot = Plot(
        scales.linear(_("Predicted"), [x for x, _y in points + means]),
        scales.linear(_("Observed − predicted"), [0, *(y for _x, y in points + means)]),
    )
    plot.level(0, _("No error"))
    plot.dots(points, 0, _rows_key(found, rows), faint=True)
    plot.line(means, kind="thread")
    plot.dots(means, key=_("Groups of rows"))
    sentence = _(
        "Your errors against your predictions. A slope or bend in the groups' means is a pattern that your "
        "model missed; a funnel means that some rows are noisier than others."
    )
    listed = [(*mean, row.rows) for mean, row in zip(means, bins, strict=True)]
    return plot.chart(title, sentence, (_("Mean prediction"), _("Mean residual"), _("Rows")), listed)


def residual_histogram(found: Residuals) -> Chart:
    sentence = _(
        "How many rows you missed by each amount. A long tail means that a few rows make most of your "
        "squared error."
    )
    return histogram(
        found.histogram, title=_("Sizes of errors"), sentence=sentence, axis=_("Observed − predicted")
    )


def confusion(found: Confusion) -> Chart:
    title = _("Which classes you mix up")
    size = len(found.classes)
    across = tuple(Tick(index, name) for index, name in enumerate(found.classes))
    down = tuple(Tick(index, markup.shorten(name, 110)) for index, name in across)
    if any(markup.width(name) > 310 / size - 4 for name in found.classes):
        down = tuple(Tick(index, f"{name} ({index + 1})") for index, name in down)
        across = tuple(Tick(index, f"({index + 1})") for index in range(size))
    x, y = Axis(_("Your class"), -0.5, size - 0.5, across), Axis(_("True class"), size - 0.5, -0.5, down)
    plot = Plot(x, y, height=min(256, 72 * size), grid=False)
    rows: list[list[Cell]] = []
    for true, (name, weights) in enumerate(zip(found.classes, found.weight, strict=True)):
        total = sum(weights)
        shares = [weight / total if total else None for weight in weights]
        for given, share in enumerate(shares):
            shade = f"shade{round(5 * (share or 0))}"
            plot.box(
                (given - 0.5, true - 0.5), (given + 0.5, true + 0.5), 1 if given == true else 2, kind=shade
            )
            plot.label((given, true), percent(share), classes="chart-middle chart-small")
        rows.append([name, *weights, percent(shares[true])])
    sentence = _(
        "Each row shares out one true class by the class that you named or thought most probable. The "
        "diagonal is what you got right."
    )
    if found.pooled:
        sentence = sentences(sentence, _("The last cell also holds mix-ups among the pooled classes."))
    return plot.chart(title, sentence, (_("True class"), *found.classes, _("Found")), rows)


def _rows_key(found: Residuals, rows: int) -> str:
    return _("Rows") if len(found.points) >= rows else _("{count} random rows", count=len(found.points))


def _spread_sentence(report: SubmissionReport) -> str:
    spread = report.spread
    if spread is None or spread.lowest == spread.highest:
        return ""
    return _(
        "Four fifths of your predictions lie from {tenth} to {ninetieth}, and their standard deviation is "
        "{standard_deviation}. A wide spread helps only if it is calibrated.",
        tenth=number(spread.tenth, 3),
        ninetieth=number(spread.ninetieth, 3),
        standard_deviation=number(spread.standard_deviation, 3),
    )


_TEAMS_DRAWN = 20


def error_parts(truth: TruthReport) -> Chart:
    title = _("What you could have avoided")
    steps = [
        (_("Noise"), 0, truth.noise, 0),
        (_("Reducible error"), truth.noise, truth.reducible, 2),
        (_("Luck"), truth.noise + truth.reducible, truth.luck, 3),
        (_("Your squared error"), 0, truth.mse, 1),
    ]
    sentence = _(
        "The oracle, who knows the truth, still scores {noise}: that is noise. Your distance from the truth "
        "adds {reducible}, the only part that a better model reduces. Luck is whether the noise happened to "
        "fall your way (negative) or against you.",
        noise=number(truth.noise),
        reducible=number(truth.reducible),
    )
    return error_terms(title, sentence, steps)


def class_error_parts(teams: Sequence[str], truths: Sequence[TruthReport]) -> Chart:
    """Each team's reducible error and luck. Give the teams best first."""
    title = _("Skill and luck")
    drawn = truths[:_TEAMS_DRAWN]
    reducible = [(truth.reducible, index) for index, truth in enumerate(drawn)]
    scored = [(truth.reducible + truth.luck, index) for index, truth in enumerate(drawn)]
    x = scales.linear(
        _("Squared error above the oracle's"), [0, *(value for value, _row in reducible + scored)]
    )
    plot = Plot.of_rows(x, teams[:_TEAMS_DRAWN])
    plot.upright(0, _("Oracle"))
    for pair in zip(reducible, scored, strict=True):
        plot.line(pair, 0, kind="thread")
    plot.dots(reducible, 2, _("Reducible error"))
    plot.dots(scored, 1, _("With luck, as scored"))
    sentence = _(
        "Each team's squared error is noise, which is the same for all, plus reducible error plus luck. The "
        "squares show how close it came to the truth; the circles add the luck that it had on these rows."
    )
    sentence = sentences(sentence, shows_the_top(_TEAMS_DRAWN, len(truths)))
    rows = [
        (team, truth.mse, truth.reducible, truth.noise, truth.luck, truth.distance)
        for team, truth in zip(teams, truths, strict=True)
    ]
    terms = (_("Squared error"), _("Reducible error"), _("Noise"), _("Luck"))
    columns = (_("Team"), *terms, _("Mean distance to the truth"))
    return plot.chart(title, sentence, columns, rows)


def predicted_against_truth(truth: TruthReport) -> Chart:
    title = _("Your predictions against the truth")
    name = _("True probability") if truth.histograms else _("True mean")
    x = scales.linear(name, [value for point in truth.points for value in point])
    plot = Plot(x, x.titled(_("Predicted")))
    plot.diagonal(_("Oracle"))
    plot.dots(truth.points, key=ngettext("{count} row", "{count} rows", len(truth.points)), faint=True)
    sentence = _(
        "There is no noise in this picture: a perfect model would put every dot on the diagonal. On average "
        "you are {distance} from the truth.",
        distance=number(truth.distance, 3),
    )
    rows = sorted(truth.points)[:: len(truth.points) // 50 + 1]
    return plot.chart(title, sentence, (name, _("Predicted")), rows)


def truth_histograms(found: TruthHistograms) -> Chart:
    title = _("The spread of your probabilities, and of the true ones")
    step = 1 / len(found.true)
    rows = [
        (index * step, (index + 1) * step, *shares)
        for index, shares in enumerate(zip(found.predicted, found.true, strict=True))
    ]
    y = scales.linear(_("Share of rows"), [0, 1.06 * max(found.predicted + found.true)], pad=0)
    plot = Plot(scales.linear(_("Probability"), [0, 1], pad=0.02), y)
    for low, high, predicted, true in rows:
        plot.box((low + step * 0.08, 0), ((low + high) / 2, predicted), 1, _("Yours (left)"))
        plot.box(((low + high) / 2, 0), (high - step * 0.08, true), 2, _("True (right)"))
    sentence = _(
        "The Kullback–Leibler divergence between the two is {divergence}; 0 means the same shape. It "
        "ignores which row has which value, so it is not a score.",
        divergence=number(found.divergence, 3),
    )
    return plot.chart(title, sentence, (_("From"), _("To"), _("Your share"), _("True share")), rows)
