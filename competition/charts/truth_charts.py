"""A submission against the known truth."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, number, table
from competition.charts.distributions import labelled_bars
from competition.charts.plot import Plot
from scoring.truth import TruthHistograms, TruthReport

_TEAMS_DRAWN = 20


def error_parts(truth: TruthReport) -> Chart:
    title = "What you could have avoided"
    steps = [
        ("Noise", 0, truth.noise, 0),
        ("Reducible error", truth.noise, truth.reducible, 2),
        ("Luck", truth.noise + truth.reducible, truth.luck, 3),
        ("Your squared error", 0, truth.mse, 1),
    ]
    sentence = (
        f"The oracle, who knows the truth, still scores {number(truth.noise)}: that is noise. Your distance "
        f"from the truth adds {number(truth.reducible)}, the only part that a better model reduces. Luck is "
        "whether the noise happened to fall your way (negative) or against you."
    )
    rows = [(label, length) for label, _, length, _ in steps]
    svg = labelled_bars("Mean squared error", steps).svg(title)
    return Chart(title, sentence, svg, *table(("Term", "Value"), rows))


def class_error_parts(teams: Sequence[str], truths: Sequence[TruthReport]) -> Chart:
    """Give the teams best first."""
    title = "Skill and luck"
    drawn = truths[:_TEAMS_DRAWN]
    reducible = [(truth.reducible, index) for index, truth in enumerate(drawn)]
    scored = [(truth.reducible + truth.luck, index) for index, truth in enumerate(drawn)]
    x = scales.linear("Squared error above the oracle's", [0, *(value for value, _ in reducible + scored)])
    plot = Plot.of_rows(x, teams[:_TEAMS_DRAWN])
    plot.upright(0, "Oracle")
    for pair in zip(reducible, scored, strict=True):
        plot.line(pair, 0, kind="thread")
    plot.dots(reducible, 2, "Reducible error")
    plot.dots(scored, 1, "With luck, as scored")
    sentence = (
        "Each team's squared error is noise, which is the same for all, plus reducible error plus luck. The "
        "squares show how close it came to the truth; the circles add the luck that it had on these rows."
    )
    if len(truths) > _TEAMS_DRAWN:
        sentence += f" The chart shows the top {_TEAMS_DRAWN}."
    rows = [
        (team, truth.mse, truth.reducible, truth.noise, truth.luck, truth.distance)
        for team, truth in zip(teams, truths, strict=True)
    ]
    columns = ("Team", "Squared error", "Reducible error", "Noise", "Luck", "Mean distance to the truth")
    return Chart(title, sentence, plot.svg(title), *table(columns, rows))


def predicted_against_truth(truth: TruthReport) -> Chart:
    title = "Your predictions against the truth"
    name = "True probability" if truth.histograms else "True mean"
    x = scales.linear(name, [value for point in truth.points for value in point])
    plot = Plot(x, x.titled("Predicted"))
    plot.diagonal("Oracle")
    plot.dots(truth.points, key=f"{len(truth.points)} rows", faint=True)
    sentence = (
        "There is no noise in this picture: a perfect model would put every dot on the diagonal. On average "
        f"you are {number(truth.distance, 3)} from the truth."
    )
    rows = sorted(truth.points)[:: len(truth.points) // 50 + 1]
    return Chart(title, sentence, plot.svg(title), *table((name, "Predicted"), rows))


def truth_histograms(found: TruthHistograms) -> Chart:
    title = "The spread of your probabilities, and of the true ones"
    step = 1 / len(found.true)
    rows = [
        (index * step, (index + 1) * step, *shares)
        for index, shares in enumerate(zip(found.predicted, found.true, strict=True))
    ]
    y = scales.linear("Share of rows", [0, 1.06 * max(found.predicted + found.true)], pad=0)
    plot = Plot(scales.linear("Probability", [0, 1], pad=0.02), y)
    for low, high, predicted, true in rows:
        plot.box((low + step * 0.08, 0), ((low + high) / 2, predicted), 1, "Yours (left)")
        plot.box(((low + high) / 2, 0), (high - step * 0.08, true), 2, "True (right)")
    sentence = (
        f"The Kullback–Leibler divergence between the two is {number(found.divergence, 3)}; 0 means the same "
        "shape. It ignores which row has which value, so it is not a score."
    )
    return Chart(title, sentence, plot.svg(title), *table(("From", "To", "Your share", "True share"), rows))
