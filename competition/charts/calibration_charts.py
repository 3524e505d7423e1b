"""Calibration in full, for after the reveal."""

from collections.abc import Sequence

from competition.charts.chart import Chart, number, sentences, table
from competition.charts.distributions import labelled_bars
from competition.charts.plot import Plot
from competition.charts.reliability_diagrams import bin_dots, square
from scoring.calibration import Bin
from scoring.consistency import Calibration
from scoring.language import _


def smooth_reliability(calibration: Calibration, *, probabilities: bool) -> Chart:
    title = _("Reliability: groups and a smooth curve")
    plot = _frame(calibration, probabilities)
    plot.diagonal(_("Perfect calibration"))
    bin_dots(plot, calibration.bins)
    if len(calibration.curve) > 1:
        plot.line([(point.predicted, point.smooth) for point in calibration.curve], 2, _("Local regression"))
    sentence = _(
        "What happened against what you predicted, in up to ten groups of rows and along a smooth curve. "
        "Above the diagonal you predicted too low, and below it too high. A curve flatter than the diagonal "
        "means that your predictions are too extreme. Its ends rest on few rows."
    )
    columns = (_("Mean prediction"), _("Mean outcome"), _("Rows"))
    return Chart(title, sentence, plot.svg(title), *table(columns, calibration.bins))


def isotonic_reliability(calibration: Calibration, *, probabilities: bool) -> Chart:
    title = _("Reliability: is the gap more than chance?")
    curve = calibration.curve
    plot = _frame(calibration, probabilities)
    fitted = [(point.predicted, point.isotonic) for point in curve]
    key = _("Range by chance (90%)")
    if len(curve) > 1:
        low = [(point.predicted, point.low) for point in curve]
        plot.band(low, [(point.predicted, point.high) for point in curve], key)
        plot.diagonal(_("Perfect calibration"))
        plot.line(fitted, key=_("Isotonic fit"))
        if len(curve) <= 10:
            plot.dots(fitted)
    else:
        at, half = curve[0].predicted, (plot.x.end - plot.x.start) / 60
        edges = (at - half, at + half)
        plot.band([(x, curve[0].low) for x in edges], [(x, curve[0].high) for x in edges], key)
        plot.diagonal(_("Perfect calibration"))
        plot.dots(fitted, key=_("Mean outcome"))
    verdict = (
        _("more than chance explains") if calibration.beyond_chance else _("no more than chance can give")
    )
    sentence = _(
        "The isotonic fit is the best never-falling curve through what happened. Were your predictions "
        "calibrated, at any one point it would lie in the band 9 times in 10. Your miscalibration is {mcb}, "
        "{verdict}: calibrated predictions average {chance_mcb} and seldom pass {chance_mcb_high}.",
        mcb=number(calibration.decomposition.mcb, 3),
        verdict=verdict,
        chance_mcb=number(calibration.chance_mcb, 3),
        chance_mcb_high=number(calibration.chance_mcb_high, 3),
    )
    if sum(row.rows for row in calibration.bins) < 300 and not calibration.beyond_chance:
        sentence = sentences(sentence, _("With so few rows, only a large miscalibration would show."))
    columns = (_("Prediction"), _("Local regression"), _("Isotonic fit"), _("Band from"), _("Band to"))
    return Chart(title, sentence, plot.svg(title), *table(columns, _every_few(curve)))


def decomposition(calibration: Calibration, *, probabilities: bool) -> Chart:
    title = _("Where your score comes from")
    score, mcb, dsc, unc = calibration.decomposition
    name = _("Brier score") if probabilities else _("MSE")
    steps = [
        (_("Uncertainty"), 0, unc, 0),
        (_("Discrimination"), unc, -dsc + 0.0, 3),
        (_("Miscalibration"), unc - dsc, mcb, 2),
        (_("Your {name}", name=name), 0, score, 1),
    ]
    sentence = _(
        "The best constant scores {unc}. Telling rows apart takes off {dsc}, and miscalibration adds {mcb}, "
        "which gives your {name} of {score}. Even calibrated predictions would show a miscalibration of "
        "about {chance_mcb} by chance.",
        unc=number(unc),
        dsc=number(dsc),
        mcb=number(mcb),
        name=name,
        score=number(score),
        chance_mcb=number(calibration.chance_mcb, 2),
    )
    rows = [(label, length) for label, _start, length, _series in steps]
    svg = labelled_bars(_("Mean squared error"), steps).svg(title)
    return Chart(title, sentence, svg, *table((_("Term"), _("Value")), rows))


def confidence(bins: Sequence[Bin]) -> Chart:
    title = _("How sure you were, and how often right")
    unit = square([1], probabilities=True)
    plot = Plot(unit.x.titled(_("Your highest probability")), unit.y.titled(_("Share classed correctly")))
    plot.diagonal(_("Perfect calibration"))
    plot.line([(row.predicted, row.observed) for row in bins], kind="thread")
    bin_dots(plot, bins)
    sentence = _(
        "Rows are grouped by the probability that you gave your favourite class. Below the diagonal you "
        "were too sure, and above it too modest."
    )
    columns = (_("Highest probability"), _("Share right"), _("Rows"))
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
