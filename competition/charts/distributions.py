"""Bar charts and histograms."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from competition.charts import markup, scales
from competition.charts.chart import Chart, number
from competition.charts.plot import Plot
from scoring.language import _, ngettext

MAX_BARS = 25


def bars(
    title: str,
    sentence: str,
    labels: Sequence[str],
    counts: Sequence[float],
    *,
    columns: tuple[str, str] = (_("Value"), _("Rows")),
) -> Chart:
    """One bar for each label, in the order given. Past 25, the largest are kept and the rest added up."""
    rows = list(zip(labels, counts, strict=True))
    drawn = rows
    if len(rows) > MAX_BARS:
        by_size = sorted(range(len(rows)), key=lambda index: -rows[index][1])
        rest = by_size[MAX_BARS - 1 :]
        drawn = [rows[index] for index in sorted(by_size[: MAX_BARS - 1])]
        others = ngettext("{count:,} other", "{count:,} others", len(rest))
        drawn.append((others, sum(rows[index][1] for index in rest)))
    plot = labelled_bars(columns[1], [(label, 0, count, 1) for label, count in drawn])
    return plot.chart(title, sentence, columns, rows)


def error_terms(title: str, sentence: str, steps: Sequence[tuple[str, float, float, int]]) -> Chart:
    """A waterfall chart of the terms of a squared error."""
    rows = [(label, length) for label, _start, length, _series in steps]
    return labelled_bars(_("Mean squared error"), steps).chart(title, sentence, (_("Term"), _("Value")), rows)


def labelled_bars(axis: str, rows: Sequence[tuple[str, float, float, int]]) -> Plot:
    """Each row is a name, where its bar starts, its signed length and its series."""
    ends = [0, *(end for _, start, length, _ in rows for end in (start, start + length))]
    room = max((markup.width(number(length)) for _, _, length, _ in rows), default=0) + 4
    ends.append(max(ends) + (max(ends) - min(ends)) * room / (300 - min(room, 150)))
    whole = all(length == int(length) for _, _, length, _ in rows)
    x = scales.linear(axis, ends, whole=whole, pad=0)
    plot = Plot.of_rows(x, [name for name, *_ in rows], row=24 if len(rows) > 6 else 36)
    for index, (_name, start, length, series) in enumerate(rows):
        plot.box((start, index - 0.36), (start + length, index + 0.36), series)
        plot.label((max(start, start + length), index), number(length), (5, 0), "chart-tick")
    return plot


def histogram(
    stored: Sequence[Any],
    *,
    title: str = _("Your predictions"),
    sentence: str = "",
    axis: str = _("Prediction"),
    counted: str = _("Rows"),
) -> Chart:
    """Takes a `scoring.histogram.Histogram`, or the list of three lists that JSON makes of one."""
    edges, counts, classes = stored
    if classes:
        sentence = sentence or _(
            "How many rows went to each class: the one that you named, or thought most probable."
        )
        return bars(title, sentence, classes, counts, columns=(_("Class"), _("Rows")))
    constant = edges[0] == edges[-1]
    x = scales.linear(axis, edges, pad=0.02)
    plot = Plot(x, scales.linear(counted, [0, max(counts) * 1.06], whole=True, pad=0))
    half = (x.end - x.start) / 50 if edges[-1] - edges[0] < (x.end - x.start) / 2 else 0
    rows = [(low, high, count) for (low, high), count in zip(pairwise(edges), counts, strict=True)]
    for low, high, count in rows:
        plot.box((low - half, 0), (high + half, count))
    sentence = sentence or (
        _(
            "You predicted {value} for every row, so your model tells no row from another.",
            value=number(edges[0]),
        )
        if constant
        else _(
            "How many test rows got each prediction. A wide spread means that your model tells rows apart, "
            "but not that it is right."
        )
    )
    return plot.chart(title, sentence, (_("From"), _("To"), counted), rows)


_BINS = 20


def grade_distribution(points: Sequence[float], out_of: float) -> Chart:
    counts, out_of = [0] * _BINS, max([out_of, *points])  # a bonus can take a grade past it
    for own in points:
        counts[min(int(round(own / out_of * _BINS, 9)), _BINS - 1)] += 1
    edges = [out_of * index / _BINS for index in range(_BINS + 1)]
    title, sentence = _("Grades"), _("How many students have each number of points.")
    stored = (edges, counts, ())
    return histogram(stored, title=title, sentence=sentence, axis=_("Points"), counted=_("Students"))
