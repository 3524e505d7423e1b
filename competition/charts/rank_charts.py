"""How sure the order of the board is."""

from collections.abc import Sequence

from competition.charts import markup, scales
from competition.charts.chart import DASH, Chart, number, sentences, shows_the_top
from competition.charts.plot import Plot
from scoring.comparison import Comparison, Estimate
from scoring.language import _, ngettext
from scoring.metrics import Direction, Metric
from scoring.ranks import Ranking, TeamRank

_TEAMS_DRAWN = 25


def score_title(metric: Metric, *, private: bool = False) -> str:
    title = _("Private {metric}", metric=metric.title) if private else metric.title
    if metric.direction is Direction.HIGHER:
        return _("{metric} (higher is better)", metric=title)
    return _("{metric} (lower is better)", metric=title)


def comparison(
    found: Comparison, metric: Metric, names: tuple[str, str] = (_("First"), _("Second"))
) -> Chart:
    """Draws the gap, not the two scores: their own intervals can overlap where the gap is certain."""
    title = _("Is the difference real?")
    lead = found.lead
    reach = max(abs(lead.low), abs(lead.high)) * 1.1 or 1
    plot = Plot.of_rows(
        scales.linear(_("Gap in {metric}", metric=metric.title), [-reach, reach]), [""], row=84
    )
    plot.upright(0, _("No difference"))
    plot.line([(lead.low, 0.2), (lead.high, 0.2)], key=_("95% interval"), kind="range")
    plot.dots([(lead.value, 0.2)])
    for side, name in ((-1, names[1]), (1, names[0])):
        words = _("{name} is better", name=markup.shorten(name, 130))
        plot.label((side * reach / 2, -0.35), words, classes="chart-middle")

    chance = "p < 0.001" if found.p_value < 0.001 else f"p = {number(found.p_value, 2)}"
    verdict = _("more than chance explains") if found.told_apart else _("which chance alone could explain")
    ahead = _(
        "{name} is ahead by {lead}, {verdict} ({chance}).",
        name=names[lead.value < 0],
        lead=number(abs(lead.value), 3),
        verdict=verdict,
        chance=chance,
    )
    sentence = sentences(
        ahead if lead.value else _("The two score the same."),
        _(
            "Both are scored on the same rows, so their gap is often known better than either score. The "
            "interval comes from {method}.",
            method=found.method.words,
        ),
        found.dependence.sentence,
    )
    rows = [
        (names[0], found.first.value, *_precision(found.first)),
        (names[1], found.second.value, *_precision(found.second)),
        (_("Lead of {name}", name=names[0]), lead.value, *_precision(lead)),
    ]
    columns = (_("Submission"), metric.title, _("Standard error"), _("95% from"), _("95% to"))
    return plot.chart(title, sentence, columns, rows, 5)


def plausible_ranks(names: Sequence[str], ranking: Ranking) -> Chart:
    title = _("Plausible ranks")
    teams = _best_first(names, ranking)
    last = max((team.worst for _name, team in teams[:_TEAMS_DRAWN]), default=1)
    plot = _intervals(scales.ranks(_("Rank"), last), teams, [(t.best, t.rank, t.worst) for _name, t in teams])
    contenders = sum(team.could_be_first for team in ranking.teams)
    verdict = ngettext("One team is clearly first.", "{count:,} teams could be first.", contenders)
    sentence = sentences(
        _(
            "Another test set would shuffle close teams. With 95% confidence, a team's bar covers the rank "
            "that it would have on endless data."
        ),
        ranking.dependence.ranks_sentence,
        verdict,
        shows_the_top(_TEAMS_DRAWN, len(teams)),
    )
    rows = [
        (name, team.rank, f"{team.best}{DASH}{team.worst}", _("Yes") if team.could_be_first else _("No"))
        for name, team in teams
    ]
    columns = (_("Team"), _("Rank"), _("Plausible ranks"), _("Could be first"))
    return plot.chart(title, sentence, columns, rows)


def score_intervals(names: Sequence[str], ranking: Ranking, metric: Metric) -> Chart:
    title = _("How precise the scores are")
    teams = _best_first(names, ranking)
    spans = [(t.score,) * 3 if t.few_rows_decide else (t.low, t.score, t.high) for _name, t in teams]
    x = scales.linear(score_title(metric), [end for span in spans[:_TEAMS_DRAWN] for end in span])
    sentence = sentences(
        _(
            "Each bar is a 95% interval for the score on endless data. Hard rows are hard for everyone, so "
            "two teams can often be told apart even where their bars overlap."
        ),
        ranking.dependence.sentence,
        _("A score has no bar where a few rows decide it.") * any(t.few_rows_decide for t in ranking.teams),
        shows_the_top(_TEAMS_DRAWN, len(teams)),
    )
    rows = [(name, team.score, *_precision(team)) for name, team in teams]
    columns = (_("Team"), metric.title, _("Standard error"), _("95% from"), _("95% to"))
    return _intervals(x, teams, spans).chart(title, sentence, columns, rows, 5)


def _precision(found: Estimate | TeamRank) -> tuple[float, float | str, float | str]:
    if found.few_rows_decide:
        return found.standard_error, _("A few rows decide this score"), ""
    return found.standard_error, found.low, found.high


def _intervals(
    x: scales.Axis, teams: list[tuple[str, TeamRank]], spans: Sequence[tuple[float, float, float]]
) -> Plot:
    plot = Plot.of_rows(x, [name for name, _team in teams[:_TEAMS_DRAWN]], row=21 if len(teams) > 8 else 30)
    for index, ((_name, team), (low, value, high)) in enumerate(
        zip(teams[:_TEAMS_DRAWN], spans, strict=False)
    ):
        series, key = (2, _("Could be first")) if team.could_be_first else (1, _("Clearly not first"))
        plot.line([(low, index), (high, index)], series, kind="range")
        plot.dots([(value, index)], series, key)
    return plot


def _best_first(names: Sequence[str], ranking: Ranking) -> list[tuple[str, TeamRank]]:
    return sorted(zip(names, ranking.teams, strict=True), key=lambda pair: pair[1].rank)
