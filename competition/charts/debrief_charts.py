"""Charts of the whole class after the reveal, and of what teams said of their models."""

from collections.abc import Sequence
from datetime import datetime
from statistics import quantiles
from typing import Any

from competition.charts import markup, scales
from competition.charts.chart import Chart, number, sentences
from competition.charts.plot import Plot, Point
from competition.charts.rank_charts import score_title
from scoring.debrief import Crowd, Family, Overfitting, Race, RankMove, Skill, TeamResult, rank_correlation
from scoring.language import _, ngettext
from scoring.metrics import Metric
from scoring.shapes import Pooling

_COMBINED_BY = {
    Pooling.VOTE: _("majority vote"),
    Pooling.RANK: _("mean rank"),
    Pooling.MEAN: _("mean prediction"),
}


def axis_without_outliers(title: str, values: Sequence[float], keep: Sequence[float] = ()) -> scales.Axis:
    """An axis that leaves out far outliers, so that one broken file doesn't squash the class into a line."""
    if len(values) >= 5:
        low, _, high = quantiles(values, method="inclusive")
        reach = 10 * (high - low)
        values = [value for value in values if not reach or low - reach <= value <= high + reach]
    return scales.linear(title, [*values, *keep], pad=0.05)


def team_scatter(
    plot: Plot,
    title: str,
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    *text: str,
    digits: int = 4,
) -> Chart:
    """A dot for each row of a team, its x and its y. A last sentence counts any off the axes."""
    points = [(max(x, 1) if plot.x.logarithmic else x, y) for _team, x, y, *_rest in rows]
    if not points:
        plot.note(_("Nothing to show"))
    plot.dots(points, names=[row[0] for row in rows])
    return plot.chart(title, sentences(*text, outlier_note(plot, points)), columns, rows, digits)


def outlier_note(plot: Plot, points: Sequence[Point]) -> str:
    count = sum(not plot.holds(point) for point in points)
    far_off = ngettext("One team lies far off the chart.", "{count:,} teams lie far off the chart.", count)
    return far_off if count else ""


def correlation_words(correlation: float | None) -> str:
    if correlation is None:
        return ""
    return _("The rank correlation is {correlation}.", correlation=number(round(correlation, 2)))


def public_against_private(moves: Sequence[RankMove]) -> Chart:
    title = _("Public rank against private rank")
    x = scales.ranks(_("Public rank"), len(moves))
    plot = Plot(x, x.titled(_("Private rank")).reversed())
    plot.diagonal(_("Same rank on both boards"))
    correlation = rank_correlation([move.public for move in moves], [move.private for move in moves])
    sentence = _(
        "Each dot is a team. Those above the line rose at the reveal, and those below it fell: they "
        "were lucky on the public rows, or had tuned their model to them."
    )
    rows = [(*move, move.public - move.private) for move in moves]
    columns = (_("Team"), _("Public rank"), _("Private rank"), _("Places gained"))
    return team_scatter(plot, title, columns, rows, sentence, correlation_words(correlation))


def race(found: Race, metric: Metric) -> Chart:
    title = _("The race")
    steps = [*(step for run in found.leaders for step in run.steps), *found.record]
    scores = [score for _time, score in steps]
    y = axis_without_outliers(
        _("Best public {metric}", metric=metric.title), scores, [run.steps[-1][1] for run in found.leaders]
    )
    if found.end is None:
        plot = Plot(scales.linear("", []), y)
        plot.note(_("No submissions"))
    else:
        start = found.record[0][0]
        plot = Plot(scales.clock(_("Time ({zone})", zone=start.tzname()), start, found.end), y)
        plot.line(_stairs(found.record, found.end), 0, _("Best of all teams"), "halo")
        for series, run in enumerate(found.leaders, start=1):
            stairs = _stairs(run.steps, found.end)
            plot.line(stairs, series, f"{series}. {markup.shorten(run.team, 165)}")
            plot.dots(stairs[:1], series, names=[run.team])
    changes = {0: _("The lead never changed hands."), 2: _("The lead changed hands twice.")}.get(
        found.lead_changes
    ) or ngettext(
        "The lead changed hands once.", "The lead changed hands {count:,} times.", found.lead_changes
    )
    sentence = sentences(
        _("The best public score so far, for the teams that ended on top of the public board."),
        changes,
        _("Small late gains often fit the public rows and nothing else."),
    )
    rows = [(run.team, f"{at:%Y-%m-%d %H:%M %Z}", score) for run in found.leaders for at, score in run.steps]
    return plot.chart(title, sentence, (_("Team"), _("Time"), metric.title), rows, 5)


def _stairs(steps: Sequence[tuple[datetime, float]], end: datetime) -> list[Point]:
    until = [at for at, _ in steps[1:]] + [end]
    return [
        (at.timestamp(), score) for (since, score), to in zip(steps, until, strict=True) for at in (since, to)
    ]


def gap_against_submissions(found: Overfitting, metric: Metric) -> Chart:
    title = _("Does submitting more overfit the public board?")
    plot = Plot(
        scales.linear(_("Submissions"), [0, *(gap.submissions for gap in found.gaps)], whole=True),
        axis_without_outliers(_("Private worse than public by"), [gap.gap for gap in found.gaps], [0]),
    )
    plot.level(0, _("Same {metric} on both boards", metric=metric.title))
    sentence = _(
        "Each dot is a team. The best of many tries flatters the public score, so the gap tends to rise "
        "to the right. A shift that all teams share only means that one board drew harder rows."
    )
    columns = (_("Team"), _("Submissions"), _("Private worse than public by"))
    return team_scatter(plot, title, columns, found.gaps, sentence, correlation_words(found.correlation))


