"""The client's part of the `podium` command."""

import argparse
import io
import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from . import commands, competition_files, hand_in_commands, leagues
from .competitions import WAIT_SECONDS
from .errors import PodiumError, problem
from .terminal import printable


def run() -> None:
    """The served client's `podium`. It may have replaced a server's, whose commands it then passes on."""
    from importlib.metadata import distributions

    if next(iter(distributions(name="podium-server")), None):
        try:
            server = import_module("competition.config.command")
        except ModuleNotFoundError:
            pass
        else:
            sys.exit(server.main())
    sys.exit(main(sys.argv[1:] or ["--help"]))


def main(argv: list[str]) -> int:
    """Takes the command and its arguments, and returns the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a team's name may not fit a Windows code page
    try:
        if argv[:1] == ["kaggle"]:
            return int(import_module(".kaggle_launcher", __package__).launch(argv[1:]))
        options = _parser().parse_args(argv)
        answer: commands.CommandOutput = options.run(options)
    except KeyboardInterrupt:
        return 130
    except PodiumError as error:
        return _report(error, "--json" in argv)
    except OSError as error:
        return _report(problem("file_error", f"{error.filename}: {error.strerror}."), "--json" in argv)
    print(json.dumps(answer.json) if options.json else printable(answer.text))
    return answer.exit_status


def _report(error: PodiumError, as_json: bool) -> int:
    if as_json:
        print(json.dumps({"errors": error.errors}))
    else:
        print(*(f"Error: {printable(each['message'])}" for each in error.errors), sep="\n", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="podium", description="Take part in a Podium competition.")
    group = parser.add_subparsers(metavar="COMMAND", required=True)

    login = _add(group, "login", commands.login, "Save a token, typed or piped in, for a site", site=False)
    login.add_argument("address", help="such as https://podium.example.edu")
    _add(group, "logout", commands.logout, "Forget a site's token")
    _add(group, "list", commands.list_competitions, "Show your competitions")
    _add_for_competition(group, "describe", commands.describe, "Say how the rows were split and are scored")

    download = _add_for_competition(group, "download", commands.download, "Save the data")
    download.add_argument("files", nargs="*", default=[], help="such as train.csv; by default all")
    download.add_argument("--to", type=Path, default=Path(), metavar="FOLDER", help="by default this one")

    validate = _add_for_competition(group, "validate", commands.validate, "Check a file, at no cost in quota")
    validate.add_argument("file", type=Path)

    submit = _add_for_competition(group, "submit", commands.submit, "Send a file, and wait for its score")
    submit.add_argument("file", type=Path)
    submit.add_argument("-m", "--message", default="", help="a description of the model")
    submit.add_argument("--model-family", default="", metavar="NAME", help="such as linear or forest")
    submit.add_argument("--parameters", type=int, metavar="N", help="how many the model has")
    submit.add_argument("--cv-score", type=float, metavar="SCORE", help="your own cross-validated score")
    submit.add_argument("--wait", type=float, default=WAIT_SECONDS, metavar="SECONDS", help="0 not to wait")

    _add_for_competition(group, "submissions", commands.submissions, "Show your team's submissions")
    board = _add_for_competition(group, "leaderboard", commands.leaderboard, "Show a leaderboard")
    board.add_argument("--board", choices=["public", "private"], help="by default public, if it has one")
    board.add_argument("--limit", type=int, metavar="ROWS")

    hand_in_commands.add_commands(group, _add)
    competition_files.add_commands(group, _add)
    leagues.add_commands(group, _add)
    group.add_parser("kaggle", help="Run the official Kaggle client against your site")
    return parser


Command = Callable[[argparse.Namespace], commands.CommandOutput]


def _add(group: Any, name: str, command: Command, summary: str, site: bool = True) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = group.add_parser(
        name, help=summary, description=f"{summary}.", allow_abbrev=False
    )
    parser.set_defaults(run=command)
    parser.add_argument("--json", action="store_true", help="print the answer, or the errors, as JSON")
    if site:
        parser.add_argument("--site", metavar="ADDRESS", help="by default that of your last login")
    return parser


def _add_for_competition(group: Any, name: str, command: Command, summary: str) -> argparse.ArgumentParser:
    parser = _add(group, name, command, summary)
    parser.add_argument("competition", help="its name in `podium list`, or the address of one of its pages")
    return parser
