"""Finds the columns whose equal values mark one unit, with or without time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from scoring.arrays import Ints
from scoring.detection.codes import joined
from scoring.detection.columns import Column
from scoring.detection.likeness import centred, count_pairs, likeness, roughness, season_of_values
from scoring.detection.sample import Sample
from scoring.detection.times import Time

_MAX_COMBINED = 8  # columns that are tried together, such as a store with an item
_MIN_EXPECTED_TIES = 8
_MIN_CLUSTERS = 18
_MAX_PARTS = 4
_TIMES_CHANCE = 2


@dataclass(frozen=True, eq=False)
class Unit:
    columns: tuple[Column, ...]
    codes: Ints


def unit_of(columns: Sequence[Column]) -> Unit:
    return Unit(tuple(columns), joined(column.codes for column in columns))


def panel_unit(time: Time, sample: Sample) -> Unit | None:
    """The fewest columns that have one row in each period, and something in common across periods."""
    for count in range(1, _MAX_PARTS + 1):
        keys = (
            unit_of(key) for key in _possible_keys(count, time, sample) if identify_rows(key, time, sample)
        )
        if found := [unit for unit in keys if _persists(unit, time, sample)]:
            return max(found, key=lambda unit: (_hint(unit), count_pairs(unit.codes)))
    return None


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
    if max(likeness(y, unit.codes).significance for y in (sample.y, centred(sample.y, time.codes))) > 3:
        return True
    return time.is_evident and (_hint(unit)[0] or _shares_a_feature(unit, sample))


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
    return max((unit for significance, unit in found if significance >= 0.8 * best), key=_hint, default=None)


def _cluster_candidates(sample: Sample) -> Iterator[Unit]:
    repeating = [column for column in sample.columns if sample.group_size(column.codes) >= 1.5]
    units = [unit_of([column]) for column in repeating if column.days is None]
    if len(repeating) > 1:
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
        is_many = len(shared) > 0 and shared.sum() ** 2 / (shared @ shared) >= _MIN_CLUSTERS
        is_common = shared.sum() / len(sample.rows) >= 0.4 * len(sample.rows) / len(sample.labelled)
        if is_many and is_common and (size <= 3 * count or unit.columns[0].named_like_unit):
            yield unit


def _is_planned(unit: Unit, sample: Sample) -> bool:
    """Groups of one size don't come about by chance."""
    sizes = np.bincount(unit.codes)
    is_even = (sizes == max(2, np.median(sizes))).mean() >= 0.9
    is_named = len(unit.columns) == 1 and unit.columns[0].is_label
    return (
        is_even and is_named and (likeness(sample.y, unit.codes).is_clear or _shares_a_feature(unit, sample))
    )


def _least_likeness(unit: Unit, sample: Sample) -> float:
    """The less a column looks like a name, the more it takes."""
    column = unit.columns[0]
    if len(unit.columns) > 1:
        return 0.15
    if not column.is_label:  # a measurement, such as a household's income in each member's row
        size, count = sample.group_size(unit.codes), sample.group_count(unit.codes)
        return np.inf if 20 * size > count else 0.15 if _shares_a_feature(unit, sample, 0.5) else 0.4
    return 0.03 if column.named_like_unit else 0.05 if _shares_a_feature(unit, sample, 0.9) else 0.1


def _hint(unit: Unit) -> tuple[bool, bool, int]:
    """Higher for what looks more like a name."""
    return (
        all(column.named_like_unit or column.is_text for column in unit.columns),
        all(column.is_label for column in unit.columns),
        -len(unit.columns),
    )
