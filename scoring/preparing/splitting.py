"""Deals rows into parts: public and private, or train, public and private."""

from collections.abc import Sequence

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.preparing.cells import as_levels
from scoring.preparing.chance import permutation
from scoring.preparing.recipe import Recipe, Split
from scoring.preparing.times import periods
from scoring.reading import Table
from scoring.reading.wording import quote
from scoring.structure import Structure
from scoring.task import Kind

_STRATA = 10
_ROWS_PER_STRATUM = 50


def find_blocks(table: Table, structure: Structure, rows: Ints) -> Ints | None:
    """The group or period of each of these rows, counted from 0, with periods in order of time."""
    if structure.time_column:
        return periods(table, structure.time_column, rows)
    if structure.unit_column:
        return as_levels(table.cells[structure.unit_column].take(rows))[0]
    return None


def deal(y: Floats, kind: Kind, blocks: Ints | None, shares: Sequence[float], recipe: Recipe) -> Ints:
    """Each row's part, as an index into `shares`. The last two parts are public and private."""
    split = recipe.split.for_kind(kind)
    if blocks is not None:
        return _deal_blocks(blocks, shares, recipe)
    if len(y) < len(shares):
        message = ngettext(
            "{count} row can't be split into {parts} parts. Upload more rows.",
            "{count:,} rows can't be split into {parts} parts. Upload more rows.",
            len(y),
            parts=len(shares),
        )
        raise Refusal(Fault("too_few_rows", message))
    strata = _strata(y, kind) if split is Split.STRATIFIED else np.zeros(len(y), np.int64)
    sizes = _apportion(np.bincount(strata), shares)
    if not sizes.any(axis=0).all():
        message = _(
            "The classes have too few rows each to reach both boards. Merge classes, or upload more rows."
        )
        raise Refusal(Fault("too_few_rows", message))
    shuffled = permutation(recipe.seed, "split", len(y))
    parts = np.empty(len(y), np.int64)
    parts[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.repeat(
        np.tile(np.arange(len(shares)), len(sizes)), sizes.ravel()
    )
    return parts


def _strata(y: Floats, kind: Kind) -> Ints:
    """The classes, or else quantile bins of the target."""
    if kind is Kind.REGRESSION:
        bins = min(_STRATA, max(1, len(y) // _ROWS_PER_STRATUM))
        return np.searchsorted(np.quantile(y, np.arange(1, bins) / bins), y)
    return y.astype(np.int64)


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


def _deal_blocks(blocks: Ints, shares: Sequence[float], recipe: Recipe) -> Ints:
    """Lines the blocks up, by time or at random, and cuts where the rows come closest to each share."""
    sizes, structure = np.bincount(blocks), recipe.structure
    if len(sizes) < len(shares):
        message = ngettext(
            "A split by {split} needs at least {parts} different values of {column}, but there is only "
            "{count}. Choose another column or split.",
            "A split by {split} needs at least {parts} different values of {column}, but there are only "
            "{count:,}. Choose another column or split.",
            len(sizes),
            split=recipe.split.word,
            parts=len(shares),
            column=quote(structure.block_column),
        )
        raise Refusal(Fault("too_few_blocks", message))
    order = np.arange(len(sizes)) if structure.time_column else permutation(recipe.seed, "split", len(sizes))
    before = np.concatenate([[0], np.cumsum(sizes[order])])
    parts = np.zeros(len(sizes), np.int64)
    cut = 0
    for part, share in enumerate(shares[:-1]):
        wanted = before[cut] + (len(blocks) - before[cut]) * share / sum(shares[part:])
        last = len(sizes) - (len(shares) - 1 - part)
        cut += 1 + int(np.argmin(np.abs(before[cut + 1 : last + 1] - wanted)))
        parts[order[cut:]] = part + 1
    return parts[blocks]
