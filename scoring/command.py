"""`podium score`: scores a file with no server or database, by the same code as the site."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from scoring.faults import Refusal
from scoring.metrics import all_parameters
from scoring.offline import score_files


def main(argv: list[str]) -> int:
    """Takes the arguments after `score`, and returns the exit status."""
    options = _parser().parse_args(argv)
    given = {each.name: value for each in all_parameters() if (value := vars(options)[each.name]) is not None}
    try:
        report = score_files(
            options.solution, options.submission, options.metric, positive=options.positive, **given
        )
    except Refusal as refusal:
        if options.json:
            print(json.dumps({"errors": [asdict(fault) for fault in refusal.faults]}))
        else:
            print(*(f"Error: {fault.message}" for fault in refusal.faults), sep="\n", file=sys.stderr)
        return 1
    print(json.dumps(asdict(report), allow_nan=False) if options.json else report.as_text())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="podium score",
        description="Score a submission against a solution, with no server or database.",
        epilog="Example: podium score solution.csv predictions.csv --metric auc --metric brier",
    )
    parser.add_argument(
        "solution",
        type=Path,
        help="the id, the target, and optionally Usage (Public, Private or Ignored) and Weight",
    )
    parser.add_argument("submission", type=Path, help="the id and the prediction")
    parser.add_argument(
        "--metric",
        action="append",
        required=True,
        help="such as mse, auc or log_loss; repeat it for more. The first decides what is a valid prediction",
    )
    for each in all_parameters():
        parser.add_argument(
            f"--{each.name.replace('_', '-')}", type=each.parse, help=each.help.replace("%", "%%")
        )
    parser.add_argument("--positive", metavar="CLASS", help="the positive one of two classes")
    parser.add_argument("--json", action="store_true", help="print the scores, or the errors, as JSON")
    return parser
