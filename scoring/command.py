"""`podium score`: scores a file with no server or database, by the same code as the site."""

import argparse
import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

from scoring.faults import Refusal
from scoring.metrics import all_parameters, implied_metric
from scoring.offline import score_files
from scoring.settings import split_list


def main(argv: list[str]) -> int:
    """Takes the arguments after `score`, and returns the exit status."""
    parser = _parser()
    options = parser.parse_args(argv)
    given = {each.name: value for each in all_parameters() if (value := vars(options)[each.name]) is not None}
    metrics = options.metric or ([] if options.target_metrics else [implied_metric(given)])
    if metrics == [""]:
        parser.error("give --metric, --quantiles or --interval")
    given |= {
        name: vars(options)[name] for name in ("train", "test", "unit_column", "time_column", "season_length")
    }
    given |= {name: vars(options)[name] for name in ("targets", "target_metrics", "target_weights")}
    try:
        report = score_files(
            options.solution, options.submission, metrics, positive=options.positive, **given
        )
    except Refusal as refusal:
        if options.json:
            print(json.dumps({"errors": [asdict(fault) for fault in refusal.faults]}))
        else:
            print(*(f"Error: {fault.message}" for fault in refusal.faults), sep="\n", file=sys.stderr)
        return 1
    print(json.dumps(asdict(report), allow_nan=False) if options.json else report.as_text())
    return 0


def _listed(item: type, text: str) -> list[object]:
    return list(map(item, split_list(text, item)))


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
        help="such as mse, auc or log_loss; repeat it for more. The first decides what is a valid prediction",
    )
    for each in all_parameters():
        parser.add_argument(
            f"--{each.name.replace('_', '-')}", type=each.parse, help=each.help.replace("%", "%%")
        )
    parser.add_argument(
        "--target",
        dest="targets",
        action="append",
        default=[],
        metavar="NAME",
        help="repeat it for several targets; by default all that the solution has",
    )
    for name, item in (("metrics", str), ("weights", float)):
        parser.add_argument(
            f"--target-{name}",
            type=partial(_listed, item),
            default=[],
            help=f"the targets' {name}, in their order, with commas between them",
        )
    parser.add_argument("--train", type=Path, metavar="FILE", help="the training file, for a scaled metric")
    parser.add_argument(
        "--test",
        type=Path,
        metavar="FILE",
        help="the test file, if the solution lacks the unit column or a formula's columns",
    )
    parser.add_argument("--unit-column", default="", metavar="NAME", help="names the series")
    parser.add_argument("--time-column", default="", metavar="NAME", help="puts the training rows in order")
    parser.add_argument("--season-length", type=int, metavar="PERIODS", help="found if left out")
    parser.add_argument("--positive", metavar="CLASS", help="the positive one of two classes")
    parser.add_argument("--json", action="store_true", help="print the scores, or the errors, as JSON")
    return parser
