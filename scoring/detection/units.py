"""Finds the columns whose equal values mark one unit, with or without time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from scoring.arrays import Ints
from scoring.detection.codes import joined
from scoring.detection.columns import Column
from scoring.detection.likeness import centred, count_pairs, likeness, roughness, season_of_values, step_ratio
from scoring.detection.sample import Sample
from scoring.detection.times import Time

_MAX_COMBINED = 8  # columns that are tried together, such as a store with an item
_MIN_EXPECTED_TIES = 8
MIN_CLUSTERS = 18
MIN_UNITS, _MIN_GROUPS, _MANY_CLUSTERS = 4, 8, 50
_MIN_STEPS = 4
_MIN_LENGTH = 8
_FINE = 20  # levels
_MAX_PARTS = 4
_TIMES_CHANCE = 2
_FAINT = 0.05  # a correlation


@dataclass(frozen=True, eq=False)
class Unit:
    columns: tuple[Column, ...]
    codes: Ints


def unit_of(columns: Sequence[Column]) -> Unit:
    return Unit(tuple(columns), joined(column.codes for column in columns))


def panel_unit(time: Time, sample: Sample) -> Unit | None:
    """The fewest columns that have one row in each period, and something in common across periods."""
    keys: list[tuple[Column, ...]] = []
    for count in range(1, _MAX_PARTS + 1):
        new = [
            key
            for key in _possible_keys(count, time, sample)
            if not any(set(shorter) <= set(key) for shorter in keys) and identify_rows(key, time, sample)
        ]
        keys += new
        if found := [unit for unit in map(unit_of, new) if _persists(unit, time, sample)]:
            return max(found, key=lambda unit: (_hint(unit), count_pairs(unit.codes)))
    return None


def coarser_unit(unit: Unit, sample: Sample) -> Unit | None:
    """The one of a unit's several columns that can stand for it. Keeping that whole keeps both whole."""
    best = max(unit.columns, key=lambda column: (column.named_like_id, -column.tie_rate))
    has_enough = best.levels >= (MIN_UNITS if best.named_like_id else _MIN_GROUPS)
    return unit_of([best]) if has_enough and len(unit.columns) > 1 else None


def replicated_unit(time: Time, sample: Sample) -> Unit | None:
    """A column with equally many rows for each of its values in each period, which no survey has."""
    periods = int(time.codes.max()) + 1
    for column in sorted(sample.columns, key=lambda column: -column.levels):
        count = periods * column.levels
        if column.named_like_time or not column.is_label or column.days is not None or column in time.columns:
            continue
        if min(periods, column.levels) >= _MIN_STEPS and 2 * count <= len(time.codes):
            sizes = np.bincount(time.codes * column.levels + column.codes, minlength=count)
            if _are_equal(sizes) and _persists(unit := unit_of([column]), time, sample):
                return unit
    return None


def smooth_unit(time: Time, sample: Sample) -> Unit | None:
    """A few series that seldom share a time, so that only their smoothness tells them apart."""
    pooled = np.abs(np.diff(sample.y[np.argsort(time.codes, kind="stable")])).mean()
    for column in sample.columns:
        if column in time.columns or not column.is_label or column.days is not None or column.levels < 2:
            continue
        if sample.group_size(column.codes) < _MIN_LENGTH or sample.group_size(column.codes, time.codes) > 2:
            continue
        order = np.lexsort((time.codes, column.codes))
        y, units = sample.y[order], column.codes[order]
        steps = np.abs(np.diff(y))[np.diff(units) == 0]
        is_smoother = (steps > 0).mean() > 0.5 and steps.mean() < 0.6 * pooled
        if is_smoother and step_ratio(y, units) < min(0.55, 1 - 4 / np.sqrt(len(order))):
            return unit_of([column])
    return None


def named_unit(sample: Sample) -> Unit | None:
    """A column such as `subject` or `id` in which many rows repeat. Its name makes up for weak evidence."""
    found = []
    for column in sample.columns:
        count = sample.group_count(column.codes)
        fewest = MIN_UNITS if column.named_like_id else _MIN_GROUPS if column.named_like_group else 0
        if not fewest or count < fewest or sample.group_size(column.codes) < 1.3:
            continue
        unit, alike = unit_of([column]), likeness(sample.residuals, column.codes)
        has_evidence = (
            column.is_in_runs or alike.excess > 2 * alike.error or _shares_a_feature(unit, sample, 0.9)
        )
        if has_evidence and _is_common(unit, sample):
            found.append(((column.named_like_id, alike.within), unit))
    best = max(found, key=lambda each: each[0], default=(0, None))[1]
    return best if not best or best.columns[0].named_like_id else _outermost(best, [u for _, u in found])


