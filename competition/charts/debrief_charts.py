"""The class after the reveal."""

from collections.abc import Sequence
from datetime import datetime
from statistics import quantiles

from competition.charts import markup, scales
from competition.charts.chart import Chart, number, table
from competition.charts.plot import Plot, Point
from competition.charts.rank_charts import score_title
from scoring.crowd import Crowd, Skill
from scoring.debrief import Overfitting, Race, RankMove, rank_correlation
from scoring.metrics import Metric


def without_strays(title: str, values: Sequence[float], keep: Sequence[float] = ()) -> scales.Axis:
    """One broken submission must not squash the whole class into a line."""
    if len(values) >= 5:
        low, _, high = quantiles(values, method="inclusive")
        reach = 10 * (high - low)
        values = [value for value in values if not reach or low - reach <= value <= high + reach]
    return scales.linear(title, [*values, *keep], pad=0.05)


def team_dots(plot: Plot, points: Sequence[Point], teams: Sequence[str]) -> str:
    """Draws them, and returns words about any that the axes leave out."""
    if not points:
        plot.note("Nothing to show")
    plot.dots(points, names=teams)
    return strays(plot, points)


def strays(plot: Plot, points: Sequence[Point]) -> str:
    count = sum(not plot.holds(point) for point in points)
    who = "One team lies" if count == 1 else f"{count:,} teams lie"
    return f" {who} far off the chart." if count else ""


def correlation_words(correlation: float | None) -> str:
    return "" if correlation is None else f" The rank correlation is {number(round(correlation, 2))}."


def public_against_private(moves: Sequence[RankMove]) -> Chart:
    title = "Public rank against private rank"
    x = scales.ranks("Public rank", len(moves))
    plot = Plot(x, x.titled("Private rank").reversed())
    plot.diagonal("Same rank on both boards")
    team_dots(plot, [(move.public, move.private) for move in moves], [move.team for move in moves])
    correlation = rank_correlation([move.public for move in moves], [move.private for move in moves])
    sentence = (
        "Each dot is a team. Those above the line rose at the reveal, and those below it fell: they were "
        f"lucky on the public rows, or had tuned their model to them.{correlation_words(correlation)}"
    )
    rows = [(*move, move.public - move.private) for move in moves]
    columns = ("Team", "Public rank", "Private rank", "Places gained")
    return Chart(title, sentence, plot.svg(title), *table(columns, rows))


def race(found: Race, metric: Metric) -> Chart:
    title = "The race"
    scores = [score for run in found.leaders for _, score in run.steps] + [score for _, score in found.record]
    y = without_strays(f"Best public {metric.title}", scores, [run.steps[-1][1] for run in found.leaders])
    if found.end is None:
        plot = Plot(scales.linear("", []), y)
        plot.note("No submissions")
    else:
        start = found.record[0][0]
        plot = Plot(scales.clock(f"Time ({start.tzname()})", start, found.end), y)
        plot.line(_stairs(found.record, found.end), 0, "Best of all teams", "halo")
        for series, run in enumerate(found.leaders, start=1):
            stairs = _stairs(run.steps, found.end)
            plot.line(stairs, series, f"{series}. {markup.shorten(run.team, 165)}")
            plot.dots(stairs[:1], series, names=[run.team])
    changes = {0: "never changed hands", 1: "changed hands once", 2: "changed hands twice"}
    sentence = (
        "The best public score so far, for the teams that ended on top of the public board. The lead "
        f"{changes.get(found.lead_changes, f'changed hands {found.lead_changes:,} times')}. Small late gains "
        "often fit the public rows and nothing else."
    )
    rows = [(run.team, f"{at:%Y-%m-%d %H:%M %Z}", score) for run in found.leaders for at, score in run.steps]
    return Chart(title, sentence, plot.svg(title), *table(("Team", "Time", metric.title), rows, 5))


def _stairs(steps: Sequence[tuple[datetime, float]], end: datetime) -> list[Point]:
    until = [at for at, _ in steps[1:]] + [end]
    return [
        (at.timestamp(), score) for (since, score), to in zip(steps, until, strict=True) for at in (since, to)
    ]


def gap_against_submissions(found: Overfitting, metric: Metric) -> Chart:
    title = "Does submitting more overfit the public board?"
    plot = Plot(
        scales.linear("Submissions", [0, *(gap.submissions for gap in found.gaps)], whole=True),
        without_strays("Private worse than public by", [gap.gap for gap in found.gaps], [0]),
    )
    plot.level(0, f"Same {metric.title} on both boards")
    left_out = team_dots(plot, [gap[1:] for gap in found.gaps], [gap.team for gap in found.gaps])
    sentence = (
        "Each dot is a team. The best of many tries flatters the public score, so the gap tends to rise to "
        "the right. A shift that all teams share only means that one board drew harder rows."
        f"{correlation_words(found.correlation)}{left_out}"
    )
    columns = ("Team", "Submissions", "Private worse than public by")
    return Chart(title, sentence, plot.svg(title), *table(columns, found.gaps))


def discrimination_against_calibration(skills: Sequence[Skill], *, probabilities: bool) -> Chart:
    title = "Ranking well is not being calibrated"
    across, up = ("AUC", "Calibration error") if probabilities else ("Discrimination", "Miscalibration")
    plot = Plot(
        without_strays(f"{across} (higher is better)", [skill.discrimination for skill in skills]),
        without_strays(up, [skill.miscalibration for skill in skills], [0]),
    )
    left_out = team_dots(plot, [skill[1:] for skill in skills], [skill.team for skill in skills])
    sentence = (
        "Each dot is a team, and the bottom right is best. At the top right, a team puts the rows in a good "
        f"order, but its predictions can't be taken at face value. Chance alone keeps even a perfect "
        f"model above zero.{left_out}"
    )
    return Chart(title, sentence, plot.svg(title), *table(("Team", across, up), skills))


def average_of_teams(crowd: Crowd, metric: Metric) -> Chart:
    title = "What if the teams had pooled their predictions?"
    scores = [score for _, score in crowd.averages]
    pooled = "Teams pooled, from the top of the public board"
    plot = Plot(
        scales.logarithmic(pooled, [1, crowd.teams])
        if crowd.teams > 50
        else scales.ranks(pooled, crowd.teams),
        without_strays(f"Private {metric.title}", scores, [crowd.best_team, crowd.median_team]),
    )
    plot.level(crowd.median_team, "Median team")
    plot.line([(plot.x.start, crowd.best_team), (plot.x.end, crowd.best_team)], 2, "Best team", "guide")
    plot.line(crowd.averages, kind="thread")
    plot.dots(crowd.averages, key=crowd.combined_by.capitalize())
    place = "first" if crowd.rank == 1 else f"in place {crowd.rank:,}"
    sentence = (
        f"The {crowd.combined_by} of all teams scores {number(crowd.score, 5)} on {score_title(metric)}, and "
        f"would have come {place} of {crowd.teams + 1:,}. Different models make different errors, which "
        "partly cancel; but one wild submission can spoil a mean."
    )
    return Chart(title, sentence, plot.svg(title), *table(("Teams pooled", metric.title), crowd.averages, 5))
