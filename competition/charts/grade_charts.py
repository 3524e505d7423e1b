from collections.abc import Sequence
from itertools import pairwise

from competition.charts import scales
from competition.charts.chart import Chart
from competition.charts.distributions import count_axis
from competition.charts.plot import Plot
from scoring.language import _

_BINS = 20


def grade_distribution(points: Sequence[float], out_of: float) -> Chart:
    counts = [0] * _BINS
    for own in points:
        counts[min(int(round(own / out_of * _BINS, 9)), _BINS - 1)] += 1
    edges = [out_of * index / _BINS for index in range(_BINS + 1)]
    rows = [(low, high, count) for (low, high), count in zip(pairwise(edges), counts, strict=True)]
    plot = Plot(scales.linear(_("Points"), [0, out_of], pad=0.02), count_axis(counts).titled(_("Students")))
    for low, high, count in rows:
        plot.box((low, 0), (high, count))
    title, sentence = _("Grades"), _("How many students have each number of points.")
    return plot.chart(title, sentence, (_("From"), _("To"), _("Students")), rows)
