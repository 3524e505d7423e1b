"""What the check-up says of several targets together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scoring.arrays import thinned
from scoring.checkup.report import Finding
from scoring.combined import samples_by_target
from scoring.language import _, ngettext
from scoring.metrics import Metric, Sample
from scoring.preparing import Prepared
from scoring.reading.wording import listing, quote
from scoring.shapes import shape_of

_DOMINANT_SHARE = 0.9
_MAX_SHIFT, _MAX_ROWS = 12, 2_000
# A target is a shift of another if nearly all values agree, and enough of those are not the commonest one.
_EQUAL_SHARE, _MIN_VARIED = 0.99, 5
_BLOCKING_SHARE = 0.1


def merged_findings(prepared: Prepared, by_target: Sequence[list[Finding]]) -> Iterator[Finding]:
    """Each finding once. One that holds for only some targets names them, and a column blocks only once."""
    targets = prepared.solution.task.renamed(targets=prepared.source.targets).each
    counts = Counter(finding for findings in by_target for finding in set(findings))
    seen: set[object] = set()
    for target, findings in zip(targets, by_target, strict=True):
        for finding in findings:
            if counts[finding] < len(targets):
                finding = replace(finding, message=target.about(finding.message))
            if finding.code == "no_private_rows" and len(prepared.solution.private.rows):
                continue  # `partial_row_findings` says it better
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
    boards = ((_("public"), prepared.solution.public), (_("private"), prepared.solution.private))
    for board, part in boards:
        for index in np.flatnonzero(np.isnan(part.y).all(axis=0)) if len(part.rows) else ():
            message = _(
                "No {board} row has a value for {target}, so nobody would get a score. Split the rows "
                "another way, or leave that target out.",
                board=board,
                target=quote(source.targets[index]),
            )
            yield Finding("unscored_target", message, blocks=True)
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


def shift_findings(prepared: Prepared) -> Iterator[Finding]:
    """A target that is another's value some periods away, so that training rows hold its test labels."""
    source, solution, train_y = prepared.source, prepared.solution, prepared.train_y
    if source.periods is None:
        return
    units = np.zeros_like(source.periods) if source.units is None else source.units
    places = units * (source.periods.max() + 2 * _MAX_SHIFT + 2) + source.periods
    order = np.argsort(places[source.train_rows])
    known = places[source.train_rows][order]
    tested = thinned(solution.private.rows, _MAX_ROWS)
    pairs = []  # for each shift, some test rows and the training rows that lie so far from them
    for shift in (step * sign for step in range(1, _MAX_SHIFT + 1) for sign in (-1, 1)):
        wanted = places[source.test_rows[tested]] + shift
        nearest = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        is_there = known[nearest] == wanted
        pairs.append((np.flatnonzero(is_there), train_y[order[nearest[is_there]]]))
    for index, labels in enumerate(solution.y[tested].T):
        is_given, givers = np.zeros(len(tested), bool), set[int]()
        for rows, others in pairs:
            own = labels[rows]
            is_equal, is_compared = own[:, None] == others, ~np.isnan(own[:, None] + others)
            for other in np.flatnonzero(
                is_equal.sum(axis=0) >= _EQUAL_SHARE * is_compared.sum(axis=0).clip(1)
            ):
                # A value that stays as it is, such as a rare class's absence, says nothing of a shift.
                given = own[is_equal[:, other]]
                if (
                    other != index
                    and np.unique(given, return_counts=True)[1].max() <= len(given) - _MIN_VARIED
                ):
                    is_given[rows[is_equal[:, other]]] = True
                    givers.add(int(other))
        if givers:
            share = is_given.sum() / np.count_nonzero(~np.isnan(labels))
            message = _(
                "{target} is {others} in a nearby period, so the training file holds {share:.0%} of its "
                "private labels. Split by unit, or leave one of these targets out.",
                target=quote(source.targets[index]),
                others=listing([source.targets[other] for other in sorted(givers)]),
                share=share,
            )
            yield Finding("shifted_target", message, blocks=bool(share >= _BLOCKING_SHARE))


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
