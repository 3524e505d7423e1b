"""Charts of predicted quantiles and intervals."""

from collections.abc import Sequence
from itertools import pairwise

from competition.charts import markup, scales
from competition.charts.chart import Cell, Chart, number, sentences
from competition.charts.plot import Plot
from competition.charts.scales import Axis, Tick
from scoring.language import _
from scoring.metrics.quantiles import place_of
from scoring.quantile_report import Fan, IntervalFigures, QuantileReport, nested_ends

_MIN_PIT_LEVELS = 3


def quantile_charts(report: QuantileReport) -> list[Chart]:
    pairs = list(zip(report.levels, report.shares_below, strict=True))
    return [
        *([coverage(report.intervals)] if report.intervals else []),
        quantile_calibration(pairs),
        *([pit_histogram(pairs)] if len(pairs) >= _MIN_PIT_LEVELS else []),
        *(fan_chart(fan, report.levels) for fan in report.fans),
    ]


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def coverage(intervals: Sequence[IntervalFigures]) -> Chart:
    ranges = [each.coverage_range or (each.coverage,) * 2 for each in intervals]
    shares = [*(end for ends in ranges for end in ends), *(each.level for each in intervals), 1]
    plot = Plot.of_rows(
        scales.linear(_("Share of outcomes inside"), [*shares, max(min(shares) - 0.1, 0)]),
        [_("{level} interval", level=_percent(each.level)) for each in intervals],
        row=32,
    )
    for row, ends in enumerate(ranges):
        plot.line([(end, row) for end in ends], kind="range")
    plot.dots([(each.level, row) for row, each in enumerate(intervals)], 2, _("Promised"))
    plot.dots([(each.coverage, row) for row, each in enumerate(intervals)], 1, _("Held, with its 95% range"))
    widest, (low, high) = intervals[0], ranges[0]
    if widest.coverage_range is None:
        verdict = ""
    elif low <= widest.level <= high:
        verdict = _("Chance can explain the gap in coverage.")
    elif high < widest.level:
        verdict = _("They missed too often for chance, so they are too narrow or in the wrong place.")
    else:
        verdict = _("They missed too seldom for chance, so they may be wider than they need be.")
    sentence = _(
        "Your {level} intervals held {coverage:.1%} of the outcomes, and were {width} wide on average.",
        level=_percent(widest.level),
        coverage=widest.coverage,
        width=number(widest.width, 3),
    )
    columns = (_("Interval"), _("Coverage"), _("From"), _("To"), _("Width"))
    rows: list[Sequence[Cell]] = [
        (_percent(each.level), each.coverage, *(each.coverage_range or (None, None)), each.width)
        for each in intervals
    ]
    return plot.chart(_("Coverage and width"), sentences(sentence, verdict), columns, rows, 3)


def quantile_calibration(pairs: Sequence[Sequence[float]], *, is_rounded: bool = False) -> Chart:
    """Each pair starts with a level, and the share of outcomes below the quantiles of that level."""
    points = [(pair[0], pair[1]) for pair in pairs]
    axis = scales.linear(_("Level of the quantile"), [0, 1])
    plot = Plot(axis, axis.titled(_("Share of outcomes below it")))
    plot.diagonal(_("Perfect calibration"))
    if len(points) > 2:
        plot.line(points, kind="thread")
    names = [
        _("Level {level:g}: {share} below", level=level, share=number(share, 3)) for level, share in points
    ]
    plot.dots(points, key=_("Your quantiles"), names=names)
    sentence = sentences(
        _(
            "A tenth of the outcomes should lie below the 0.1 quantile, and so on. Above the diagonal a "
            "quantile is too high, and below it too low. Dots that rise less steeply than the diagonal "
            "mean that you were too sure."
        ),
        _("Small gaps come by chance, and from rounding to two digits.") if is_rounded else "",
    )
    return plot.chart(_("Calibration of the quantiles"), sentence, (_("Level"), _("Share below")), points)


def pit_histogram(pairs: Sequence[tuple[float, float]]) -> Chart:
    """The probability integral transform, in the bins that the levels cut."""
    bins = [
        (low, high, max(up_to - below, 0))
        for (low, below), (high, up_to) in pairwise([(0, 0), *pairs, (1, 1)])
    ]
    heights = [share / (high - low) for low, high, share in bins]
    plot = Plot(
        scales.linear(_("Where the outcome fell among your quantiles"), [0, 1]),
        scales.linear(_("Times as often as promised"), [0, 1.5, *heights], pad=0),
    )
    for (low, high, _share), height in zip(bins, heights, strict=True):
        plot.box((low, 0), (high, height))
    plot.level(1, _("Perfect calibration"))
    sentence = _(
        "With true quantiles every bar would reach 1. High ends mean that your forecasts are too narrow, a "
        "hump that they are too wide, and a slope that they are biased."
    )
    columns = (_("From level"), _("To level"), _("Share of outcomes"))
    return plot.chart(_("PIT histogram"), sentence, columns, [tuple(map(float, each)) for each in bins])


def fan_chart(fan: Fan, levels: Sequence[float]) -> Chart:
    last = len(fan.observed) - 1
    marks = range(0, len(fan.times), last // 4 + 1)
    ticks = tuple(Tick(step, markup.shorten(fan.times[step], 130)) for step in marks)
    x = Axis(_("Time") if fan.times else _("Rows, from low predictions to high"), -0.5, last + 0.5, ticks)
    plot = Plot(x, scales.linear("", [*fan.observed, *(value for row in fan.quantiles for value in row)]))

    def line(place: int) -> list[tuple[float, float]]:
        return [(step, row[place]) for step, row in enumerate(fan.quantiles)]

    nested = nested_ends(list(levels))
    widths = ", ".join(_percent(levels[high] - levels[low]) for low, high in nested)
    for low, high in nested:
        plot.band(line(low), line(high), _("Intervals: {levels}", levels=widths), series=1)
    middle = 0 if len(levels) == 1 else place_of(0.5, tuple(levels))
    if middle is not None:
        plot.line(line(middle), 1, _("Median") if nested else _("Your quantile"), "fine")
    plot.dots(list(enumerate(fan.observed)), 2, _("Outcomes"))

    title, sentence = _fan_words(fan)
    shown = sorted({*(end for ends in nested for end in ends), *([] if middle is None else [middle])})
    columns = (_("Time") if fan.times else _("Row"), _("Outcome"), *(f"q{levels[at]:g}" for at in shown))
    names = fan.times or [str(step + 1) for step in range(last + 1)]
    rows: list[Sequence[Cell]] = [
        (name, outcome, *(row[at] for at in shown))
        for name, outcome, row in zip(names, fan.observed, fan.quantiles, strict=True)
    ]
    return plot.chart(title, sentence, columns, rows)


def _fan_words(fan: Fan) -> tuple[str, str]:
    if not fan.times:
        return _("Your quantiles and the outcomes"), _(
            "{count} rows drawn at random. Good bands widen where the outcomes scatter more.",
            count=len(fan.observed),
        )
    sentence = _("Your forecasts of {count} private periods, and what happened.", count=len(fan.times))
    if fan.series == 1:
        return _("Fan over time"), sentence
    which = _(
        "By its loss, the series {name} is number {place:,} of your {series:,}.",
        name=fan.name or _("shown"),
        place=fan.place,
        series=fan.series,
    )
    title = (
        _("Fan over time: your worst series")
        if fan.place == fan.series
        else _("Fan over time: a typical series")
    )
    return title, sentences(sentence, which)
