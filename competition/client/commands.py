"""What each command does. It returns its answer twice: for `--json`, and for people."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any, NamedTuple

from . import credentials
from .competitions import Competition, description_of, locate
from .result import local_time
from .terminal import table


class CommandOutput(NamedTuple):
    json: Any
    text: str
    exit_status: int = 0


def login(options: Namespace) -> CommandOutput:
    site = credentials.site_of(options.address)
    credentials.log_in(site, credentials.ask_for_token(site))
    return CommandOutput({"site": site}, f"Logged in to {site}. `podium list` shows your competitions.")


def logout(options: Namespace) -> CommandOutput:
    site = credentials.chosen_site(options.site)
    credentials.log_out(site)
    return CommandOutput(
        {"site": site}, f"The token is off this computer. To revoke it, go to {site}/account."
    )


def list_competitions(options: Namespace) -> CommandOutput:
    found = credentials.saved_connection(options.site).get("/competitions")
    rows = [
        [item["slug"], item["title"], item["metric"], item["phase"], local_time(item["deadline"])]
        for item in found["items"]
    ]
    text = table(["Competition", "Title", "Metric", "Phase", "Deadline"], rows)
    return CommandOutput(found, text if rows else "Your courses have no competition yet.")


def describe(options: Namespace) -> CommandOutput:
    details = _competition(options).details()
    return CommandOutput(details, description_of(details))


def download(options: Namespace) -> CommandOutput:
    paths = [str(path) for path in _competition(options).download(options.to, options.files)]
    return CommandOutput({"files": paths}, "\n".join(f"Saved {path}" for path in paths))


def validate(options: Namespace) -> CommandOutput:
    check = _competition(options).validate(options.file)
    verdict = f"The file is valid, with {check['rows']:,} rows. Nothing was submitted."
    return CommandOutput(check, "\n".join([verdict, *(f"Note: {note}" for note in check["notes"])]))


def submit(options: Namespace) -> CommandOutput:
    result = _competition(options).submit(
        options.file,
        description=options.message,
        model_family=options.model_family,
        parameters=options.parameters,
        cv_score=options.cv_score,
        wait=options.wait,
    )
    return CommandOutput(asdict(result), str(result), int(result.status == "failed"))


def submissions(options: Namespace) -> CommandOutput:
    competition = _competition(options)
    items = competition.submissions()
    details = competition.details()
    shown = {"public": details.get("has_public_board", True), "private": details["revealed_at"]}
    scores = [board for board, is_shown in shown.items() if is_shown]
    rows = [
        [
            item["id"],
            local_time(item["received_at"]) + (" (late)" if item.get("days_late") else ""),
            "invalidated" if item["invalidated_reason"] else item["status"],
            *(item[f"{board}_score"] for board in scores),
            "yes" if item["is_final"] else "",
            item["filename"],
            item["description"],
        ]
        for item in items
    ]
    text = table(["Id", "Sent", "Status", *map(str.title, scores), "Final", "File", "Description"], rows)
    return CommandOutput({"items": items}, text if rows else "Your team has sent nothing yet.")


def leaderboard(options: Namespace) -> CommandOutput:
    competition = _competition(options)
    name = options.board or competition.usual_board()
    board = competition.connection.get(f"{competition.path}/leaderboard", board=name, limit=options.limit)
    if not board["total"] and name == "public" and not competition.details().get("has_public_board", True):
        return CommandOutput(board, "There is no public leaderboard. The ranks come with the reveal.")
    rows = [[row["rank"], row["team"], row["score"], row["entries"], _mark(row)] for row in board["rows"]]
    text = table(["Rank", "Team", board["metric"], "Entries", ""], rows)
    return CommandOutput(board, text if board["total"] else "Nobody has a score yet.")


def _mark(row: dict[str, Any]) -> str:
    marks = {"you": row["mine"], "baseline": row["baseline"], "late": row.get("days_late")}
    return ", ".join(mark for mark, applies in marks.items() if applies)


def _competition(options: Namespace) -> Competition:
    site, slug = locate(options.competition, options.site)
    return Competition(credentials.saved_connection(site), slug)
