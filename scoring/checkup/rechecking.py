"""Brings a check-up into line with a corrected solution or metric."""

from dataclasses import replace

from scoring.checkup.checking import check_up, row_counts
from scoring.checkup.report import Checkup
from scoring.limits import OWN_FILE
from scoring.matching import encode_target
from scoring.metrics import Metric
from scoring.preparing import Recipe, prepare_files, solution_csv
from scoring.reading import Table, read_table
from scoring.solution import Solution
from scoring.structure import Structure

# The other findings are about the files, which no correction changes, and use the instructor's own names.
_ABOUT_BOARDS = ("small_public", "small_private", "rare_classes")


def without_figures(earlier: Checkup, solution: Solution) -> Checkup:
    """What is still known to hold after a correction, at no cost."""
    return replace(
        earlier,
        rows=row_counts(earlier.rows["train"], solution),
        standard_errors=None,
        findings=[finding for finding in earlier.findings if finding.code not in _ABOUT_BOARDS],
    )


def recheck(
    earlier: Checkup,
    handed_out: tuple[Table, Table],
    structure: Structure,
    solution: Solution,
    metric: Metric,
) -> Checkup:
    """The check-up with its figures worked out again, from the training and test files that students have."""
    recipe = Recipe(0, solution.task.target_column, solution.task.positive)
    prepared = prepare_files(*handed_out, read_table(solution_csv(solution), OWN_FILE), recipe, metric)
    train_y = encode_target(handed_out[0], recipe.target, solution.task)
    prepared = replace(
        prepared, solution=solution, train_y=train_y, source=replace(prepared.source, structure=structure)
    )
    new = check_up(prepared, metric)
    about_boards = [finding for finding in new.findings if finding.code in _ABOUT_BOARDS]
    return replace(new, findings=[*without_figures(earlier, solution).findings, *about_boards])
