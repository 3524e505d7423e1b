"""Deals rows into parts: public and private, or train, public and private."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.metrics import Metric
from scoring.preparing.chance import permutation
from scoring.preparing.grouping import Grouping
from scoring.preparing.recipe import Recipe
from scoring.reading.wording import listing
from scoring.solution import Solution, has_label
from scoring.structure import Split
from scoring.task import Kind

_STRATA = 10
_MAX_CLASS_STRATA = 30
_ROWS_PER_STRATUM = 50
FAULTS_OF_A_SPLIT = ("no_public_rows", "no_private_rows", "zero_weights", "one_class", "constant_target")


def deal(y: Floats, kind: Kind, grouping: Grouping, shares: Sequence[float], seed: int) -> Ints:
    """Each row's part, as an index into `shares`, by the split that the grouping's structure names."""
    if not all(shares):
        used = np.flatnonzero(shares)
        parts: Ints = used[deal(y, kind, grouping, np.take(shares, used).tolist(), seed)]
        return parts
    if len(shares) == 1:
        return np.zeros(len(y), np.int64)
    if grouping.blocks is not None:
        return _deal_blocks(grouping, shares, seed)
    if len(y) < len(shares):
        message = ngettext(
            "{count} row can't be split into {parts} parts. Upload more rows.",
            "{count:,} rows can't be split into {parts} parts. Upload more rows.",
            len(y),
            parts=len(shares),
        )
        raise Refusal(Fault("too_few_rows", message))
    is_stratified = grouping.structure.split is Split.STRATIFIED
    strata = _strata(y, kind) if is_stratified else np.zeros(len(y), np.int64)
    sizes = _apportion(np.bincount(strata), shares)
    if not sizes.any(axis=0).all():
        message = _(
            "The classes have too few rows each to reach both boards. Merge classes, or upload more rows."
        )
        raise Refusal(Fault("too_few_rows", message))
    shuffled = permutation(seed, "split", len(y))
    parts = np.empty(len(y), np.int64)
    parts[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.repeat(
        np.tile(np.arange(len(shares)), len(sizes)), sizes.ravel()
    )
    return parts


def deal_boards(
    solution: Solution, grouping: Grouping, recipe: Recipe, metric: Metric
) -> tuple[Solution, Split]:
    """The solution with its public and private rows, and the split that made them.

    That is the grouping's own split if it leaves two boards that can be scored. A single period or unit,
    or a class that all falls on one side, is dealt the next best way.
    """
    kind, shares = solution.task.kind, (recipe.public_share, 1 - recipe.public_share)

    def dealt(split: Split) -> tuple[Solution, Split]:
        usage = deal(np.nan_to_num(solution.y), kind, grouping.split_by(split), shares, recipe.seed)
        return replace(solution, usage=usage.astype(np.int8)), split

    *preferred, last = [grouping.structure.split] if recipe.split_column else grouping.splits(kind)
    for split in preferred:
        with suppress(Refusal):
            if is_well_split((result := dealt(split))[0], metric):
                return result
    return dealt(last)


def is_well_split(solution: Solution, metric: Metric) -> bool:
    """Whether the boards have none of the faults that are a reason to split the rows another way.

    A label that the metric can't take is none: a series is not dealt at random in the hope of missing it.
    """
    return not any(fault.code in FAULTS_OF_A_SPLIT for fault in board_faults(solution, metric))


def board_faults(solution: Solution, metric: Metric) -> Iterator[Fault]:
    """What would leave the private board without scores, or the public one if there is one."""
    boards = (("public", _("public"), solution.public), ("private", _("private"), solution.private))
    for code, board, part in boards if len(solution.public.rows) else boards[1:]:
        if not len(part.rows):
            message = _(
                "No test row is {board}. Mark some as {usage} in the solution's Usage column.",
                board=board,
                usage=code.title(),
            )
            yield Fault(f"no_{code}_rows", message)
        elif has_label(part.y).all():
            for fault in metric.check_labels(part, solution.task):
                message = _("The {board} rows can't be scored. {cause}", board=board, cause=fault.message)
                yield Fault(fault.code, message)


def _strata(y: Floats, kind: Kind) -> Ints:
    """The classes, or else quantile bins of the target."""
    if kind is Kind.SEVERAL:
        return _rarest_classes(y)
    if kind is Kind.REGRESSION:
        bins = min(_STRATA, max(1, len(y) // _ROWS_PER_STRATUM))
        return np.searchsorted(np.quantile(y, np.arange(1, bins) / bins), y)
    return y.astype(np.int64)


def _rarest_classes(y: Floats) -> Ints:
    """Each row's rarest value among the targets that have few, so that rare classes reach every part.

    Combinations of classes would be too many to share out. With no such target, the first one's bins.
    """
    strata, rarest, start = np.zeros(len(y), np.int64), np.full(len(y), np.inf), 1
    for labels in y.T:
        values, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if len(values) <= max(3, min(_MAX_CLASS_STRATA, len(y) // 10)):
            is_rarer = (counts[codes] < rarest) & ~np.isnan(labels)
            strata[is_rarer], rarest[is_rarer] = start + codes[is_rarer], counts[codes[is_rarer]]
            start += len(values)
    return strata if start > 1 else _strata(np.nan_to_num(y[:, 0]), Kind.REGRESSION)


def _apportion(strata: Ints, shares: Sequence[float]) -> Ints:
    """How many rows of each stratum go to each part. Rounding errors are carried on to the next stratum.

    A rare stratum serves train first, then private, then public.
    """
    priority = [0, 2, 1] if len(shares) == 3 else [1, 0]
    owed = np.zeros(len(shares))
    sizes = np.zeros((len(strata), len(shares)), np.int64)
    for stratum in np.argsort(strata, kind="stable"):
        rows, size = int(strata[stratum]), sizes[stratum]
        fair = rows * np.array(shares)
        size[priority[:rows]] = 1
        np.maximum(size, np.floor(fair).astype(np.int64) - 1, out=size)
        owed += fair
        for _row in range(rows - size.sum()):
            size[np.argmax(owed - size)] += 1
        owed -= size
    return sizes


def _deal_blocks(grouping: Grouping, shares: Sequence[float], seed: int) -> Ints:
    """Lines the blocks up, by time or at random, and cuts where the rows come closest to each share."""
    assert grouping.blocks is not None
    _codes, blocks, sizes = np.unique(grouping.blocks, return_inverse=True, return_counts=True)
    structure = grouping.structure
    if len(sizes) < len(shares):
        message = ngettext(
            "A split by {split} needs at least {parts} different values of {column}, but there is only "
            "{count}. Choose another column or split.",
            "A split by {split} needs at least {parts} different values of {column}, but there are only "
            "{count:,}. Choose another column or split.",
            len(sizes),
            split=structure.split.word,
            parts=len(shares),
            column=listing(structure.time_columns if structure.by_time else structure.unit_columns),
        )
        raise Refusal(Fault("too_few_blocks", message))
    order = np.arange(len(sizes)) if structure.by_time else permutation(seed, "split", len(sizes))
    before = np.concatenate([[0], np.cumsum(sizes[order])])
    parts = np.zeros(len(sizes), np.int64)
    cut = 0
    for part, share in enumerate(shares[:-1]):
        wanted = before[cut] + (len(blocks) - before[cut]) * share / sum(shares[part:])
        last = len(sizes) - (len(shares) - 1 - part)
        cut += 1 + int(np.argmin(np.abs(before[cut + 1 : last + 1] - wanted)))
        parts[order[cut:]] = part + 1
    return parts[blocks]
