"""`podium league`: the standing for anyone, and a league as files for instructors."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import credentials
from .commands import CommandOutput
from .competition_files import DEFINITION, files_for, parsed, save_archive
from .competitions import locate
from .connection import Connection
from .errors import PodiumError, problem
from .result import local_time
from .terminal import table

LEAGUE_DEFINITION = "league.toml"


def add_commands(group: Any, add: Callable[..., argparse.ArgumentParser]) -> None:
    summary = "Show a league's standing; for instructors, continue, export or create one"
    inner = group.add_parser("league", help=summary).add_subparsers(metavar="COMMAND", required=True)
    add(inner, "list", list_leagues, "Show your leagues, and the round that is due in each")
    showing = add(inner, "standing", standing, "Show a league's standing")
    continuing = add(inner, "next", next_round, "Make the next round from new data")
    exporting = add(inner, "export", export, "Save a league as files, with its solutions")
    for parser in (showing, continuing, exporting):
        parser.add_argument("league", help="its name in `podium league list`, or the address of its page")
    for role in ("data", "train", "test", "solution"):
        continuing.add_argument(f"--{role}", type=Path, metavar="FILE")
    continuing.add_argument("--days", type=int, help="after the last round; by default as many as before")
    continuing.add_argument("--test-from", metavar="DATE", help="if the last round was cut at a date")
    continuing.add_argument("--draft", action="store_true", help="leave publishing to you")
    exporting.add_argument("--to", type=Path, metavar="FOLDER", help="by default one of the same name")
    exporting.add_argument("--force", action="store_true", help="replace files that differ")
    creating = add(inner, "create", create, "Create a league of drafts from its files")
    creating.add_argument("folder", type=Path, help=f"which holds {LEAGUE_DEFINITION}")
    creating.add_argument("--course", help="by default the only one that you teach")
    creating.add_argument(
        "--shift-days", type=int, metavar="DAYS", help="move every time; 364 keeps weekdays"
    )


def list_leagues(options: argparse.Namespace) -> CommandOutput:
    found = credentials.saved_connection(options.site).get("/leagues")
    rows = [
        [
            item["slug"],
            item["title"],
            *([due["competition"], local_time(due["deadline"])] if due else ["", ""]),
        ]
        for item in found["items"]
        for due in [item["due"]]
    ]
    text = table(["League", "Title", "Round due", "Deadline"], rows)
    return CommandOutput(found, text if rows else "Your courses have no league.")


def standing(options: argparse.Namespace) -> CommandOutput:
    connection, slug = _league(options)
    found = connection.get(f"/leagues/{slug}/standing")
    rows = [[row["rank"], row["team"], row["total"], "you" if row["mine"] else ""] for row in found["rows"]]
    text = (
        table(["Rank", "Team", f"Mean {found['rank_by']}", ""], rows) if rows else "Nobody has a result yet."
    )
    return CommandOutput(found, "\n".join([text, *found["problems"]]))


def next_round(options: argparse.Namespace) -> CommandOutput:
    connection, slug = _league(options)
    paths = {role: getattr(options, role) for role in ("data", "train", "test", "solution")}
    files = {role: (path.name, path.read_bytes()) for role, path in paths.items() if path}
    fields = {"days": options.days, "test_from": options.test_from, "publish": not options.draft}
    made = connection.upload(f"/leagues/{slug}/rounds", files, fields)
    lines = [f"Made “{made['title']}” ({made['slug']}, {made['phase']}), due {local_time(made['deadline'])}."]
    return CommandOutput(made, "\n".join([*lines, *made["notes"]]))


def export(options: argparse.Namespace) -> CommandOutput:
    connection, slug = _league(options)
    content, folder = connection.download(f"/leagues/{slug}/export", f"{slug}.zip"), options.to or Path(slug)
    files = save_archive(content, folder, connection.site, options.force)
    text = f"Saved {len(files)} files in {folder}. They hold the solutions, so keep them from students."
    return CommandOutput({"files": list(map(str, files))}, text)


def create(options: argparse.Namespace) -> CommandOutput:
    """Makes all of the rounds and their league, or none."""
    path = options.folder / LEAGUE_DEFINITION
    folders = parsed(path, content := path.read_bytes()).get("rounds")
    if not (isinstance(folders, list) and folders and all(isinstance(name, str) for name in folders)):
        raise problem("bad_file", 'rounds: List the rounds\' folders, such as ["round-1", "round-2"].')
    rounds = [files_for(options.folder / name / DEFINITION) for name in folders]
    connection, shift = credentials.saved_connection(options.site), {"shift_days": options.shift_days}
    slugs, warnings = [], []
    try:
        for files in rounds:
            made = connection.upload("/competition-files", files, {"course": options.course, **shift})
            slugs.append(made["competition"]["slug"])
            warnings += [f"{slugs[-1]}: {warning['message']}" for warning in made["warnings"]]
        definition = {"definition": (path.name, content)}
        league = connection.upload("/league-files", definition, {"rounds": ",".join(slugs), **shift})
    except PodiumError:
        for slug in slugs:
            with suppress(PodiumError):
                connection.send("DELETE", f"/competitions/{slug}")
        raise
    said = (
        f"Created “{league['title']}” with {len(slugs)} drafts: {connection.site}/l/{league['slug']}/rounds"
    )
    lines = [said, *(f"Warning: {warning}" for warning in warnings)]
    return CommandOutput(league | {"warnings": warnings}, "\n".join(lines))


def _league(options: argparse.Namespace) -> tuple[Connection, str]:
    site, slug = locate(re.sub("/l/", "/c/", options.league, count=1), options.site)
    return credentials.saved_connection(site), slug
