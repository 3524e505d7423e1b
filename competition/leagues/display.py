"""The standing as people read it: its rules in words, its chart and its file."""

from collections.abc import Iterator

from competition.charts import Chart, results_by_round
from competition.charts.chart import number
from competition.core.downloads import Download
from competition.leagues.access import LeagueAccess
from competition.leagues.models import League, MissedRound, RankBy
from competition.leagues.standing import LeagueStanding, StandingRow, league_standing
from scoring.baselines import BASELINES
from scoring.language import _, ngettext


def rules_in_words(league: League) -> list[str]:
    by: dict[str, str] = {
        RankBy.SKILL: _(
            "Teams are ranked by their mean skill over the revealed rounds: the share of the baseline's "
            "error that they remove. 0 matches the baseline, and 1 is perfect."
        ),
        RankBy.SCORE: _("Teams are ranked by their mean private score over the revealed rounds."),
        RankBy.RANK: _("Teams are ranked by their mean private rank over the revealed rounds."),
    }
    poor = _("the last place") if league.rank_by == RankBy.RANK else _("twice the baseline's error")
    missed: dict[str, str] = {
        MissedRound.POOR: poor,
        MissedRound.BASELINE: _("the baseline's result"),
        MissedRound.FIXED: number(league.missed_value, 8),
    }
    rules = [
        by[league.rank_by],
        _(
            "A missed round counts as {result}, and no file counts for less.",
            result=missed[league.missed_round],
        ),
    ]
    if league.baseline:
        rules.append(_("The baseline is “{title}”.", title=BASELINES[league.baseline].title))
    elif league.uses_baseline:
        rules.append(_("The baseline is the seasonal naive or naive forecast, or else the constant."))
    if league.drop_worst:
        rules.append(
            ngettext(
                "Your worst round is dropped, unless it is a disqualification.",
                "Your {count} worst rounds are dropped, except for disqualifications. One always counts.",
                league.drop_worst,
            )
        )
    rules.append(_("A late file loses its round's late penalty from what it gains over a missed round."))
    rules.append(_("Teams carry over. If yours changes, your past results stay with you."))
    return rules


def standing_chart(standing: LeagueStanding, own: StandingRow | None) -> Chart | None:
    if not standing.rows:
        return None
    drawn = [*([own] if own else []), *[row for row in standing.rows if row is not own][: 2 if own else 3]]
    return results_by_round(
        [one.number for one in standing.rounds],
        [(row.name, [result.value for result in row.results]) for row in drawn],
        [[result.value for result in row.results] for row in standing.rows],
        standing.unit,
        higher_is_better=standing.loss(1) < standing.loss(0),
    )


def member_names(access: LeagueAccess) -> dict[int, tuple[str, str]]:
    """Each member's name and address, for staff. Empty for anyone else."""
    members = access.course.memberships.select_related("user") if access.is_staff else []
    return {member.user_id: (str(member), member.email) for member in members}


def standing_csv(access: LeagueAccess) -> Download:
    """The standing as CSV. Only staff get the students' names."""
    return Download.of_rows(f"{access.league.slug}-standing.csv", _table(access))


def _table(access: LeagueAccess) -> Iterator[list[object]]:
    standing, people = league_standing(access), member_names(access)
    parts = ("value", "score", "status", "dropped")
    who = ["names", "emails"] if access.is_staff else []
    by_round = (f"round_{one.number}_{part}" for one in standing.rounds for part in parts)
    yield ["rank", "team", *who, f"mean_{access.league.rank_by}", *by_round]
    for row in standing.rows:
        names = ("; ".join(people[user][place] for user in row.user_ids) for place in range(len(who)))
        yield [
            row.rank,
            row.name,
            *names,
            row.total,
            *(getattr(r, part) for r in row.results for part in parts),
        ]
