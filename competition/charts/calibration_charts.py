"""Calibration in full, for after the reveal."""

from collections.abc import Sequence

from competition.charts.chart import Chart, number, table
from competition.charts.distributions import labelled_bars
from competition.charts.plot import Plot
from competition.charts.reliability_diagrams import bin_dots, square
from scoring.calibration import Bin
from scoring.consistency import Calibration


def smooth_reliability(calibration: Calibration, *, probabilities: bool) -> Chart:
    title = "Reliability: groups and a smooth curve"
    plot = _frame(calibration, probabilities)
    plot.diagonal("Perfect calibration")
    bin_dots(plot, calibration.bins)
    if len(calibration.curve) > 1:
        plot.line([(point.predicted, point.smooth) for point in calibration.curve], 2, "Local regression")
    sentence = (
        "What happened against what you predicted, in up to ten groups of rows and along a smooth curve. "
        "Above the diagonal you predicted too low, and below it too high. A curve flatter than the "
        "diagonal means that your predictions are too extreme. Its ends rest on few rows."
    )
    columns = ("Mean prediction", "Mean outcome", "Rows")
    return Chart(title, sentence, plot.svg(title), *table(columns, calibration.bins))


def isotonic_reliability(calibration: Calibration, *, probabilities: bool) -> Chart:
    title = "Reliability: is the gap more than chance?"
    curve = calibration.curve
    plot = _frame(calibration, probabilities)
    fitted = [(point.predicted, point.isotonic) for point in curve]
    key = "Range by chance (90%)"
    if len(curve) > 1:
        low = [(point.predicted, point.low) for point in curve]
        plot.band(low, [(point.predicted, point.high) for point in curve], key)
        plot.diagonal("Perfect calibration")
        plot.line(fitted, key="Isotonic fit")
        if len(curve) <= 10:
            plot.dots(fitted)
    else:
        at, half = curve[0].predicted, (plot.x.end - plot.x.start) / 60
        edges = (at - half, at + half)
        plot.band([(x, curve[0].low) for x in edges], [(x, curve[0].high) for x in edges], key)
        plot.diagonal("Perfect calibration")
        plot.dots(fitted, key="Mean outcome")
    verdict = "more than chance explains" if calibration.beyond_chance else "no more than chance can give"
    sentence = (
        "The isotonic fit is the best never-falling curve through what happened. Were your predictions "
        "calibrated, at any one point it would lie in the band 9 times in 10. Your miscalibration is "
        f"{number(calibration.decomposition.mcb, 3)}, {verdict}: calibrated predictions average "
        f"{number(calibration.chance_mcb, 3)} and seldom pass {number(calibration.chance_mcb_high, 3)}."
    )
    if sum(row.rows for row in calibration.bins) < 300 and not calibration.beyond_chance:
        sentence += " With so few rows, only a large miscalibration would show."
    columns = ("Prediction", "Local regression", "Isotonic fit", "Band from", "Band to")
    return Chart(title, sentence, plot.svg(title), *table(columns, _every_few(curve)))


def decomposition(calibration: Calibration, *, probabilities: bool) -> Chart:
    title = "Where your score comes from"
    score, mcb, dsc, unc = calibration.decomposition
    name = "Brier score" if probabilities else "MSE"
    steps = [
        ("Uncertainty", 0, unc, 0),
        ("Discrimination", unc, -dsc + 0.0, 3),
        ("Miscalibration", unc - dsc, mcb, 2),
        (f"Your {name}", 0, score, 1),
    ]
    sentence = (
        f"The best constant scores {number(unc)}. Telling rows apart takes off {number(dsc)}, and "
        f"miscalibration adds {number(mcb)}, which gives your {name} of {number(score)}. Even calibrated "
        f"predictions would show a miscalibration of about {number(calibration.chance_mcb, 2)} by chance."
    )
    rows = [(label, length) for label, _, length, _ in steps]
    svg = labelled_bars("Mean squared error", steps).svg(title)
    return Chart(title, sentence, svg, *table(("Term", "Value"), rows))


def confidence(bins: Sequence[Bin]) -> Chart:
    title = "How sure you were, and how often right"
    unit = square([1], probabilities=True)
    plot = Plot(unit.x.titled("Your highest probability"), unit.y.titled("Share classed correctly"))
    plot.diagonal("Perfect calibration")
    plot.line([(row.predicted, row.observed) for row in bins], kind="thread")
    bin_dots(plot, bins)
    sentence = (
        "Rows are grouped by the probability that you gave your favourite class. Below the diagonal you "
        "were too sure, and above it too modest."
    )
    columns = ("Highest probability", "Share right", "Rows")
    return Chart(title, sentence, plot.svg(title), *table(columns, bins))


def _frame(calibration: Calibration, probabilities: bool) -> Plot:
    """The isotonic fit's ends follow single rows, so they don't set the range."""
    curve = calibration.curve
    values = [curve[0].predicted, curve[-1].predicted, *(row.observed for row in calibration.bins)]
    if len(curve) == 1:
        values += [curve[0].low, curve[0].high, curve[0].predicted * 0.9, curve[0].predicted * 1.1]
    return square(values, probabilities=probabilities)


def _every_few(rows: Sequence[Sequence[float]]) -> list[Sequence[float]]:
    return [*rows[: -1 : len(rows) // 25 + 1], rows[-1]]
