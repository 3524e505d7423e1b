"""The check-up before any outcome is known. With no test label, there is none to give away."""

from collections.abc import Iterator
from dataclasses import replace

from scoring.checkup.boards import board_findings
from scoring.checkup.checking import row_counts
from scoring.checkup.columns import column_findings
from scoring.checkup.distribution import target_distribution
from scoring.checkup.formula_trial import gaming_faults, trial_scores
from scoring.checkup.report import Checkup, Finding
from scoring.checkup.split import summarise_split
from scoring.checkup.subsample import take_subsample
from scoring.checkup.targets import merged_findings, scale_findings
from scoring.language import _
from scoring.metrics import Metric
from scoring.preparing import Prepared


def check_forecast(prepared: Prepared, metric: Metric) -> Checkup:
    """Checks what `prepare_forecast` gave. Its stand-in labels tell only what the training labels do."""
    each = [prepared.of_target(index) for index in range(len(prepared.solution.task.each))]
    findings = list(column_findings(each[0], take_subsample(each[0]), skip=()))
    by_target = [list(_target_findings(one, term)) for one, term in zip(each, metric.each, strict=True)]
    findings += merged_findings(prepared, by_target)
    findings += [Finding(f.code, f.message, blocks=True) for f in gaming_faults(prepared.solution, metric)]
    findings += scale_findings(prepared, metric) if metric.terms else ()
    (labels, counts), *others = (target_distribution(one.solution.task, one.train_y) for one in each)
    return Checkup(
        rows=row_counts(len(prepared.train_y), prepared.solution),
        target_labels=labels,
        target_counts=counts,
        standard_errors=None,
        findings=sorted(dict.fromkeys(findings), key=lambda finding: not finding.blocks),
        split=summarise_split(prepared),
        more_distributions=others,
        formula_trial=trial_scores(prepared, metric, on_training=True),
    )


def _target_findings(prepared: Prepared, metric: Metric) -> Iterator[Finding]:
    for finding in board_findings(prepared, replace(metric, label_checks=())):
        if finding.code != "small_private":
            yield finding
    for check in metric.label_checks:
        if fault := check(prepared.train_y, prepared.solution.task, metric.name):
            message = _("Outcomes like the training rows could not be scored. {cause}", cause=fault.message)
            yield Finding(fault.code, message)
