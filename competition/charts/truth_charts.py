"""A submission against the known truth."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, number, sentences, shows_the_top
from competition.charts.distributions import error_terms
from competition.charts.plot import Plot
from scoring.language import _, ngettext
from scoring.truth import TruthHistograms, TruthReport

_TEAMS_DRAWN = 20


def error_parts(truth: TruthReport) -> Chart:
    title = _("What you could have avoided")
    steps = [
        (_("Noise"), 0, truth.noise, 0),
        (_("Reducible error"), truth.noise, truth.reducible, 2),
        (_("Luck"), truth.noise + truth.reducible, truth.luck, 3),
        (_("Your squared error"), 0, truth.mse, 1),
    ]
    sentence = _(
        "The oracle, who knows the truth, still scores {noise}: that is noise. Your distance from the truth "
        "adds {reducible}, the only part that a better model reduces. Luck is whether the noise happened to "
        "fall your way (negative) or against you.",
        noise=number(truth.noise),
        reducible=number(truth.reducible),
    )
    return error_terms(title, sentence, steps)


def class_error_parts(teams: Sequence[str], truths: Sequence[TruthReport]) -> Chart:
    """Each team's reducible error and luck. Give the teams best first."""
    title = _("Skill and luck")
    drawn = truths[:_TEAMS_DRAWN]
    reducible = [(truth.reducible, index) for index, truth in enumerate(drawn)]
    scored = [(truth.reducible + truth.luck, index) for index, truth in enumerate(drawn)]
    x = scales.linear(
        _("Squared error above the oracle's"), [0, *(value for value, _row in reducible + scored)]
    )
    plot = Plot.of_rows(x, teams[:_TEAMS_DRAWN])
    plot.upright(0, _("Oracle"))
    for pair in zip(reducible, scored, strict=True):
        plot.line(pair, 0, kind="thread")
    plot.dots(reducible, 2, _("Reducible error"))
    plot.dots(scored, 1, _("With luck, as scored"))
    sentence = _(
        "Each team's squared error is noise, which is the same for all, plus reducible error plus luck. The "
        "squares show how close it came to the truth; the circles add the luck that it had on these rows."
    )
    sentence = sentences(sentence, shows_the_top(_TEAMS_DRAWN, len(truths)))
    rows = [
        (team, truth.mse, truth.reducible, truth.noise, truth.luck, truth.distance)
        for team, truth in zip(teams, truths, strict=True)
    ]
    terms = (_("Squared error"), _("Reducible error"), _("Noise"), _("Luck"))
    columns = (_("Team"), *terms, _("Mean distance to the truth"))
    return plot.chart(title, sentence, columns, rows)


def predicted_against_truth(truth: TruthReport) -> Chart:
    title = _("Your predictions against the truth")
    name = _("True probability") if truth.histograms else _("True mean")
    x = scales.linear(name, [value for point in truth.points for value in point])
    plot = Plot(x, x.titled(_("Predicted")))
    plot.diagonal(_("Oracle"))
    plot.dots(truth.points, key=ngettext("{count} row", "{count} rows", len(truth.points)), faint=True)
    sentence = _(
        "There is no noise in this picture: a perfect model would put every dot on the diagonal. On average "
        "you are {distance} from the truth.",
        distance=number(truth.distance, 3),
    )
    rows = sorted(truth.points)[:: len(truth.points) // 50 + 1]
    return plot.chart(title, sentence, (name, _("Predicted")), rows)


def truth_histograms(found: TruthHistograms) -> Chart:
    title = _("The spread of your probabilities, and of the true ones")
    step = 1 / len(found.true)
    rows = [
        (index * step, (index + 1) * step, *shares)
        for index, shares in enumerate(zip(found.predicted, found.true, strict=True))
    ]
    y = scales.linear(_("Share of rows"), [0, 1.06 * max(found.predicted + found.true)], pad=0)
    plot = Plot(scales.linear(_("Probability"), [0, 1], pad=0.02), y)
    for low, high, predicted, true in rows:
        plot.box((low + step * 0.08, 0), ((low + high) / 2, predicted), 1, _("Yours (left)"))
        plot.box(((low + high) / 2, 0), (high - step * 0.08, true), 2, _("True (right)"))
    sentence = _(
        "The Kullback–Leibler divergence between the two is {divergence}; 0 means the same shape. It "
        "ignores which row has which value, so it is not a score.",
        divergence=number(found.divergence, 3),
    )
    return plot.chart(title, sentence, (_("From"), _("To"), _("Your share"), _("True share")), rows)
