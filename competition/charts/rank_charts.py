"""How sure the order of the board is."""

from collections.abc import Sequence

from competition.charts import markup, scales
from competition.charts.chart import DASH, Chart, number, table
from competition.charts.plot import Plot
from scoring.comparison import Comparison
from scoring.metrics import Direction, Metric
from scoring.ranks import Ranking, TeamRank

_TEAMS_DRAWN = 25


def score_title(metric: Metric, board: str = "") -> str:
    better = "higher" if metric.direction is Direction.HIGHER else "lower"
    return f"{board} {metric.title} ({better} is better)".strip()


def comparison(found: Comparison, metric: Metric, names: tuple[str, str] = ("First", "Second")) -> Chart:
    """Draws the gap, not the two scores: their own intervals can overlap where the gap is certain."""
    title = "Is the difference real?"
    lead = found.lead
    reach = max(abs(lead.low), abs(lead.high)) * 1.1 or 1
    plot = Plot.of_rows(scales.linear(f"Gap in {metric.title}", [-reach, reach]), [""], row=84)
    plot.upright(0, "No difference")
    plot.line([(lead.low, 0.2), (lead.high, 0.2)], key="95% interval", kind="range")
    plot.dots([(lead.value, 0.2)])
    plot.label((-reach / 2, -0.35), f"{markup.shorten(names[1], 130)} is better", classes="chart-middle")
    plot.label((reach / 2, -0.35), f"{markup.shorten(names[0], 130)} is better", classes="chart-middle")
    chance = "p < 0.001" if found.p_value < 0.001 else f"p = {number(found.p_value, 2)}"
    verdict = "more than chance explains" if found.told_apart else "which chance alone could explain"
    ahead = f"{names[lead.value < 0]} is ahead by {number(abs(lead.value), 3)}, {verdict} ({chance})."
    sentence = (
        f"{ahead if lead.value else 'The two score the same.'} Both are scored on the same rows, so their "
        f"gap is often known better than either score. The interval comes from {found.method}."
    )
    rows = [(names[0], *found.first), (names[1], *found.second), (f"Lead of {names[0]}", *lead)]
    columns = ("Submission", metric.title, "Standard error", "95% from", "95% to")
    return Chart(title, sentence, plot.svg(title), *table(columns, rows, 5))


def plausible_ranks(names: Sequence[str], ranking: Ranking) -> Chart:
    title = "Plausible ranks"
    teams = _best_first(names, ranking)
    last = max((team.worst for _, team in teams[:_TEAMS_DRAWN]), default=1)
    plot = _intervals(scales.ranks("Rank", last), teams, [(t.best, t.rank, t.worst) for _, t in teams])
    contenders = sum(team.could_be_first for team in ranking.teams)
    verdict = "One team is clearly first." if contenders == 1 else f"{contenders:,} teams could be first."
    sentence = (
        "Another test set would shuffle close teams. With 95% confidence, a team's bar covers the rank that "
        f"it would have on endless data. {verdict}{_cut(teams)}"
    )
    rows = [
        (name, team.rank, f"{team.best}{DASH}{team.worst}", "Yes" if team.could_be_first else "No")
        for name, team in teams
    ]
    columns = ("Team", "Rank", "Plausible ranks", "Could be first")
    return Chart(title, sentence, plot.svg(title), *table(columns, rows))


def score_intervals(names: Sequence[str], ranking: Ranking, metric: Metric) -> Chart:
    title = "How precise the scores are"
    teams = _best_first(names, ranking)
    spans = [(team.low, team.score, team.high) for _, team in teams]
    x = scales.linear(score_title(metric), [end for span in spans[:_TEAMS_DRAWN] for end in span])
    sentence = (
        "Each bar is a 95% interval for the score on endless data. Hard rows are hard for everyone, so two "
        f"teams can often be told apart even where their bars overlap.{_cut(teams)}"
    )
    rows = [(name, team.score, team.standard_error, team.low, team.high) for name, team in teams]
    columns = ("Team", metric.title, "Standard error", "95% from", "95% to")
    return Chart(title, sentence, _intervals(x, teams, spans).svg(title), *table(columns, rows, 5))


def _intervals(
    x: scales.Axis, teams: list[tuple[str, TeamRank]], spans: Sequence[tuple[float, float, float]]
) -> Plot:
    plot = Plot.of_rows(x, [name for name, _ in teams[:_TEAMS_DRAWN]], row=21 if len(teams) > 8 else 30)
    for index, ((_, team), (low, value, high)) in enumerate(zip(teams[:_TEAMS_DRAWN], spans, strict=False)):
        series, key = (2, "Could be first") if team.could_be_first else (1, "Clearly not first")
        plot.line([(low, index), (high, index)], series, kind="range")
        plot.dots([(value, index)], series, key)
    return plot


def _best_first(names: Sequence[str], ranking: Ranking) -> list[tuple[str, TeamRank]]:
    return sorted(zip(names, ranking.teams, strict=True), key=lambda pair: pair[1].rank)


def _cut(teams: Sequence[object]) -> str:
    return f" The chart shows the top {_TEAMS_DRAWN}." if len(teams) > _TEAMS_DRAWN else ""
