"""One competition, as a script or a notebook uses it."""

import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from . import credentials
from .connection import Connection
from .errors import PodiumError, problem
from .hand_ins import hand_in
from .idempotency import key_until_answered
from .result import Result, result_of
from .transport import File

if TYPE_CHECKING:
    from pandas import DataFrame

WAIT_SECONDS = 300


class Competition:
    def __init__(self, connection: Connection, slug: str) -> None:
        self.connection, self.slug, self.path = connection, slug, f"/competitions/{slug}"

    def __repr__(self) -> str:
        return f"Competition({self.connection.site}/c/{self.slug}/)"

    def details(self) -> dict[str, Any]:
        """The rules, the task, the files and where you stand, as the API gives them."""
        return dict(self.connection.get(self.path))

    def describe(self) -> str:
        """How the rows were split, and how they are scored."""
        return description_of(self.details())

    def load(self) -> "tuple[DataFrame, DataFrame]":
        """The training and the test rows."""
        return self.table("train.csv"), self.table("test.csv")

    def table(self, name: str) -> "DataFrame":
        """One of the competition's files. Ids are text, and only an empty cell is missing."""
        from .frames import read_table

        numeric = self._layout["numeric"].get(name)
        return read_table(self._file(name), None if numeric is None else set(numeric))

    def dictionary(self) -> list[dict[str, Any]]:
        """Each column's `name`, `description` and `unit`, and whether it is `train_only`."""
        return list(self.connection.get(f"{self.path}/dictionary")["columns"])

    def add_file(self, path: str | os.PathLike[str], description: str = "") -> dict[str, Any]:
        """For instructors: hands out an extra file, in place of any of its name."""
        file = Path(path).name, Path(path).read_bytes()
        return dict(
            self.connection.upload(f"{self.path}/files", {"file": file}, {"description": description}, "file")
        )

    def download(self, folder: str | os.PathLike[str] = ".", names: Sequence[str] = ()) -> list[Path]:
        """Saves the files named, or all that are handed out. A file appears whole or not at all."""
        paths = []
        for name in names or self._layout["files"]:
            path = Path(folder) / Path(name).name
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f"{path.name}.partial")
            try:
                with partial.open("wb") as file:
                    self.connection.save(f"{self.path}/files/{quote(name, safe='')}", file, name)
                paths.append(partial.replace(path))
            finally:
                partial.unlink(missing_ok=True)
        return paths

    def validate(self, predictions: Any, rows: Any = None, *, classes: Any = None) -> dict[str, Any]:
        """Raises what `submit` would about the file, with nothing kept and no quota spent."""
        file = self._as_file(predictions, rows, classes)
        return dict(self.connection.upload(f"{self.path}/check", {"file": file}, key="check"))

    def submit(
        self,
        predictions: Any,
        rows: Any = None,
        *,
        classes: Any = None,
        description: str = "",
        model_family: str = "",
        parameters: int | None = None,
        cv_score: float | None = None,
        wait: float = WAIT_SECONDS,
    ) -> Result:
        """Sends a file, a DataFrame, a Series or an array, and waits up to `wait` seconds for the score.

        Predictions that carry no ids need `rows`: the table that they were predicted from, or its ids.
        A matrix of probabilities needs `classes`: the class of each column. A matrix of quantiles has
        a column for each level, rising, and an interval its lower and upper bounds.
        """
        file, path = self._as_file(predictions, rows, classes), f"{self.path}/submissions"
        fields = {
            "description": description,
            "model_family": model_family,
            "parameters": parameters,
            "cv_score": None if cv_score is None else float(cv_score),
        }
        with key_until_answered(self.connection.site + path, file[1]) as key:
            submission = self.connection.upload(path, {"file": file}, fields, key)
        try:
            submission, hand_ins = self._wait_for_score(submission, wait), []
            if submission["is_final"]:
                with suppress(PodiumError):  # a reminder must not cost the score, and older sites have none
                    hand_ins = self.connection.get(f"{self.path}/hand-ins")["items"]
            return result_of(submission, self.details(), hand_ins)
        except PodiumError as error:
            taken = (
                f"Submission {submission['id']} was taken, so don't send it again. Its score can't be read:"
            )
            raise PodiumError([{"code": "taken", "message": taken}, *error.errors], error.status) from None

    def supply_outcomes(self, outcomes: Any, *, close: bool = False) -> dict[str, Any]:
        """For instructors: adds outcomes that have come, from a file or a DataFrame of ids and the target.

        With `close`, a deadline that is still ahead moves to now.
        """
        if isinstance(outcomes, str | os.PathLike):
            file = Path(outcomes).name, Path(outcomes).read_bytes()
        else:
            file = "outcomes.csv", outcomes.to_csv(index=any(outcomes.index.names)).encode()
        fields = {"close": str(close).lower()}
        return dict(
            self.connection.upload(f"{self.path}/solution", {"file": file}, fields, "outcomes", "PUT")
        )

    def hand_ins(self) -> list[dict[str, Any]]:
        """What is due besides predictions. `own` says where you stand with each."""
        return list(self.connection.get(f"{self.path}/hand-ins")["items"])

    def hand_in(
        self,
        title: str | int,
        file: str | os.PathLike[str],
        *,
        submission: int | None = None,
        choose: bool = False,
    ) -> dict[str, Any]:
        """Hands in a file. Code names the `submission` that it made. With `choose` it counts even if late."""
        return hand_in(self.connection, self.path, title, file, submission, choose)

    def submissions(self) -> list[dict[str, Any]]:
        """Your team's, newest first."""
        return list(self.connection.get(f"{self.path}/submissions")["items"])

    def leaderboard(self, board: str | None = None) -> list[dict[str, Any]]:
        """Best first."""
        return list(
            self.connection.get(f"{self.path}/leaderboard", board=board or self.usual_board())["rows"]
        )

    def usual_board(self) -> str:
        """The public one, or the private one where it is revealed and there is no other."""
        details = self.details()
        return "private" if details["revealed_at"] and not details.get("has_public_board", True) else "public"

    @cached_property
    def _layout(self) -> dict[str, Any]:
        return dict(self.connection.get(f"{self.path}/layout"))

    def _file(self, name: str) -> bytes:
        return self.connection.download(f"{self.path}/files/{quote(name, safe='')}", label=name)

    def _as_file(self, predictions: Any, rows: Any, classes: Any) -> File:
        if isinstance(predictions, str | os.PathLike):
            return Path(predictions).name, Path(predictions).read_bytes()
        from .frames import predictions_csv

        names = self._layout["id_column"], self._layout["target"], self._layout.get("quantile_columns", ())
        several = self._layout["columns"] if len(self._layout.get("targets", ())) > 1 else ()
        return "predictions.csv", predictions_csv(predictions, rows, classes, *names, several)

    def _wait_for_score(self, submission: dict[str, Any], wait: float) -> dict[str, Any]:
        give_up_at, pause, has_said = time.monotonic() + wait, 0.05, False
        while submission["status"] == "pending" and time.monotonic() < give_up_at:
            if pause > 0.5 and not has_said:
                print(f"Submission {submission['id']} was taken. Waiting for its score.", file=sys.stderr)
                has_said = True
            time.sleep(pause)
            submission, pause = self.connection.get(f"/submissions/{submission['id']}"), min(pause * 1.6, 3)
        return submission


