"""`podium competition create` and `export`. The site judges the TOML file; this finds what it names."""

import argparse
import io
import re
import sys
import time
import zipfile
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from . import credentials
from .commands import CommandOutput
from .competitions import Competition, locate
from .connection import Connection
from .errors import PodiumError, problem
from .result import local_time
from .terminal import printable
from .transport import File, Files

DEFINITION = "competition.toml"
_DATA_KEYS = ("data", "train", "test", "solution")
# Students read these, so someone else's TOML file must not be able to name just any file of yours.
_TEXT_KEYS, _TEXT_ENDINGS = ("description_file", "rules_file"), (".md", ".markdown")
_HANDOUT_KEYS = ("files", "pictures")
_POLL_SECONDS = 1


def add_commands(group: Any, add: Callable[..., argparse.ArgumentParser]) -> None:
    summary = "For instructors: create a competition from a TOML file, export one, or add outcomes"
    inner = group.add_parser("competition", help=summary).add_subparsers(metavar="COMMAND", required=True)

    creating = add(inner, "create", create, "Create a draft from a TOML file beside the data")
    creating.add_argument("file", type=Path, help=f"or a folder that holds {DEFINITION}")
    creating.add_argument("--course", help="by default the file's, or else the only one that you teach")
    creating.add_argument(
        "--shift-days", type=int, metavar="DAYS", help="move every time; 364 keeps weekdays"
    )
    creating.add_argument("--publish", action="store_true", help="let students see it at once")

    exporting = add(inner, "export", export, "Save a competition as files, with its solution and seed")
    exporting.add_argument(
        "competition", help="its name in `podium list`, or the address of one of its pages"
    )
    exporting.add_argument("--to", type=Path, metavar="FOLDER", help="by default one of the same name")
    exporting.add_argument("--force", action="store_true", help="replace files that differ")
    adding = add(inner, "add-file", add_file, "Hand out an extra file, or replace the one of its name")
    adding.add_argument("competition", help="its name in `podium list`, or the address of one of its pages")
    adding.add_argument("file", type=Path)
    adding.add_argument("--description", default="")
    supplying = add(
        inner, "outcomes", supply_outcomes, "Add outcomes that have come, for any of the test rows"
    )
    supplying.add_argument(
        "competition", help="its name in `podium list`, or the address of one of its pages"
    )
    supplying.add_argument("file", type=Path, help="the id and the target")
    supplying.add_argument("--close", action="store_true", help="move a deadline that is still ahead to now")


def add_file(options: argparse.Namespace) -> CommandOutput:
    site, slug = locate(options.competition, options.site)
    added = Competition(credentials.saved_connection(site), slug).add_file(options.file, options.description)
    return CommandOutput(added, f"Added {added['name']}.")


def supply_outcomes(options: argparse.Namespace) -> CommandOutput:
    site, slug = locate(options.competition, options.site)
    competition = Competition(credentials.saved_connection(site), slug)
    state = competition.supply_outcomes(options.file, close=options.close)
    lines = [
        f"Rows with an outcome: {state['known_rows']:,} of {state['rows']:,}.",
        state["problem"]
        or ("Every submission is scored." if state["status"] == "scored" else "Scoring goes on."),
        *(f"Note: {note}" for note in state["notes"]),
    ]
    return CommandOutput(state, "\n".join(lines))


def create(options: argparse.Namespace) -> CommandOutput:
    files = files_for(options.file / DEFINITION if options.file.is_dir() else options.file)
    connection = credentials.saved_connection(options.site)
    fields = {"course": options.course, "shift_days": options.shift_days}
    made = connection.upload("/competition-files", files, fields)
    slug, warnings = made["competition"]["slug"], made["warnings"]
    path, page = f"/competitions/{slug}", f"{connection.site}/c/{slug}/manage/"
    try:
        competition = _wait_until_prepared(connection, path, made["competition"])
        findings = connection.get(f"{path}/checkup")["findings"]
        if options.publish:
            if warnings:
                raise PodiumError(warnings)
            competition = connection.send("POST", f"{path}/publish")
    except PodiumError as error:
        kept = {"code": "draft_kept", "message": f"The draft was made, and is not published: {page}"}
        raise PodiumError([*error.errors, kept], error.status) from None
    sizes = ", ".join(f"{file['name']} has {file['rows']:,} rows" for file in competition["files"][:2])
    lines = [
        f"{'Published' if options.publish else 'Created the draft'} “{competition['title']}” ({slug}) in "
        f"{competition['course']}: {page}",
        f"The deadline is {local_time(competition['deadline'])}. {sizes}.",
        *(f"Warning: {warning['message']}" for warning in warnings),
        *(f"{'Must be mended' if each['blocks'] else 'Check-up'}: {each['message']}" for each in findings),
    ]
    return CommandOutput(competition | {"warnings": warnings, "findings": findings}, "\n".join(lines))


