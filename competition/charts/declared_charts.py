"""What teams said of their models, against how they did."""

from collections.abc import Sequence

from competition.charts import scales
from competition.charts.chart import Chart, table
from competition.charts.debrief_charts import correlation_words, strays, team_dots, without_strays
from competition.charts.plot import Plot
from competition.charts.rank_charts import score_title
from scoring.debrief import Family, TeamResult, rank_correlation
from scoring.metrics import Metric


def model_families(families: Sequence[Family], metric: Metric) -> Chart:
    title = "Private score by model family"
    # Teams take turns between three heights, so that equal scores don't hide one another.
    points = [
        (score, index + 0.13 * (turn % 3))
        for index, family in enumerate(families)
        for turn, score in enumerate(family.scores)
    ]
    x = without_strays(score_title(metric, "Private"), [score for score, _ in points])
    plot = Plot.of_rows(x, [family.name for family in families], row=36 if families else 80, room=215)
    if not families:
        plot.note("No team named its model")
    else:
        for index in range(1, len(families)):
            plot.line([(x.start, index - 0.5), (x.end, index - 0.5)], 0, kind="grid")
        plot.dots(points, key="Team", faint=len(points) > 60)
        plot.dots([(family.median, index - 0.25) for index, family in enumerate(families)], 5, "Median")
    sentence = (
        "Teams chose their own family, so a difference may come from the teams as much as from the method."
        f"{strays(plot, points)}"
    )
    rows = [
        (name, len(scores), median, min(scores, key=metric.sort_key)) for name, median, scores in families
    ]
    return Chart(title, sentence, plot.svg(title), *table(("Family", "Teams", "Median", "Best"), rows, 5))


def parameters_against_score(teams: Sequence[TeamResult], metric: Metric) -> Chart:
    title = "Private score by number of parameters"
    rows = [(team.team, team.parameters, team.private) for team in teams if team.parameters is not None]
    points = [(max(parameters, 1), score) for _, parameters, score in rows]
    plot = Plot(
        scales.logarithmic("Parameters (log scale)", [x for x, _ in points]),
        without_strays(f"Private {metric.title}", [y for _, y in points]),
    )
    left_out = team_dots(plot, points, [row[0] for row in rows])
    sentence = (
        f"Each dot is a team, scored by {score_title(metric)}. More parameters tend to fit the training data "
        f"better, but on new data they help only up to a point.{left_out}"
    )
    return Chart(title, sentence, plot.svg(title), *table(("Team", "Parameters", metric.title), rows, 5))


def cv_against_score(teams: Sequence[TeamResult], metric: Metric) -> Chart:
    title = "Did cross-validation predict the private score?"
    rows = [(team.team, team.cv_score, team.private) for team in teams if team.cv_score is not None]
    points = [(claimed, score) for _, claimed, score in rows]
    x = without_strays(f"Own cross-validated {metric.title}", [value for point in points for value in point])
    plot = Plot(x, x.titled(f"Private {metric.title}"))
    if points:
        plot.diagonal("As the team expected")
    left_out = team_dots(plot, points, [row[0] for row in rows])
    worse = sum(metric.sort_key(score) > metric.sort_key(claimed) for claimed, score in points)
    correlation = rank_correlation([x for x, _ in points], [y for _, y in points])
    sentence = (
        f"Each dot is a team; {worse:,} of {len(points):,} did worse than they expected. Cross-validation "
        f"flatters a model that was chosen on the same folds, but a shift that all teams share may only "
        f"mean that the private rows were harder or easier.{correlation_words(correlation)}{left_out}"
    )
    columns = ("Team", "Cross-validated", "Private")
    return Chart(title, sentence, plot.svg(title), *table(columns, rows, 5))
