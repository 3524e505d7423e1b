"""What happened against what was predicted."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, number, table
from competition.charts.plot import Plot


def reliability(bins: Sequence[Sequence[float]], *, probabilities: bool, title: str = "Reliability") -> Chart:
    """Each bin is (mean prediction, mean outcome, rows)."""
    plot = square([value for row in bins for value in row[:2]], probabilities=probabilities)
    if not bins:
        plot.note("Too few rows for a diagram")
        sentence = "A reliability diagram needs at least 100 public rows."
    else:
        plot.diagonal("Perfect calibration")
        plot.line([(row[0], row[1]) for row in bins], kind="thread")
        bin_dots(plot, bins)
        outcome = "how often the event happened" if probabilities else "the mean outcome"
        sentence = (
            f"Each dot is a group of rows with similar predictions, set against {outcome}. "
            "Above the diagonal you predicted too low, and below it too high. Small gaps come by chance."
        )
    rows = [(predicted, observed, int(count)) for predicted, observed, count in bins]
    return Chart(title, sentence, plot.svg(title), *table(("Mean prediction", "Mean outcome", "Rows"), rows))


def square(values: Sequence[float], *, probabilities: bool) -> Plot:
    """Both axes cover the same range, so that the diagonal runs from corner to corner."""
    if not probabilities:
        axis = scales.linear("Predicted", values, pad=0.06)
        return Plot(axis, axis.titled("Observed"))
    # Rare events would huddle in one corner of the unit square.
    top = max(values, default=1) * 1.1
    axis = scales.linear("Predicted probability", [0, top if 0 < top < 0.6 else 1])
    return Plot(axis, axis.titled("Observed frequency"))


def bin_dots(plot: Plot, bins: Sequence[Sequence[float]]) -> None:
    names = [f"Predicted {number(row[0])}, observed {number(row[1])}" for row in bins]
    plot.dots([(row[0], row[1]) for row in bins], key="Groups of rows", names=names)