def export(options: argparse.Namespace) -> CommandOutput:
    site, slug = locate(options.competition, options.site)
    content = credentials.saved_connection(site).download(f"/competitions/{slug}/export", f"{slug}.zip")
    folder = options.to or Path(slug)
    files = save_archive(content, folder, site, options.force)
    header = takewhile(lambda line: line.startswith("# "), files[folder / DEFINITION].decode().splitlines())
    warnings = [line.removeprefix("# ") for line in header]
    lines = [*(f"Saved {path}" for path in files), *(f"Warning: {warning}" for warning in warnings)]
    return CommandOutput({"files": list(map(str, files)), "warnings": warnings}, "\n".join(lines))


def save_archive(content: bytes, folder: Path, site: str, force: bool) -> dict[Path, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = {folder / _inside(name): archive.read(name) for name in archive.namelist()}
    except zipfile.BadZipFile:
        raise problem("not_podium", f"{site} did not answer as Podium does. Check the address.") from None
    differing = [str(path) for path, new in files.items() if path.exists() and path.read_bytes() != new]
    if differing and not force:
        remedy = "Nothing was saved. Add --force, or choose another folder with --to."
        raise problem("would_overwrite", f"This would replace {', '.join(differing)}. {remedy}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, new in files.items():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(new)
    return files


def _inside(name: str) -> Path:
    """A member's path: its own name, in the folders of an export at most, whatever the archive says."""
    path = Path(name)
    folders = re.search(r"(?:^|/)((?:round-\d+/)?(?:(?:files|pictures)/)?)[^/]*$", path.as_posix())
    return Path(folders[1] if folders else "", path.name)


def files_for(path: Path) -> Files:
    content = path.read_bytes()
    document, errors = parsed(path, content), []
    files: dict[str, File | list[File]] = {"definition": (path.name, content)}
    for key in _HANDOUT_KEYS:
        listed = document[key] if isinstance(document.get(key), list) else []
        names: list[Any] = [each.get("path") if isinstance(each, dict) else each for each in listed]
        if faults := [fault for name in names if (fault := _fault_of(key, name, path.parent))]:
            errors += [{"code": "bad_file", "message": f"{key}: {fault}"} for fault in faults]
        elif names:
            files[key] = [(Path(name).name, (path.parent / name).read_bytes()) for name in names]
    for key in (*_DATA_KEYS, *_TEXT_KEYS, "dictionary_file"):
        if key not in document:
            continue
        if fault := _fault_of(key, document[key], path.parent):
            errors.append({"code": "bad_file", "message": f"{key}: {fault}"})
        else:
            named = path.parent / document[key]
            files[key] = named.name, named.read_bytes()
    if errors:
        raise PodiumError(errors)
    return files


def _fault_of(key: str, name: object, folder: Path) -> str:
    if not isinstance(name, str) or not name:
        return "Give a file's name, in quotes."
    if not (folder / name).is_file():
        return f"There is no file {folder / name}. A path starts from the TOML file's folder."
    if key in _TEXT_KEYS and (folder / name).resolve().suffix.lower() not in _TEXT_ENDINGS:
        return f"{name} must be a Markdown file, with a name that ends in .md."
    if key in _HANDOUT_KEYS:  # students get these whole
        found, home = (folder / name).resolve(), folder.resolve()
        if home not in found.parents or any(part.startswith(".") for part in found.relative_to(home).parts):
            return f"{name} must be in the TOML file's folder or below it, and not hidden."
    return ""


def parsed(path: Path, content: bytes) -> dict[str, Any]:
    try:
        import tomllib  # the rest of the client runs on Python 3.10 too
    except ModuleNotFoundError:
        raise problem("old_python", "Reading TOML needs Python 3.11 or later.") from None
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        hint = "Text goes in quotes, and a time has seconds: 2027-03-12T17:00:00."
        raise problem("not_toml", f"{path} is not valid TOML in UTF-8: {error}. {hint}") from None


def _wait_until_prepared(connection: Connection, path: str, competition: dict[str, Any]) -> dict[str, Any]:
    said = ""
    while (preparation := competition["preparation"])["status"] == "pending":
        if preparation["message"] != said:
            said = preparation["message"]
            print(f"Preparing the data: {printable(said)}", file=sys.stderr)
        time.sleep(_POLL_SECONDS)
        competition = connection.get(path)
    return competition
