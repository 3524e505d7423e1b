"""Runs every check, and again those that a corrected solution or metric affects."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scoring.checkup.boards import board_findings
from scoring.checkup.columns import column_findings
from scoring.checkup.distribution import target_distribution
from scoring.checkup.formula_trial import gaming_faults, trial_scores
from scoring.checkup.leaks import leak_findings
from scoring.checkup.order import order_findings
from scoring.checkup.precision import standard_errors
from scoring.checkup.repeats import repeat_findings
from scoring.checkup.report import Checkup, Finding
from scoring.checkup.reuse import Earlier, reuse_findings
from scoring.checkup.shortcuts import giveaway_findings, look_up_findings
from scoring.checkup.split import summarise_split
from scoring.checkup.subsample import Subsample, take_subsample
from scoring.checkup.targets import merged_findings, partial_row_findings, scale_findings, shift_findings
from scoring.language import _
from scoring.limits import OWN_FILE
from scoring.matching import encode_target
from scoring.metrics import Metric
from scoring.preparing import Prepared, Recipe, prepare_files, solution_csv
from scoring.reading import Table, read_table
from scoring.solution import Solution, Usage
from scoring.structure import Structure

_SAID_BY_LOOK_UPS = ("chance_repeats", "time_column")


def check_up(
    prepared: Prepared, metric: Metric, *, earlier: Iterable[Earlier] = (), keep: Iterable[str] = ()
) -> Checkup:
    """Findings speak of the instructor's own column names and values, even under a disguise."""
    solution = prepared.solution
    singles = [prepared.of_target(index) for index in range(len(metric.each))]
    subsample = take_subsample(prepared)
    if solution.task.targets:
        earlier = list(earlier)
        checked = [
            _check_target(single, term, take_subsample(single), earlier)
            for single, term in zip(singles, metric.terms, strict=True)
        ]
        findings = [*merged_findings(prepared, [each.findings for each in checked])]
        findings += [
            *shift_findings(prepared),
            *scale_findings(prepared, metric),
            *partial_row_findings(prepared),
        ]
    else:
        checked = [_check_target(prepared, metric, subsample, earlier)]
        findings = checked[0].findings
    kept = {name.strip().casefold() for name in keep}
    findings = [_unless_kept(each, kept) for each in findings]
    errors, trial = None, []
    if all(each.can_be_scored for each in checked):
        leaking = {column for each in checked for column in each.leaking}
        errors = standard_errors(subsample.without(leaking), prepared, metric)
        trial = trial_scores(prepared, metric, leaking)
    (labels, counts), *others = (target_distribution(each.solution.task, each.train_y) for each in singles)
    return Checkup(
        rows=row_counts(len(prepared.train_y), solution),
        target_labels=labels,
        target_counts=counts,
        standard_errors=errors,
        findings=sorted(findings, key=lambda finding: not finding.blocks),
        split=summarise_split(prepared),
        more_distributions=others,
        formula_trial=trial,
    )


class _Checked(NamedTuple):
    findings: list[Finding]
    leaking: set[str | None]
    can_be_scored: bool


def _check_target(
    prepared: Prepared, metric: Metric, subsample: Subsample, earlier: Iterable[Earlier]
) -> _Checked:
    boards = list(board_findings(prepared, metric))
    boards += [Finding(f.code, f.message, blocks=True) for f in gaming_faults(prepared.solution, metric)]
    leaks = giveaway_findings(prepared)
    leaks += leak_findings(subsample.without({leak.column for leak in leaks}), prepared.source)
    leaking = {leak.column for leak in leaks}
    look_ups = list(look_up_findings(prepared.source, prepared.train_y))
    findings = [
        *leaks,
        *look_ups,
        *boards,
        *order_findings(prepared),
        *reuse_findings(prepared.source, earlier),
        *repeat_findings(prepared, skip=leaking),
        *column_findings(prepared, subsample, skip=leaking),
    ]
    findings = [each for each in findings if not (look_ups and each.code in _SAID_BY_LOOK_UPS)]
    return _Checked(findings, leaking, not any(finding.blocks for finding in boards))


def _unless_kept(finding: Finding, kept: set[str]) -> Finding:
    if finding.blocks and finding.column and finding.column.casefold() in kept:
        return replace(finding, blocks=False, message=f"{finding.message} {_('You chose to keep it.')}")
    return finding


def row_counts(train_rows: int, solution: Solution) -> dict[str, int]:
    usage = np.bincount(solution.usage, minlength=len(Usage))
    return {"train": train_rows} | {part.name.lower(): int(usage[part]) for part in Usage}


# The other findings are about the files, which no correction changes, and use the instructor's own names.
_ABOUT_BOARDS = ("small_public", "small_private", "rare_classes", "dominant_target")


def without_figures(earlier: Checkup, solution: Solution) -> Checkup:
    """What is still known to hold after a correction, at no cost."""
    return replace(
        earlier,
        rows=row_counts(earlier.rows["train"], solution),
        standard_errors=None,
        formula_trial=[],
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
    recipe = Recipe(0, positive=solution.task.positive, made=structure)
    recipe = recipe.predicting(solution.task.target_columns)
    prepared = prepare_files(*handed_out, read_table(solution_csv(solution), OWN_FILE), recipe, metric)
    train_y = encode_target(handed_out[0], recipe.target, solution.task)
    source = replace(prepared.source, structure=structure)  # with its weights and exposure
    prepared = replace(prepared, source=source, solution=solution, train_y=train_y)
    new = check_up(prepared, metric)
    about_boards = [finding for finding in new.findings if finding.code in _ABOUT_BOARDS]
    findings = [*without_figures(earlier, solution).findings, *about_boards]
    return replace(new, findings=findings, split=earlier.split)
