"""Handing in a report, code or other file."""

import os
from pathlib import Path
from typing import Any

from .connection import Connection
from .errors import problem
from .idempotency import key_until_answered


def hand_in(
    connection: Connection,
    subject: str,
    name: str | int,
    file: str | os.PathLike[str],
    submission: int | None = None,
    choose: bool = False,
) -> dict[str, Any]:
    """Sends a file to the hand-in with this title or id, under the API path `subject`."""
    items = connection.get(f"{subject}/hand-ins")["items"]
    found = [item for item in items if item["title"].casefold() == str(name).strip().casefold()]
    if not (found := found or [item for item in items if str(item["id"]) == str(name)]):
        titles = ", ".join(f"“{item['title']}”" for item in items) or "none"
        raise problem("no_hand_in", f"There is no hand-in “{name}”. There are: {titles}.")
    path, sent = f"{subject}/hand-ins/{found[0]['id']}/file", (Path(file).name, Path(file).read_bytes())
    fields = {"submission": submission, "choose": str(choose).lower()}
    with key_until_answered(connection.site + path, sent[1]) as key:
        return dict(connection.upload(path, {"file": sent}, fields, key))
