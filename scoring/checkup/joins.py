"""The ways in which a student could line up another table's rows with the test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints
from scoring.language import _
from scoring.reading import Table
from scoring.reading.wording import listing
from scoring.structure import Structure

_MAX_COLUMNS = 60  # of either table, to be paired by their values
_MAX_DISTINCT = 20_000
_MIN_SHARED = 5
_MIX = np.int64(1_000_003)


class Join(NamedTuple):
    """Rows of the two tables go together where their keys are equal."""

    how: str
    side_keys: Ints
    test_keys: Ints
    train_keys: Ints | None = None  # where the key is made of features, which training rows have too
    columns: tuple[str, ...] = ()  # of the side table


@dataclass(frozen=True, eq=False)
class StudentTables:
    train: Table
    test: Table
    id_column: str
    structure: Structure


def rounded(values: Floats) -> Floats:
    """Fractions in single precision, as Stata keeps them. Whole numbers may be long ids, and stay."""
    with np.errstate(over="ignore"):
        return np.where(values == np.round(values), values, values.astype(np.float32)) + 0.0


def codes_of(table: Table, name: str) -> Ints:
    """A number for each cell, equal across tables for equal values however they are spelled. Empty is 0."""
    import pandas as pd

    if name in table.numeric:
        numbers = rounded(table.numbers(name))
        return np.where(np.isnan(numbers), 0, pd.util.hash_array(numbers).view(np.int64) | 1)
    encoded = pc.dictionary_encode(table.cells[name].combine_chunks().cast(pa.string()).fill_null(""))
    words = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary)).to_numpy(zero_copy_only=False)
    numbers = rounded(np.asarray(pd.to_numeric(words, errors="coerce"), np.float64))
    hashes = np.where(np.isnan(numbers), pd.util.hash_array(words), pd.util.hash_array(numbers))
    return np.asarray(np.where(words == "", 0, hashes.view(np.int64) | 1)[encoded.indices.to_numpy()])


def combined(columns: Sequence[Ints]) -> Ints:
    key = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        key = key * _MIX + codes
    return key


def is_among(values: np.ndarray, distinct: np.ndarray) -> Bools:
    """Like `np.isin`, for a sorted array that is asked many times."""
    if not len(distinct):
        return np.zeros(len(values), bool)
    return np.asarray(distinct[np.searchsorted(distinct, values).clip(max=len(distinct) - 1)] == values)


def joins(side: Table, given: StudentTables) -> Iterator[Join]:
    """By id, by unit and time, by the features, and by row order. Columns pair by name or by their values."""
    test, train, codes = given.test, given.train, cache(codes_of)

    @cache
    def distinct(table: Table, name: str) -> Ints:
        return np.unique(codes(table, name))

    def candidates(name: str) -> list[str]:
        """The side table's columns that may be this one, the likeliest first."""
        own = distinct(test, name)[:_MAX_DISTINCT]
        likeness = {}
        for other in side.names[:_MAX_COLUMNS]:
            theirs = distinct(side, other)
            if (shared := is_among(own, theirs).sum()) >= min(_MIN_SHARED, len(own)):
                likeness[other] = shared / (len(own) + np.sqrt(len(theirs)))
        named = [same] if (same := side.find(name)) else []
        return list(dict.fromkeys([*named, *sorted(likeness, key=likeness.__getitem__, reverse=True)]))[:3]

    placing = [n for n in (*given.structure.unit_columns, *given.structure.time_columns) if n in test.names]
    wanted = dict.fromkeys([given.id_column, *placing, *test.names[:_MAX_COLUMNS]])
    options = {name: found for name in wanted if name in test.names and (found := candidates(name))}
    features = [name for name in options if name != given.id_column]
    features.sort(key=lambda name: -len(distinct(test, name)))
    keys: list[tuple[tuple[str, str], ...]] = [
        ((name, other),) for name in options for other in options[name]
    ]
    if placing and set(placing) <= options.keys():
        keys += product(*([(name, other) for other in options[name]] for name in placing[:4]))
    for names in ([name for name in features if side.find(name)], features):
        pairs = tuple((name, options[name][0]) for name in names)
        keys += [pairs[:size] for size in (len(pairs), 2, 3, 5, 8) if pairs]
    for key in dict.fromkeys(keys):
        ours, theirs = zip(*key, strict=True)
        is_of_features = given.id_column not in ours and set(ours) <= set(train.names)
        yield Join(
            _("by {columns}", columns=listing(theirs, most=4)),
            combined([codes(side, name) for name in theirs]),
            combined([codes(test, name) for name in ours]),
            combined([codes(train, name) for name in ours]) if is_of_features else None,
            theirs,
        )
    yield from _by_position(len(side.cells), given, placing)


def _by_position(size: int, given: StudentTables, placing: list[str]) -> Iterator[Join]:
    """From the top or the bottom, with the rows as they are or sorted, or with the id as a row number."""
    test, train, rows = given.test, given.train, len(given.test.cells)
    places = [np.arange(rows)]
    for names in ([given.id_column], placing, placing[::-1]):
        if names and set(names) <= set(test.names):
            places.append(_sorted_places([test], names))
            if set(names) <= set(train.names):
                places.append(_sorted_places([test, train], names)[:rows])
    if given.id_column in test.numeric:
        ids = np.nan_to_num(test.numbers(given.id_column)).clip(-1, 2**40).astype(np.int64)
        places += [ids, ids - 1]
    for place in places:
        for shift in {0, size - 1 - int(place.max())}:
            yield Join(_("by row order"), np.arange(size), place + shift)


def _sorted_places(tables: list[Table], names: list[str]) -> Ints:
    def values(name: str) -> pa.ChunkedArray:
        kind = pa.float64() if all(name in table.numeric for table in tables) else pa.string()
        return pa.chunked_array([table.cells[name].combine_chunks().cast(kind) for table in tables])

    columns = pa.table({name: values(name) for name in names})
    return np.argsort(pc.sort_indices(columns, [(name, "ascending") for name in names]).to_numpy())
