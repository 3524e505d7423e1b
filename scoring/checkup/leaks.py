"""Warns of columns that are suspiciously close to the target, short of a proven give-away.

A rule is learnt on the training rows and must hold on the test rows too, so a column with a different value
in every row, or a group that the split keeps together, raises no alarm.
"""

from collections.abc import Iterator

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.checkup.association import correlation, level_means, level_modes, quantile_bins, ranks
from scoring.checkup.report import Finding
from scoring.checkup.subsample import FEW_LEVELS, SampledColumn, Subsample
from scoring.language import _
from scoring.preparing.source import SourceRows
from scoring.reading.wording import quote

_MIN_ROWS = 10
_MANY_ROWS = 100
_SKILL = 0.95
_MISSINGNESS_SKILL = 0.5
_AUC = 0.995
# Two trending series of a few dozen years reach 0.99 honestly.
_CORRELATION, _CORRELATION_OF_FEW = 0.99, 0.999


def leak_findings(subsample: Subsample, source: SourceRows) -> Iterator[Finding]:
    if subsample.in_train.all() or len(subsample.y) < _MIN_ROWS:
        return
    target, structure = quote(source.target), source.structure
    outcome = ranks(subsample.y) if subsample.task.is_numeric else subsample.y
    # A trend is not a leak, and the remedy for a look-up by unit is another split.
    subsample = subsample.without({structure.unit_column, *structure.time_columns})
    for column in subsample.columns:
        if evidence := _evidence(column, outcome, subsample):
            message = _(
                "{column} may give {target} away: {evidence}. Drop it unless it would really be known before "
                "the outcome.",
                column=quote(column.name),
                target=target,
                evidence=evidence,
            )
            yield Finding("leak", message, column=column.name)


def _evidence(column: SampledColumn, outcome: Floats, subsample: Subsample) -> str | None:
    if not column.levels.any():
        return None
    enough = _MISSINGNESS_SKILL if len(outcome) >= _MANY_ROWS else _SKILL
    if column.missing.any() and (skill := _skill(column.missing * 1, outcome, subsample)) >= enough:
        return _(
            "knowing only whether it is empty removes {share:.0%} of the error of a constant guess",
            share=skill,
        )
    has_numbers = column.numeric or (not column.has_few_levels and np.isfinite(column.numbers).mean() > 0.5)
    if has_numbers and (evidence := _same_order(column.numbers, subsample)):
        return evidence
    levels = column.levels
    if column.numeric and not column.has_few_levels:
        levels = quantile_bins(column.numbers, min(FEW_LEVELS, len(outcome) // _MIN_ROWS))
    # Bins of a smooth trend explain another nearly in full, so for numbers only the order above counts.
    binned_trend = levels is not column.levels and subsample.task.is_numeric
    if not binned_trend and (skill := _skill(levels, outcome, subsample)) >= _SKILL:
        return _(
            "looking up its value in the training rows removes {share:.0%} of the error of a constant guess",
            share=skill,
        )
    if subsample.task.is_numeric and column.has_few_levels and _are_brackets(levels, outcome):
        return _("each of its values stands for a separate range of the target")
    return None


def _skill(levels: Ints, outcome: Floats, subsample: Subsample) -> float:
    """The share of a constant's error that a look-up by level removes: the lesser of train and test."""
    train, size = subsample.in_train, int(levels.max()) + 1
    if len(levels) < 2 * _MIN_ROWS or 2 * len(np.unique(levels[train])) > train.sum():
        return 0.0
    if subsample.task.is_numeric:
        errors = (outcome - level_means(levels[train], outcome[train], size)[levels]) ** 2
        plain = [np.var(outcome[rows]) * rows.sum() for rows in (train, ~train)]
    else:
        classes = outcome.astype(np.int64)
        errors = classes != level_modes(levels[train], classes[train], size)[levels]
        plain = [rows.sum() - np.bincount(classes[rows]).max() for rows in (train, ~train)]
        if sum(plain) < _MIN_ROWS / 2:
            return 0.0
    if min(plain) < 1e-12:
        return 0.0
    return float(1 - max(errors[train].sum() / plain[0], errors[~train].sum() / plain[1]))


def _same_order(values: Floats, subsample: Subsample) -> str | None:
    known = ~np.isnan(values)
    if known.sum() < _MIN_ROWS or not known[~subsample.in_train].any():
        return None
    order, y = ranks(values[known]), subsample.y[known]
    if subsample.task.is_binary and min(y.sum(), (1 - y).sum()) >= _MIN_ROWS:
        auc = 0.5 + abs(order[y == 1].mean() - order[y == 0].mean())
        return _("on its own it has an AUC of {auc:.3f}", auc=auc) if auc >= _AUC else None
    if subsample.task.is_numeric:
        equal = y[values[known] == y]
        if 2 * len(equal) > len(y) and len(np.unique(equal)) > FEW_LEVELS:
            return _("it equals the target in {share:.0%} of the rows", share=len(equal) / len(known))
        rho = correlation(order, ranks(y))
        if abs(rho) >= (_CORRELATION if len(y) >= _MANY_ROWS else _CORRELATION_OF_FEW):
            return _("their rank correlation is {rho:.3f}", rho=rho)
    return None


def _are_brackets(levels: Ints, outcome: Floats) -> bool:
    counts = np.bincount(levels)
    if len(levels) < _MANY_ROWS or len(levels) - counts.max() < _MIN_ROWS:
        return False
    low, high = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    np.minimum.at(low, levels, outcome)
    np.maximum.at(high, levels, outcome)
    order = np.argsort(low)
    return bool((high[order][:-1] < low[order][1:]).all())
