"""Finds columns that give the target away.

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
from scoring.reading.wording import listing, quote

_MIN_ROWS = 10
_MANY_ROWS = 100
_SKILL = 0.95
_MISSINGNESS_SKILL = 0.5
_AUC = 0.995
# Two trending series of a few dozen years reach 0.99 honestly.
_CORRELATION, _CORRELATION_OF_FEW = 0.99, 0.999
_UNEXPLAINED = 1e-6
_MAX_TERMS = 200


def leak_findings(subsample: Subsample, source: SourceRows) -> Iterator[Finding]:
    if subsample.in_train.all() or len(subsample.y) < _MIN_ROWS:
        return
    target, found = quote(source.target), set()
    outcome = ranks(subsample.y) if subsample.task.is_numeric else subsample.y
    subsample = subsample.without(source.structure.time_columns)  # a trend is not a leak
    for column in subsample.columns:
        if evidence := _evidence(column, outcome, subsample):
            found.add(column.name)
            message = _(
                "{column} gives {target} away: {evidence}. Drop it unless it would really be known before "
                "the outcome.",
                column=quote(column.name),
                target=target,
                evidence=evidence,
            )
            yield Finding("leak", message, column=column.name)
    if subsample.task.is_numeric and (terms := _exact_terms(subsample.without(found))):
        message = _(
            "{terms} together give {target} away: it is an exact linear function of them. Drop {first}, "
            "and any of the others that would not be known before the outcome.",
            terms=listing(terms),
            target=target,
            first=quote(terms[0]),
        )
        yield Finding("leak", message, column=terms[0])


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


def _exact_terms(subsample: Subsample) -> list[str]:
    """Columns of which the target is an exact linear function, as a total is of its parts."""
    columns = [c for c in subsample.columns if c.numeric and c.levels.any() and not np.isnan(c.numbers).all()]
    columns = [column for column in columns if column.missing.mean() < 0.1][:_MAX_TERMS]
    if not columns:
        return []
    rows = slice(None, None, max(1, len(subsample.y) // (10 * _MAX_TERMS)))
    table = np.column_stack([*(column.numbers[rows] for column in columns), subsample.y[rows]])
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < len(columns) + _MIN_ROWS or np.ptp(table[:, -1]) == 0:
        return []
    table = table / np.maximum(np.abs(table).max(axis=0), 1e-300)
    table = (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-12)
    slopes = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    if np.var(table[:, -1] - table[:, :-1] @ slopes) > _UNEXPLAINED:
        return []
    return [columns[index].name for index in np.argsort(-np.abs(slopes)) if abs(slopes[index]) > 1e-3]