def _outermost(unit: Unit, others: list[Unit]) -> Unit:
    """The coarsest unit that holds this one, as a village holds households. Keeping it whole keeps both."""
    pairs = count_pairs(unit.codes)
    outer = [other for other in others if count_pairs(unit.codes, other.codes) >= 0.9 * pairs]
    return max([unit, *outer], key=lambda each: count_pairs(each.codes))


def _possible_keys(count: int, time: Time, sample: Sample) -> Iterator[tuple[Column, ...]]:
    """So many columns, with enough values between them to tell apart the rows of a period."""
    size = sample.group_size(time.codes)
    columns = [column for column in sample.columns if column not in time.columns and 0 < column.tie_rate < 1]
    if not time.is_evident:  # the pooled years of a survey are no units, with its row numbers as their time
        columns = [column for column in columns if column.days is None and not column.named_like_time]
    if count > 1:
        labels = [column for column in columns if column.is_label and column.days is None]
        columns = sorted(labels, key=lambda column: column.tie_rate * column.levels)[:_MAX_COMBINED]
    for key in combinations(columns, count):
        levels = prod(column.levels for column in key)
        if min(size, len(sample.rows) / 10) / 2 <= levels and (count == 1 or levels <= 10 * size):
            yield key


def identify_rows(unit: Sequence[Column], time: Time, sample: Sample) -> bool:
    """Whether hardly any rows share both their unit and their period, where chance would give many."""
    codes = [column.codes for column in unit]
    repeats = count_pairs(*codes) / sample.pairs
    expected = repeats * count_pairs(time.codes)
    if expected < _MIN_EXPECTED_TIES or repeats * len(sample.labelled) < 0.5:
        return False
    return count_pairs(time.codes, *codes) <= 0.05 * expected


def _persists(unit: Unit, time: Time, sample: Sample) -> bool:
    """A number that merely counts the rows of each period has the layout of a unit, but nothing in common."""
    alike = [likeness(y, unit.codes) for y in (sample.y, centred(sample.y, time.codes))]
    if any(each.within > max(3 * each.error, _FAINT) for each in alike):
        return True
    # A name makes up for a lack of rows. Among thousands, it doesn't make up for a lack of likeness.
    is_named = _hint(unit)[0] and (alike[0].error > _FAINT / 3 or any(each.is_text for each in unit.columns))
    return time.is_evident and (is_named or _shares_a_feature(unit, sample, 0.3))


def _shares_a_feature(unit: Unit, sample: Sample, least: float = 0) -> bool:
    features = (
        likeness(column.scores, unit.codes) for column in sample.columns if column not in unit.columns
    )
    return any(alike.is_clear and alike.within >= least for alike in features)


def roughness_within(unit: Unit, time: Time, sample: Sample) -> float:
    order = np.lexsort((time.codes, unit.codes))
    return float(roughness(sample.y[order], unit.codes[order]))


def moves_within(unit: Unit, time: Time, sample: Sample) -> bool:
    """Whether a unit's neighbouring periods are alike, which a school's pupils in order of number are not."""
    if sample.group_size(unit.codes) < 0.3 * sample.group_count(time.codes):
        return False
    if time.codes.max() < _MIN_STEPS and unit.codes.max() + 1 < MIN_CLUSTERS:  # a small factorial design
        return False
    order = np.lexsort((time.codes, unit.codes))
    limit = min(0.9, 1 - 4 / np.sqrt(len(order) - unit.codes.max() - 1))
    return (
        roughness_within(unit, time, sample) < limit
        or season_of_values(sample.y[order], unit.codes[order]) > 1
    )


