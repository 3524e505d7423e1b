"""What the check-up says of several targets together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scoring.checkup.report import Finding
from scoring.combined import samples_by_target
from scoring.language import _, ngettext
from scoring.metrics import Metric, Sample
from scoring.preparing import Prepared
from scoring.reading.wording import quote
from scoring.shapes import shape_of

_DOMINANT_SHARE = 0.9


def merged_findings(prepared: Prepared, by_target: Sequence[list[Finding]]) -> Iterator[Finding]:
    """Each finding once. One that holds for only some targets names them, and a column blocks only once."""
    targets = prepared.solution.task.renamed(targets=prepared.source.targets).each
    counts = Counter(finding for findings in by_target for finding in set(findings))
    seen: set[object] = set()
    for target, findings in zip(targets, by_target, strict=True):
        for finding in findings:
            if counts[finding] < len(targets):
                finding = replace(finding, message=target.about(finding.message))
            key = finding.column if finding.blocks and finding.column else finding
            if key not in seen:
                seen.add(key)
                yield finding


def partial_row_findings(prepared: Prepared) -> Iterator[Finding]:
    source = prepared.source
    if source.unlabelled:
        message = ngettext(
            "{count} row has no value for any target. Such rows are left out of every file.",
            "{count:,} rows have no value for any target. Such rows are left out of every file.",
            source.unlabelled,
        )
        yield Finding("no_target", message)
    labels = np.concatenate([prepared.train_y, prepared.solution.y[prepared.solution.is_known]])
    if count := int(np.isnan(labels).any(axis=1).sum()):
        message = ngettext(
            "{count} row has only some of the targets. Students predict them all, and each target is scored "
            "on the rows that have it.",
            "{count:,} rows have only some of the targets. Students predict them all, and each target is "
            "scored on the rows that have it.",
            count,
        )
        yield Finding("some_targets", message)


def scale_findings(prepared: Prepared, metric: Metric) -> Iterator[Finding]:
    """Names a target that all but decides the score, by how far a constant is from perfect on each."""
    solution = prepared.solution
    constant = shape_of(metric, solution.task).constant(prepared.train_y)
    sample = Sample(solution.private, constant.repeat(len(solution.y), axis=0), solution.task)
    room = np.zeros(len(metric.terms))
    for index, (term, own) in enumerate(zip(metric.terms, samples_by_target(metric, sample), strict=True)):
        best = min(map(term.sort_key, term.bounds))
        if (score := term.score(own)) is None or not np.isfinite(best):
            return
        room[index] = metric.shares[index] * (term.sort_key(score) - best)
    top = int(room.argmax())
    if room[top] > _DOMINANT_SHARE * room.sum() and metric.shares[top] < _DOMINANT_SHARE:
        message = _(
            "{target} makes up {share:.0%} of what there is to gain over a constant, so the other targets "
            "hardly count. Give the targets weights, or a metric with no units, such as R².",
            target=quote(prepared.source.targets[top]),
            share=room[top] / room.sum(),
        )
        yield Finding("dominant_target", message)
