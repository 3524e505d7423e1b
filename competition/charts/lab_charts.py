"""The bias–variance lab: one method's fits, and several methods side by side."""

from collections.abc import Sequence
from typing import Protocol

from competition.charts import scales
from competition.charts.chart import Chart, number, sentences
from competition.charts.plot import Plot
from scoring.language import _
from scoring.simulation import LabChart

_METHODS_DRAWN = 15
# One wild method must not flatten the bars of all the others.
_MAX_BAR = 4
_CLEARLY_LARGER = 2


class LabMethod(Protocol):
    method: str
    squared_bias: float
    variance: float
    noise: float

    @property
    def expected_mse(self) -> float: ...


def verdict(tried: LabMethod) -> str:
    bias, variance = max(tried.squared_bias, 0), tried.variance
    if bias > _CLEARLY_LARGER * variance:
        advice = _(
            "Most of what you could avoid is bias: the fits miss in the same way. Try a more flexible method."
        )
    elif variance > _CLEARLY_LARGER * bias:
        advice = _(
            "Most of what you could avoid is variance: the fits differ from one training set to the next. "
            "See whether a simpler method gains more in variance than it loses in bias."
        )
    else:
        advice = _("Bias and variance are of a like size, so lowering one may well raise the other as much.")
    return sentences(
        _(
            "On new data, expect a squared error of {expected_mse}, of which {noise} is noise that no "
            "method can remove.",
            expected_mse=number(tried.expected_mse, 3),
            noise=number(tried.noise, 3),
        ),
        advice,
    )


def fits_around_truth(curves: LabChart) -> Chart:
    title = _("Your {count} fits", count=len(curves.fits))
    values = sorted(value for fit in curves.fits for value in fit)
    tail = len(values) // 100  # a polynomial's wild ends run off the chart
    plot = Plot(
        scales.linear(curves.x_title, curves.x),
        scales.linear(_("Prediction"), [*curves.truth, values[tail], values[-1 - tail]]),
    )
    if curves.x == curves.truth:  # with several features, neighbours along the axis are unrelated rows
        cloud = [point for fit in curves.fits for point in zip(curves.x, fit, strict=True)]
        plot.dots(cloud, 0, _("Each fit"), faint=True)
        plot.dots(list(zip(curves.x, curves.mean, strict=True)), 2, _("Their mean"))
    else:
        for fit in curves.fits:
            plot.line(zip(curves.x, fit, strict=True), 0, _("Each fit"), "thread")
        plot.line(zip(curves.x, curves.mean, strict=True), 2, _("Their mean"))
    plot.line(zip(curves.x, curves.truth, strict=True), 3, _("The truth"))
    sentence = _(
        "The gap between their mean and the truth is bias. Their spread around that mean is variance."
    )
    rows = [
        (x, truth, mean, min(fits), max(fits))
        for x, truth, mean, *fits in zip(curves.x, curves.truth, curves.mean, *curves.fits, strict=True)
    ]
    columns = (curves.x_title, _("Truth"), _("Mean of the fits"), _("Lowest"), _("Highest"))
    return plot.chart(title, sentence, columns, rows[::4])


def trade_off(methods: Sequence[LabMethod]) -> Chart:
    """Stacked bars for the latest methods, from the least variance to the most. Give them oldest first."""
    title = _("The trade-off")
    drawn = sorted(methods[-_METHODS_DRAWN:], key=lambda tried: tried.variance)
    totals = [tried.noise + max(tried.squared_bias, 0) + tried.variance for tried in drawn]
    end = min(max(totals), _MAX_BAR * sorted(totals)[(len(totals) - 1) // 2])
    x = scales.linear(_("Expected squared error"), [0, 1.25 * end], pad=0)
    plot = Plot.of_rows(x, [tried.method for tried in drawn], row=24 if len(drawn) > 6 else 36)
    for index, tried in enumerate(drawn):
        start = 0.0
        for key, length, series in (
            (_("Noise"), tried.noise, 0),
            (_("Squared bias"), max(tried.squared_bias, 0), 2),
            (_("Variance"), tried.variance, 1),
        ):
            stop = min(start + length, end)
            plot.box((start, index - 0.36), (stop, index + 0.36), series, key)
            start = stop
        cut = "… " if totals[index] > end else ""
        plot.label((start, index), cut + number(tried.expected_mse, 3), (5, 0), "chart-tick")
    best = min(methods, key=lambda tried: tried.expected_mse)
    sentence = (
        _(
            "Down the chart variance grows, and bias tends to shrink. The best so far is “{method}”.",
            method=best.method,
        )
        if len(drawn) > 1
        else _("Try a simpler method and a more flexible one, and see bias give way to variance.")
    )
    rows = [(one.method, one.squared_bias, one.variance, one.noise, one.expected_mse) for one in drawn]
    columns = (_("Method"), _("Squared bias"), _("Variance"), _("Noise"), _("Expected squared error"))
    return plot.chart(title, sentence, columns, rows)
