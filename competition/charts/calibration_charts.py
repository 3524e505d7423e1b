"""Reliability diagrams: the coarse public one, and calibration in full for after the reveal."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, number, sentences
from competition.charts.distributions import error_terms
from competition.charts.plot import Plot
from scoring.calibration import Bin
from scoring.consistency import Calibration
from scoring.language import _


def reliability(
    bins: Sequence[Sequence[float]], *, probabilities: bool, title: str = _("Reliability")
) -> Chart:
    """The public diagram. Each bin is (mean prediction, mean outcome, rows), already rounded."""
    if not bins:
        plot = Plot(scales.linear("", []), scales.linear("", []), height=60)
        plot.note(_("No diagram"))
        sentence = _("A reliability diagram needs probabilities or numbers, and at least 100 public rows.")
    else:
        values = [value for row in bins for value in row[:2]]
        plot = square_plot(values if probabilities else _with_room(values), probabilities=probabilities)
        plot.diagonal(_("Perfect calibration"))
        plot.line([(row[0], row[1]) for row in bins], kind="thread")
        bin_dots(plot, bins)
        outcome = _("how often the event happened") if probabilities else _("the mean outcome")
        sentence = _(
            "Each dot is a group of rows with similar predictions, set against {outcome}. Above the "
            "diagonal you predicted too low, and below it too high. Small gaps come by chance, and from "
            "rounding to two digits.",
            outcome=outcome,
        )
    rows = [(predicted, observed, int(count)) for predicted, observed, count in bins]
    return plot.chart(title, sentence, (_("Mean prediction"), _("Mean outcome"), _("Rows")), rows)


def _with_room(values: Sequence[float]) -> list[float]:
    """Widens the range, as a narrow one would turn one step of rounding into a gulf."""
    middle = (min(values) + max(values)) / 2
    return [*values, middle * 0.8, middle * 1.2]


def square_plot(values: Sequence[float], *, probabilities: bool) -> Plot:
    """A plot whose axes cover the same range, so that the diagonal runs from corner to corner."""
    if not probabilities:
        axis = scales.linear(_("Predicted"), values, pad=0.06)
        return Plot(axis, axis.titled(_("Observed")))
    # Rare events would huddle in one corner of the unit square.
    top = max(values, default=1) * 1.1
    axis = scales.linear(_("Predicted probability"), [0, top if 0 < top < 0.6 else 1])
    return Plot(axis, axis.titled(_("Observed frequency")))


def bin_dots(plot: Plot, bins: Sequence[Sequence[float]]) -> None:
    names = [
        _("Predicted {predicted}, observed {observed}", predicted=number(row[0]), observed=number(row[1]))
        for row in bins
    ]
    plot.dots([(row[0], row[1]) for row in bins], key=_("Groups of rows"), names=names)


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
    return plot.chart(title, sentence, columns, calibration.bins)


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
    sentence = sentences(sentence, calibration.dependence.sentence)
    if sum(row.rows for row in calibration.bins) < 300 and not calibration.beyond_chance:
        sentence = sentences(sentence, _("With so few rows, only a large miscalibration would show."))
    columns = (_("Prediction"), _("Local regression"), _("Isotonic fit"), _("Band from"), _("Band to"))
    return plot.chart(title, sentence, columns, _every_few(curve))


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
    return error_terms(title, sentence, steps)


def confidence(bins: Sequence[Bin]) -> Chart:
    title = _("How sure you were, and how often right")
    unit = square_plot([1], probabilities=True)
    plot = Plot(unit.x.titled(_("Your highest probability")), unit.y.titled(_("Share classed correctly")))
    plot.diagonal(_("Perfect calibration"))
    plot.line([(row.predicted, row.observed) for row in bins], kind="thread")
    bin_dots(plot, bins)
    sentence = _(
        "Rows are grouped by the probability that you gave your favourite class. Below the diagonal you "
        "were too sure, and above it too modest."
    )
    columns = (_("Highest probability"), _("Share right"), _("Rows"))
    return plot.chart(title, sentence, columns, bins)


def _frame(calibration: Calibration, probabilities: bool) -> Plot:
    """An empty square plot. The isotonic fit's ends follow single rows, so they don't set the range."""
    curve = calibration.curve
    values = [curve[0].predicted, curve[-1].predicted, *(row.observed for row in calibration.bins)]
    if len(curve) == 1:
        values += [curve[0].low, curve[0].high, curve[0].predicted * 0.9, curve[0].predicted * 1.1]
    return square_plot(values, probabilities=probabilities)


def _every_few(rows: Sequence[Sequence[float]]) -> list[Sequence[float]]:
    return [*rows[: -1 : len(rows) // 25 + 1], rows[-1]]
