"""What teams said of their models, against how they did."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, sentences, table
from competition.charts.debrief_charts import correlation_words, strays, team_dots, without_strays
from competition.charts.plot import Plot
from competition.charts.rank_charts import score_title
from scoring.debrief import Family, TeamResult, rank_correlation
from scoring.language import _
from scoring.metrics import Metric


def model_families(families: Sequence[Family], metric: Metric) -> Chart:
    title = _("Private score by model family")
    # Teams take turns between three heights, so that equal scores don't hide one another.
    points = [
        (score, index + 0.13 * (turn % 3))
        for index, family in enumerate(families)
        for turn, score in enumerate(family.scores)
    ]
    x = without_strays(score_title(metric, private=True), [score for score, _height in points])
    plot = Plot.of_rows(x, [family.name for family in families], row=36 if families else 80, room=215)
    if not families:
        plot.note(_("No team named its model"))
    else:
        for index in range(1, len(families)):
            plot.line([(x.start, index - 0.5), (x.end, index - 0.5)], 0, kind="grid")
        plot.dots(points, key=_("Team"), faint=len(points) > 60)
        plot.dots([(family.median, index - 0.25) for index, family in enumerate(families)], 5, _("Median"))
    sentence = sentences(
        _(
            "Teams chose their own family, so a difference may come from the teams as much as from the "
            "method."
        ),
        strays(plot, points),
    )
    rows = [
        (name, len(scores), median, min(scores, key=metric.sort_key)) for name, median, scores in families
    ]
    return Chart(
        title, sentence, plot.svg(title), *table((_("Family"), _("Teams"), _("Median"), _("Best")), rows, 5)
    )


def parameters_against_score(teams: Sequence[TeamResult], metric: Metric) -> Chart:
    title = _("Private score by number of parameters")
    rows = [(team.team, team.parameters, team.private) for team in teams if team.parameters is not None]
    points = [(max(parameters, 1), score) for _team, parameters, score in rows]
    plot = Plot(
        scales.logarithmic(_("Parameters (log scale)"), [x for x, _y in points]),
        without_strays(_("Private {metric}", metric=metric.title), [y for _x, y in points]),
    )
    left_out = team_dots(plot, points, [row[0] for row in rows])
    sentence = sentences(
        _(
            "Each dot is a team, scored by {metric}. More parameters tend to fit the training data better, "
            "but on new data they help only up to a point.",
            metric=score_title(metric),
        ),
        left_out,
    )
    return Chart(
        title, sentence, plot.svg(title), *table((_("Team"), _("Parameters"), metric.title), rows, 5)
    )


def cv_against_score(teams: Sequence[TeamResult], metric: Metric) -> Chart:
    title = _("Did cross-validation predict the private score?")
    rows = [(team.team, team.cv_score, team.private) for team in teams if team.cv_score is not None]
    points = [(claimed, score) for _team, claimed, score in rows]
    x = without_strays(
        _("Own cross-validated {metric}", metric=metric.title), [value for point in points for value in point]
    )
    plot = Plot(x, x.titled(_("Private {metric}", metric=metric.title)))
    if points:
        plot.diagonal(_("As the team expected"))
    left_out = team_dots(plot, points, [row[0] for row in rows])
    worse = sum(metric.sort_key(score) > metric.sort_key(claimed) for claimed, score in points)
    correlation = rank_correlation([x for x, _y in points], [y for _x, y in points])
    sentence = sentences(
        _(
            "Each dot is a team; {worse:,} of {teams:,} did worse than they expected. Cross-validation "
            "flatters a model that was chosen on the same folds, but a shift that all teams share may only "
            "mean that the private rows were harder or easier.",
            worse=worse,
            teams=len(points),
        ),
        correlation_words(correlation),
        left_out,
    )
    columns = (_("Team"), _("Cross-validated"), _("Private"))
    return Chart(title, sentence, plot.svg(title), *table(columns, rows, 5))
