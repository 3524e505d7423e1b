"""Taking earlier rounds' outcomes from the history that comes with the next round."""

import io
from collections.abc import Iterator, Mapping

from django.conf import settings
from pyarrow import csv

from competition.corrections.outcomes import supply_outcomes
from competition.hosting.access import Access
from competition.hosting.plan import Source
from competition.hosting.reading import read_sources, readings_of
from competition.leagues.access import LeagueAccess
from competition.leagues.queries import only_awaits_outcomes
from scoring.faults import Refusal
from scoring.language import _
from scoring.reading import ReadOptions


def rounds_awaiting(access: LeagueAccess) -> list[Access]:
    """The closed rounds that lack outcomes, and whose rows a history can name by their times."""
    closed = (one for one in access.rounds if not one.competition.revealed_at)
    return [
        access.to_round(one)
        for one in closed
        if only_awaits_outcomes(one.competition)
        and (dataset := one.competition.scoring.dataset).structure.time_columns
        and (one.competition.scoring.known_rows or 0) < dataset.test_rows
    ]


def supply_from_history(
    access: LeagueAccess, sources: Mapping[str, Source], options: ReadOptions
) -> Iterator[str]:
    """Gives each such round the outcomes that the new data has, and says how that went. It reveals none."""
    if not (awaiting := rounds_awaiting(access)):
        return
    history = {"data": sources.get("data") or sources["train"]}
    table = read_sources(history, settings.LIMITS, readings=readings_of(history, options))["data"]
    for each in awaiting:
        # Another round's ids say nothing of this one's rows.
        ids = table.find(each.competition.scoring.task.id_column)
        csv.write_csv(table.cells.drop_columns([ids] if ids else []), file := io.BytesIO())
        try:
            state = supply_outcomes(each, file.getvalue())
        except Refusal as refusal:
            yield _("“{round}” got no outcomes from this data. {why}", round=each.competition, why=refusal)
        else:
            yield _(
                "“{round}” now has outcomes for {known:,} of its {rows:,} rows. It is yours to reveal.",
                round=each.competition,
                known=state.known_rows,
                rows=state.rows,
            )
