"""The `podium` command. It imports nothing heavy until it knows which subcommand is wanted."""

import os
import sys
from importlib import import_module
from importlib.metadata import version

from competition.core.environment import malformed_variables
from competition.core.paths import data_dir

HELP = """\
usage: podium COMMAND [options]

Take part in a competition
  login        Save your token for a site; `logout` forgets it
  list         Show your competitions
  download     Save a competition's data
  validate     Check a file, at no cost in quota
  submit       Send a file, and wait for its score
  submissions  Show your team's submissions
  leaderboard  Show a leaderboard
  hand-ins     Show what is due besides predictions
  hand-in      Hand in a report, code or other file
  kaggle       Run the official Kaggle client against your site

Run a course
  competition  Create one from a TOML file, or export one to that form

Run a site
  serve      Start the site; add --demo to try it with a ready-made course
  worker     Score submissions, when REDIS_URL is set
  adduser    Create accounts, each with an API token and a link to set a password
  anonymise  Preview, then remove, who an account's holder is in every course
  backup     Write everything into one archive, while the site is in use
  restore    Restore a backup into an empty installation
  doctor     Try the settings, and say what to mend

Without a site
  score      Score a submission against a solution

`podium COMMAND --help` explains one command. `podium help` lists Django's commands too.
"""

# Subcommands that need neither Django nor a data folder, with the module whose `main` runs them.
STANDALONE = {"score": "scoring.command"}
# These talk to a site over HTTP, and are all that the client which a site serves has.
CLIENT = {
    *("login", "logout", "list", "download", "validate", "submit", "submissions", "leaderboard"),
    *("hand-ins", "hand-in", "kaggle", "competition", "league"),
}


def main() -> None:
    command, *options = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(HELP, end="")
    elif command == "--version":
        print(version("podium-server"))
    elif command in CLIENT:
        sys.exit(import_module("competition.client.command").main([command, *options]))
    elif command in STANDALONE:
        sys.exit(import_module(STANDALONE[command]).main(options))
    else:
        if command == "serve" and "--demo" in options:
            _keep_demo_apart()
        _run_django()


def _keep_demo_apart() -> None:
    """Gives the demo its own folder, as made-up accounts must never land in a real database."""
    os.environ["PODIUM_DATA_DIR"] = str(data_dir() / "demo")
    for name in ("DATABASE_URL", "REDIS_URL", "PODIUM_S3_BUCKET", "PODIUM_SMTP_HOST"):
        os.environ.pop(name, None)


def _run_django() -> None:
    if mistakes := list(malformed_variables(os.environ)):
        sys.exit("\n".join(mistakes))
    os.environ["DJANGO_SETTINGS_MODULE"] = "competition.config.settings"
    # Requests and workers already run side by side, so BLAS threads on top only fight them for cores. Their
    # number also decides the order of a sum, and so a stored score's last digits.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    from django.core.management import execute_from_command_line

    execute_from_command_line(["podium", *sys.argv[1:]])
