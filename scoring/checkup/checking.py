"""Runs every check."""

from collections.abc import Iterable

import numpy as np

from scoring.checkup.boards import board_findings
from scoring.checkup.columns import column_findings
from scoring.checkup.distribution import target_distribution
from scoring.checkup.leaks import leak_findings
from scoring.checkup.order import order_findings
from scoring.checkup.precision import standard_errors
from scoring.checkup.repeats import repeat_findings
from scoring.checkup.report import Checkup
from scoring.checkup.reuse import Earlier, reuse_findings
from scoring.checkup.subsample import take_subsample
from scoring.metrics import Metric
from scoring.preparing import Prepared
from scoring.solution import Solution, Usage


def check_up(prepared: Prepared, metric: Metric, *, earlier: Iterable[Earlier] = ()) -> Checkup:
    """Findings speak of the instructor's own column names and values, even under a disguise."""
    solution = prepared.solution
    subsample = take_subsample(prepared)
    boards = list(board_findings(prepared, metric))
    leaks = list(leak_findings(subsample, prepared.source))
    leaking = {leak.column for leak in leaks}
    findings = [
        *leaks,
        *boards,
        *order_findings(prepared),
        *reuse_findings(prepared.source, earlier),
        *repeat_findings(prepared, skip=leaking),
        *column_findings(prepared, subsample, skip=leaking),
    ]
    errors = None
    if not any(finding.blocks for finding in boards):
        errors = standard_errors(subsample.without(leaking), solution, metric)
    labels, counts = target_distribution(solution.task, prepared.train_y)
    return Checkup(
        rows=row_counts(len(prepared.train_y), solution),
        target_labels=labels,
        target_counts=counts,
        standard_errors=errors,
        findings=sorted(findings, key=lambda finding: not finding.blocks),
    )


def row_counts(train_rows: int, solution: Solution) -> dict[str, int]:
    usage = np.bincount(solution.usage, minlength=len(Usage))
    return {"train": train_rows} | {part.name.lower(): int(usage[part]) for part in Usage}