def cluster_unit(sample: Sample) -> Unit | None:
    """Many small groups whose rows are more alike than their features explain."""
    units = list(_cluster_candidates(sample))
    if planned := [unit for unit in units if _is_planned(unit, sample)]:
        return max(planned, key=lambda unit: (_hint(unit), unit.codes.max()))
    scored = [(likeness(sample.residuals, unit.codes), unit) for unit in units]
    found = [
        (alike.significance, unit)
        for alike, unit in scored
        if alike.is_clear and alike.within >= _least_likeness(unit, sample)
    ]
    # Parts of the true units have less in common in all, and unions of them have more noise.
    best = max((significance for significance, _unit in found), default=0)
    unit = max((unit for significance, unit in found if significance >= 0.8 * best), key=_hint, default=None)
    return unit and _outermost(unit, [other for _significance, other in found if _hint(other)[1]])


def _cluster_candidates(sample: Sample) -> Iterator[Unit]:
    repeating = [column for column in sample.columns if sample.group_size(column.codes) >= 1.5]
    units = [unit_of([column]) for column in repeating if column.days is None]
    if len(repeating) > 1 and max(column.levels for column in repeating) >= _FINE:
        # Where no column names the unit, its rows may be identical. The finest column goes last, so that
        # neighbouring groups differ in little else.
        identical = unit_of(sorted(repeating, key=lambda column: column.levels))
        by_chance = sample.pairs * prod(column.tie_rate for column in repeating)
        if count_pairs(identical.codes) > _TIMES_CHANCE * by_chance:
            units.append(identical)
    for unit in units:
        sizes = np.bincount(unit.codes)
        shared = sizes[sizes > 1]
        size, count = sample.group_size(unit.codes), sample.group_count(unit.codes)
        is_many = len(shared) > 0 and shared.sum() ** 2 / (shared @ shared) >= MIN_CLUSTERS
        if is_many and _is_common(unit, sample) and (size <= 3 * count or unit.columns[0].named_like_unit):
            yield unit


def _is_common(unit: Unit, sample: Sample) -> bool:
    """Whether most rows have company, or a good share if the column's name or order hints at a unit."""
    column = unit.columns[-1]
    share = 0.4 if column.named_like_unit or column.is_in_runs else 0.7
    shared = (np.bincount(unit.codes)[unit.codes] > 1).mean()
    return bool(shared >= share * len(sample.rows) / len(sample.labelled))


def _is_planned(unit: Unit, sample: Sample) -> bool:
    """Groups of one size don't come about by chance."""
    is_named = len(unit.columns) == 1 and unit.columns[0].is_label
    if not is_named or not _are_equal(np.bincount(unit.codes)):
        return False
    alike = likeness(sample.y, unit.codes)
    return alike.excess > max(3 * alike.error, alike.within / 2) or _shares_a_feature(unit, sample)


def _are_equal(sizes: Ints) -> bool:
    return bool((sizes == max(2, np.median(sizes))).mean() >= 0.9)


def _least_likeness(unit: Unit, sample: Sample) -> float:
    """The less a column looks like a name, the more it takes."""
    column = unit.columns[0]
    if len(unit.columns) > 1:
        return 0.15
    if _is_measurement(column, sample):  # such as a household's income in each member's row
        size, count = sample.group_size(unit.codes), sample.group_count(unit.codes)
        sizes = np.bincount(unit.codes)
        has_favourites = sizes @ sizes * len(sizes) > 1.5 * sizes.sum() ** 2  # round amounts, or list prices
        return (
            np.inf
            if 20 * size > count or has_favourites
            else 0.2
            if _shares_a_feature(unit, sample, 0.5)
            else 0.4
        )
    is_evident = (
        column.named_like_unit
        or column.is_in_runs
        or sample.group_count(unit.codes) >= _MANY_CLUSTERS
        or _shares_a_feature(unit, sample, 0.9)
    )
    return 0.03 if is_evident else 0.1


def _is_measurement(column: Column, sample: Sample) -> bool:
    """Whole numbers are one too if they are scattered, in no order, and the target grows with them."""
    if column.values is None or column.is_text or column.named_like_unit:
        return not column.is_label
    is_scattered = column.levels < 0.4 * np.ptp(column.values) and not column.is_in_runs
    return not column.is_label or bool(is_scattered and abs(column.scores @ sample.y) > 0.2 * len(sample.y))


def _hint(unit: Unit) -> tuple[bool, bool, int]:
    """Higher for what looks more like a name."""
    return (
        all(column.named_like_unit or column.is_text for column in unit.columns),
        all(column.is_label for column in unit.columns),
        -len(unit.columns),
    )
