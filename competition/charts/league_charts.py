"""How a league has gone."""

from collections.abc import Sequence

import numpy as np

from competition.charts import scales
from competition.charts.chart import Chart
from competition.charts.plot import Plot
from scoring.language import _


def results_by_round(
    rounds: Sequence[int],
    named: Sequence[tuple[str, Sequence[float]]],
    everyone: Sequence[Sequence[float]],
    unit: str,
    *,
    higher_is_better: bool,
) -> Chart:
    """A few teams' results in each round, against the middle half of the class. Better is always up."""
    low, middle, high = np.quantile(everyone, [0.25, 0.5, 0.75], axis=0).tolist()
    y = scales.linear(unit, [*low, *high, *(value for _name, own in named for value in own)], pad=0.06)
    x = scales.ranks(_("Round"), rounds[-1])
    plot = Plot(x, y if higher_is_better else y.reversed(), height=200)

    def points(values: Sequence[float]) -> list[tuple[float, float]]:
        return list(zip(rounds, values, strict=True))

    plot.band(points(low), points(high), _("Middle half of the teams"))
    for series, (name, own) in enumerate(named, 1):
        plot.line(points(own), series)
        plot.dots(points(own), series, name)
    columns = (_("Round"), *(name for name, _own in named), _("Median"))
    rows = zip(rounds, *(own for _name, own in named), middle, strict=True)
    return plot.chart(_("Round by round"), _("What each round counts as. Better is up."), columns, rows)
