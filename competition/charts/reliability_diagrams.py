"""What happened against what was predicted."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, number, table
from competition.charts.plot import Plot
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
        plot = square(values if probabilities else _with_room(values), probabilities=probabilities)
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
    return Chart(
        title, sentence, plot.svg(title), *table((_("Mean prediction"), _("Mean outcome"), _("Rows")), rows)
    )


def _with_room(values: Sequence[float]) -> list[float]:
    """A range narrow enough to turn one step of rounding into a gulf would mislead."""
    middle = (min(values) + max(values)) / 2
    return [*values, middle * 0.8, middle * 1.2]


def square(values: Sequence[float], *, probabilities: bool) -> Plot:
    """Both axes cover the same range, so that the diagonal runs from corner to corner."""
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