def description_of(details: dict[str, Any]) -> str:
    evaluation, structure = details["evaluation"], details["structure"]
    scored = f"Ranked by {evaluation['title']}: {evaluation['formula']}. {evaluation['description']}"
    return "\n\n".join([details["title"], *([structure["description"]] if structure else []), scored])


def locate(competition: str, site: str | None = None) -> tuple[str, str]:
    """The site and the slug, from a slug or from the address of any of a competition's pages."""
    if page := re.fullmatch(r"(.+?)/c/([-\w]+)([/?#].*)?", competition, re.ASCII):
        return credentials.site_of(page[1]), page[2]
    if not re.fullmatch(r"[-\w]+", competition, re.ASCII):
        message = f"{competition!r} names no competition. Give its address, or a name from `podium list`."
        raise problem("bad_competition", message)
    return credentials.chosen_site(site), competition


def connect(competition: str, token: str | None = None) -> Competition:
    """Takes a competition's address, or its slug on the default site.

    A token that is given is not saved. With none given or saved, this asks for one, and saves it.
    """
    site, slug = locate(competition)
    can_ask = "ipykernel" in sys.modules or (sys.stdin is not None and sys.stdin.isatty())
    if token:
        connection = Connection(site, credentials.checked_token(token))
    elif can_ask and not _has_working_token(site):
        connection = credentials.log_in(site, credentials.ask_for_token(site))
    else:
        connection = credentials.saved_connection(site)
    found = Competition(connection, slug)
    found.details()
    return found


def _has_working_token(site: str) -> bool:
    try:
        credentials.saved_connection(site).get("/competitions")
    except PodiumError as error:
        if "not_signed_in" not in error.codes:
            raise
        return False
    return True