def discrimination_against_calibration(skills: Sequence[Skill], *, probabilities: bool) -> Chart:
    title = _("Ranking well is not being calibrated")
    across, up = (
        (_("AUC"), _("Calibration error")) if probabilities else (_("Discrimination"), _("Miscalibration"))
    )
    plot = Plot(
        axis_without_outliers(
            _("{metric} (higher is better)", metric=across), [skill.discrimination for skill in skills]
        ),
        axis_without_outliers(up, [skill.miscalibration for skill in skills], [0]),
    )
    sentence = _(
        "Each dot is a team, and the bottom right is best. At the top right, a team puts the rows in a "
        "good order, but its predictions can't be taken at face value. Chance alone keeps even a "
        "perfect model above zero."
    )
    return team_scatter(plot, title, (_("Team"), across, up), skills, sentence)


def average_of_teams(crowd: Crowd, metric: Metric, has_public_board: bool = True) -> Chart:
    title = _("What if the teams had pooled their predictions?")
    scores = [score for _teams, score in crowd.averages]
    pooled = (
        _("Teams pooled, from the top of the public board")
        if has_public_board
        else _("Teams pooled, in order of upload")
    )
    plot = Plot(
        scales.logarithmic(pooled, [1, crowd.teams])
        if crowd.teams > 50
        else scales.ranks(pooled, crowd.teams),
        axis_without_outliers(
            _("Private {metric}", metric=metric.title), scores, [crowd.best_team, crowd.median_team]
        ),
    )
    combined_by = _COMBINED_BY[crowd.combined_by]
    plot.level(crowd.median_team, _("Median team"))
    plot.line([(plot.x.start, crowd.best_team), (plot.x.end, crowd.best_team)], 2, _("Best team"), "guide")
    plot.line(crowd.averages, kind="thread")
    plot.dots(crowd.averages, key=combined_by.capitalize())
    place = _("first") if crowd.rank == 1 else _("in place {rank:,}", rank=crowd.rank)
    sentence = _(
        "The {combined_by} of all teams scores {score} on {metric}, and would have come {place} of "
        "{teams:,}. Different models make different errors, which partly cancel; but one wild submission "
        "can spoil a mean.",
        combined_by=combined_by,
        score=number(crowd.score, 5),
        metric=score_title(metric),
        place=place,
        teams=crowd.teams + 1,
    )
    return plot.chart(title, sentence, (_("Teams pooled"), metric.title), crowd.averages, 5)


def model_families(families: Sequence[Family], metric: Metric) -> Chart:
    title = _("Private score by model family")
    # Teams take turns between three heights, so that equal scores don't hide one another.
    points = [
        (score, index + 0.13 * (turn % 3))
        for index, family in enumerate(families)
        for turn, score in enumerate(family.scores)
    ]
    x = axis_without_outliers(score_title(metric, private=True), [score for score, _height in points])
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
        outlier_note(plot, points),
    )
    rows = [
        (name, len(scores), median, min(scores, key=metric.sort_key)) for name, median, scores in families
    ]
    return plot.chart(title, sentence, (_("Family"), _("Teams"), _("Median"), _("Best")), rows, 5)


def parameters_against_score(teams: Sequence[TeamResult], metric: Metric) -> Chart:
    title = _("Private score by number of parameters")
    rows = [(team.team, team.parameters, team.private) for team in teams if team.parameters is not None]
    points = [(max(parameters, 1), score) for _team, parameters, score in rows]
    plot = Plot(
        scales.logarithmic(_("Parameters (log scale)"), [x for x, _y in points]),
        axis_without_outliers(_("Private {metric}", metric=metric.title), [y for _x, y in points]),
    )
    sentence = _(
        "Each dot is a team, scored by {metric}. More parameters tend to fit the training data better, "
        "but on new data they help only up to a point.",
        metric=score_title(metric),
    )
    return team_scatter(plot, title, (_("Team"), _("Parameters"), metric.title), rows, sentence, digits=5)


def cv_against_score(teams: Sequence[TeamResult], metric: Metric) -> Chart:
    title = _("Did cross-validation predict the private score?")
    rows = [(team.team, team.cv_score, team.private) for team in teams if team.cv_score is not None]
    points = [(claimed, score) for _team, claimed, score in rows]
    x = axis_without_outliers(
        _("Own cross-validated {metric}", metric=metric.title), [value for point in points for value in point]
    )
    plot = Plot(x, x.titled(_("Private {metric}", metric=metric.title)))
    if points:
        plot.diagonal(_("As the team expected"))
    worse = sum(metric.sort_key(score) > metric.sort_key(claimed) for claimed, score in points)
    correlation = rank_correlation([x for x, _y in points], [y for _x, y in points])
    sentence = _(
        "Each dot is a team; {worse:,} of {teams:,} did worse than they expected. Cross-validation "
        "flatters a model that was chosen on the same folds, but a shift that all teams share may only "
        "mean that the private rows were harder or easier.",
        worse=worse,
        teams=len(points),
    )
    columns = (_("Team"), _("Cross-validated"), _("Private"))
    return team_scatter(plot, title, columns, rows, sentence, correlation_words(correlation), digits=5)
