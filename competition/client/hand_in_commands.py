"""`podium hand-ins` and `podium hand-in`, for a competition or a league."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import credentials
from .commands import CommandOutput
from .competitions import locate
from .connection import Connection
from .hand_ins import hand_in
from .result import local_time
from .terminal import table


def add_commands(group: Any, add: Callable[..., argparse.ArgumentParser]) -> None:
    listing = add(group, "hand-ins", list_hand_ins, "Show what is due besides predictions")
    sending = add(group, "hand-in", send, "Hand in a report, code or other file")
    for parser in (listing, sending):
        parser.add_argument("competition", help="its name, or the address of its page or of a league's")
        parser.add_argument("--league", action="store_true", help="the name is a league's")
    sending.add_argument("title", help="the hand-in's title or id")
    sending.add_argument("file", type=Path)
    sending.add_argument("--submission", type=int, metavar="ID", help="the one that this code made")
    sending.add_argument("--choose", action="store_true", help="have it count even if it is late")


def list_hand_ins(options: argparse.Namespace) -> CommandOutput:
    connection, subject = _subject(options)
    found = connection.get(f"{subject}/hand-ins")
    rows = [[item["id"], item["title"], *_standing(item)] for item in found["items"]]
    text = table(["Id", "Title", "Deadline", "Status", "What counts"], rows)
    return CommandOutput(found, text if rows else "There is nothing to hand in besides predictions.")


def _standing(item: dict[str, Any]) -> list[str]:
    if not (own := item["own"]):
        return [local_time(item["deadline"]) if item["deadline"] else "with the predictions", "", ""]
    files = [version["filename"] for version in own["versions"] if version["counts"]]
    files += [f"nothing for pick {pick}" for pick in own["missing_picks"]]
    status = own["state"].replace("_", " ") + (" (late)" if own["days_late"] else "")
    return [local_time(own["deadline"]), status, ", ".join(files)]


def send(options: argparse.Namespace) -> CommandOutput:
    version = hand_in(*_subject(options), options.title, options.file, options.submission, options.choose)
    said = [f"Handed in {version['filename']}."]
    if version["submission_id"]:
        said.append(f"It goes with submission {version['submission_id']}.")
    if version["days_late"]:
        said.append(f"It is late, and costs {version['late_share'] * 100:.4g}% if it counts.")
    if version["counts"]:
        said.append("It counts.")
    else:
        said.append("It is kept, but does not count now.")
        said += (
            ["To have it count, send it with --choose."]
            if version["days_late"] and not options.choose
            else []
        )
    return CommandOutput(version, " ".join(said))


def _subject(options: argparse.Namespace) -> tuple[Connection, str]:
    is_league = options.league or ("/l/" in options.competition and "/c/" not in options.competition)
    address = options.competition.replace("/l/", "/c/", 1) if is_league else options.competition
    site, slug = locate(address, options.site)
    return credentials.saved_connection(site), f"/{'leagues' if is_league else 'competitions'}/{slug}"
