"""A league as `league.toml`, with a folder of competition files for each round."""

from collections.abc import Iterator

import tomli_w

from competition.cloning.exporting import competition_files, for_toml, grading_table
from competition.core.downloads import Download, Member
from competition.handins.copying import hand_in_tables
from competition.leagues.access import LeagueAccess
from competition.leagues.models import LEAGUE_SETTINGS
from scoring.settings import values_of


def export_league(access: LeagueAccess) -> Download:
    access.require_instructor()
    return Download.of_archive(f"{access.league.slug}.zip", _files(access))


def _files(access: LeagueAccess) -> Iterator[Member]:
    folders = {f"round-{one.number}": access.to_round(one) for one in access.rounds}
    settings = values_of(access.league, LEAGUE_SETTINGS)
    document = settings | {
        "rounds": list(folders),
        "hand_ins": hand_in_tables(access.league),
        "grading": grading_table(access.league),
    }
    yield "league.toml", tomli_w.dumps(for_toml(document, access.course.zone)).encode()
    for folder, round_access in folders.items():
        for name, content in competition_files(round_access):
            yield f"{folder}/{name}", content
