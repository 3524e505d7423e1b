"""Matches a column of ids to the test ids: as written, or else in the one other spelling that fits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.values import unwrap
from scoring.reading.dates import DAYS, PERIODS, fits, from_serials, moments
from scoring.reading.grid import NO_TEXT, PROBE, Cells, flags, matches
from scoring.reading.numbers import cast_or_none
from scoring.reading.wording import quote
from scoring.reading.zones import first_offsets, in_utc, local_times
from scoring.task import Task

ABSENT = -1
Key = Callable[[Cells], Cells]

# Integer ids are looked up in a plain array, unless that would be this many times longer than their list.
_SPARSEST = 32
_MAX_DIGITS = 18
_WORD = 8
_ODD = np.uint64(0x9E3779B97F4A7C15)


class KnownIds:
    """Threads may share one: at worst, two of them build the same index."""

    def __init__(self, ids: pa.Array | Cells) -> None:
        self.ids = as_cells(ids)
        self._indexes: dict[Key | None, Index] = {}

    def index(self, key: Key | None = None) -> "Index":
        """Of the ids as they are written, or as `key` respells them."""
        if key not in self._indexes:
            self._indexes[key] = Index(key(self.ids) if key else self.ids)
        return self._indexes[key]


class Index:
    """Finds where keys stand in a list. A key that the list has twice stands nowhere."""

    def __init__(self, keys: Cells) -> None:
        self._keys = keys = _without_repeats(keys)
        self.is_complete = keys.null_count == 0
        self._lookup = _IntegerTable.of(keys) or _TextTable(keys)

    def find(self, cells: Cells) -> Ints:
        if len(cells) == len(self._keys) and self.is_complete and cells.equals(self._keys):
            return np.arange(len(cells))
        return self._lookup.find(cells)


class _IntegerTable:
    """A place for every integer in the keys' range, and an empty one at each end for all others."""

    def __init__(self, values: Ints) -> None:
        self._before = int(values.min()) - 1
        self._places = np.full(int(values.max()) - self._before + 2, ABSENT, np.int32)
        self._places[values - self._before] = np.arange(len(values))

    @classmethod
    def of(cls, keys: Cells) -> "_IntegerTable | None":
        integers = cast_or_none(keys, pa.int64())
        if not integers or integers.null_count or not integers.cast(pa.string()).equals(keys):
            return None  # 007 is not 7
        values = integers.to_numpy()
        low, high = int(values.min()), int(values.max())
        is_dense = high - low < _SPARSEST * max(len(values), 1 << 15)
        return cls(values) if is_dense and low >= 0 and high < 10**_MAX_DIGITS else None

    def find(self, cells: Cells) -> Ints:
        integers = cast_or_none(cells, pa.int64())
        if integers is None:  # as when R writes one id in a million as 1e+06
            is_short = pc.less(pc.binary_length(cells), _MAX_DIGITS + 1)
            is_integer = pc.and_(is_short, pc.ascii_is_decimal(cells))
            integers = pc.if_else(is_integer, cells, NO_TEXT).cast(pa.int64())
        values = (integers.fill_null(self._before) if integers.null_count else integers).to_numpy()
        found: Ints = self._places.take(values - self._before, mode="clip").astype(np.int64)
        return found


class _TextTable:
    """Arrow would build a hash table for each call. Here it gets only the keys that lost their slot."""

    def __init__(self, keys: Cells) -> None:
        self._keys = keys.combine_chunks()
        self._bits = (8 * len(keys) + 1).bit_length()
        self._places = np.zeros(1 << self._bits, np.int32)
        slots = self._slots(keys)
        self._places[slots] = np.arange(len(keys))
        self._displaced = np.flatnonzero(self._places[slots] != np.arange(len(keys)))
        self._displaced_keys = self._keys.take(self._displaced)

    def find(self, cells: Cells) -> Ints:
        if not len(self._keys):
            return np.full(len(cells), ABSENT)
        found: Ints = self._places.take(self._slots(cells)).astype(np.int64)
        others = np.flatnonzero(~flags(pc.equal(self._keys.take(found), cells)))
        places = pc.index_in(cells.take(others), self._displaced_keys, skip_nulls=True).fill_null(-1)
        found[others] = np.append(self._displaced, ABSENT)[places.to_numpy()]
        return found

    def _slots(self, cells: Cells) -> Ints:
        hashes = [_hash(chunk) for chunk in cells.chunks if len(chunk)] or [np.empty(0, np.uint64)]
        slots: Ints = (np.concatenate(hashes) >> np.uint64(64 - self._bits)).view(np.int64)
        return slots


def as_cells(ids: pa.Array | Cells) -> Cells:
    return (ids if isinstance(ids, pa.ChunkedArray) else pa.chunked_array([ids])).cast(pa.string())


def _hash(texts: pa.Array) -> np.ndarray:
    """Of each text's first and last eight bytes."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    padded = bytes(data[int(bounds[0]) : int(bounds[-1])]) + bytes(_WORD)
    words = np.ndarray(len(padded) - _WORD + 1, "<u8", padded, strides=(1,))
    starts, lengths = bounds[:-1] - bounds[0], np.diff(bounds)
    foreign_bits = (8 * np.clip(_WORD - lengths, 0, _WORD)).astype(np.uint64)
    first, last = (words[at] << foreign_bits for at in (starts, starts + np.maximum(lengths - _WORD, 0)))
    mixed = first * _ODD + last
    hashes: np.ndarray = (mixed ^ (mixed >> np.uint64(32))) * _ODD
    return hashes


def _without_repeats(keys: Cells) -> Cells:
    counts = pc.value_counts(keys)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    return pc.if_else(pc.is_in(keys, repeated), NO_TEXT, keys) if len(repeated) else keys


@dataclass(frozen=True, eq=False)
class SubmissionSpec:
    """What a submission has to fill in: the task and the test ids. It holds no label."""

    task: Task
    ids: pa.Array
    train_ids: pa.Array | None = None
    key: tuple[str, ...] = ()  # for a file with no ids: the columns whose values `ids` spells out

    @cached_property
    def known(self) -> KnownIds:
        return KnownIds(self.ids)


_NUMBER = r"[+-]?(?:[0-9]{1,60}(?:[.,][0-9]{0,60})?|[.,][0-9]{1,60})(?:[eE][+-]?[0-9]{1,2})?"
_GROUPED = "[1-9][0-9]{0,2}(?:[.,'’ \u00a0\u202f][0-9]{3})+"


@dataclass(frozen=True, eq=False)
class IdMatch:
    positions: Ints  # for each row, the place of its id among the test ids, or ABSENT
    wanted: int  # the number of test ids
    note: str | None = None

    @cached_property
    def counts(self) -> Ints:
        """For each test id, the number of rows that have it."""
        return np.bincount(self.positions + 1, minlength=self.wanted + 1)[1:]

    @cached_property
    def found(self) -> int:
        seen = np.zeros(self.wanted + 1, bool)
        seen[self.positions] = True
        return int(np.count_nonzero(seen[:ABSENT]))

    @property
    def is_whole(self) -> bool:
        return self.found == self.wanted == len(self.positions)


def match_ids(cells: Cells, known: KnownIds) -> IdMatch:
    """The reading that finds the most test ids. Raises Refusal if two find them all, in different rows."""
    exact = IdMatch(known.index().find(cells), len(known.ids))
    if exact.is_whole or not len(unmatched := np.flatnonzero(exact.positions == ABSENT)):
        return exact
    readings = [IdMatch(found, exact.wanted) for found in _readings(cells, known, exact.positions, unmatched)]
    best = max([exact, *readings], key=lambda match: match.found)
    for other in readings:
        if (
            best.is_whole
            and other.is_whole
            and len(rows := np.flatnonzero(other.positions != best.positions))
        ):
            raise _two_ways(cells, known, int(rows[0]), best, other)
    if not best.is_whole:
        return best
    row = int(unmatched[0])
    meant = known.ids[int(best.positions[row])]
    note = _(
        "Ids were matched in another spelling: {cell} as {meant}.",
        cell=quote(cells[row]),
        meant=quote(meant),
    )
    return IdMatch(best.positions, best.wanted, note)


def match_spellings(cells: Cells, known: KnownIds) -> Ints:
    """The place of each of a key column's distinct cells, which may be only some of the known, or more.

    Dates are read in an order of day and month that fits most cells, whether they are known or not.
    """
    exact = known.index().find(cells)
    if (exact != ABSENT).all():
        return exact
    if _is_zone_in_doubt(cells, known):
        return match_ids(cells, known).positions
    as_numbers = np.where(exact == ABSENT, known.index(number_key).find(number_key(cells)), exact)
    plain = IdMatch(as_numbers, len(known.ids))
    owns = [own for own in _DATE_KEYS if not own(known.ids[:PROBE]).null_count]
    dates = [key(cells) for key in (*_DATE_KEYS, _serial_key) if owns]
    readings = [
        IdMatch(known.index(own).find(each), plain.wanted)
        for own in owns
        for each in dates
        if known.index(own).is_complete and each.null_count == min(other.null_count for other in dates)
    ]
    best = max([plain, *readings], key=lambda match: match.found)
    for other in readings if best is not plain else ():
        if other.found == best.found and len(rows := np.flatnonzero(other.positions != best.positions)):
            raise _two_ways(cells, known, int(rows[0]), best, other)
    return best.positions


def _two_ways(cells: Cells, known: KnownIds, row: int, *readings: IdMatch) -> Refusal:
    first, second = (
        _("no test row") if (place := int(match.positions[row])) == ABSENT else quote(known.ids[place])
        for match in readings
    )
    message = _(
        "The ids could be read two ways: {cell} may be {first} or {second}. Write them exactly as the test "
        "file does.",
        cell=quote(cells[row]),
        first=first,
        second=second,
    )
    return Refusal(Fault("ambiguous_ids", message))


def number_key(cells: Cells) -> Cells:
    """One exact spelling for each number: 007, 7.0 and 7e+00 are all 7. Text loses its case."""
    cells = unwrap(cells)
    # Up to 15 digits a float is exact, which saves the slow way for what pandas, R and NumPy write.
    if matches(cells, r"[0-9]{1,15}(?:\.0*)?|[0-9](?:\.[0-9]{1,14}0*)?[eE]\+(?:0?[0-9]|1[0-4])").all():
        values = cells.cast(pa.float64())
        if pc.all(pc.equal(pc.floor(values), values)).as_py():
            return values.cast(pa.int64()).cast(pa.string())
    if not matches(cells, _NUMBER).any():
        return pc.utf8_lower(cells)
    chunks = ([cell and _number_spelling(cell) for cell in chunk.to_pylist()] for chunk in cells.chunks)
    return pa.chunked_array([pa.array(chunk, pa.string()) for chunk in chunks], pa.string())


def _number_spelling(cell: str) -> str:
    if not re.fullmatch(_NUMBER, cell):
        return cell.lower()
    digits = f"{Decimal(cell.replace(',', '.')):f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _ungrouped_key(cells: Cells) -> Cells:
    bare = pc.replace_substring_regex(cells, "[^0-9]", "")
    return number_key(pc.if_else(pa.array(matches(cells, _GROUPED)), bare, cells))


def _date_key(layouts: tuple[str, ...], cells: Cells) -> Cells:
    if not len(first_offsets(cells)):
        return _moments(layouts, cells).cast(pa.string())
    return in_utc(_moments(layouts, local_times(cells)), cells).cast(pa.string())


def _local_key(key: Key, cells: Cells) -> Cells:
    return key(local_times(cells))


def _moments(layouts: tuple[str, ...], cells: Cells) -> Cells:
    sample = cells.take(np.arange(0, len(cells), len(cells) // PROBE + 1))
    used = [layout for layout in layouts if fits(sample, layout).any()] or layouts[:1]
    return pc.coalesce(*(moments(cells, layout) for layout in used))


def _serial_key(cells: Cells) -> Cells:
    return _date_key(("Y-m-d",), from_serials(cells))


# Day first, then month first. A spreadsheet shows the month 2024-03 as Mar-24.
_DATE_KEYS: list[Key] = [
    partial(_date_key, tuple(layout for layout in (*DAYS, *PERIODS, "b~y") if layout not in left_out))
    for left_out in (("m-d-Y", "m-d-y", "y-m-d"), ("d-m-Y", "d-m-y", "y-m-d"))
]
_LOCAL_KEYS: list[Key] = [partial(_local_key, key) for key in _DATE_KEYS]


def _is_zone_in_doubt(cells: Cells, known: KnownIds) -> bool:
    """Whether times with no offset, which may be local or UTC, are to be compared with ones that have one."""
    sides = [first_offsets(side) for side in (cells, known.ids)]
    is_stated = all(len(offsets) and not np.isnan(offsets).any() for offsets in sides)
    return not is_stated and any(offsets.any() for offsets in sides)


def _readings(cells: Cells, known: KnownIds, exact: Ints, unmatched: Ints) -> Iterator[Ints]:
    """Each spelling is first tried on a few cells, so that only one that helps costs a pass over all."""
    probe = cells.take(unmatched[:: len(unmatched) // PROBE + 1])
    keys: list[Key] = [number_key, _ungrouped_key] if matches(probe, _GROUPED).any() else [number_key]
    for key in keys:
        if (known.index(number_key).find(key(probe)) != ABSENT).any():
            positions = exact.copy()
            positions[unmatched] = known.index(number_key).find(key(cells.take(unmatched)))
            yield positions
    # Dates are read afresh in every row: 01/02 may be spelled like one test id and mean another.
    is_in_doubt = _is_zone_in_doubt(cells, known)
    for keys in (_DATE_KEYS, _LOCAL_KEYS)[: 1 + is_in_doubt]:
        for own in keys:
            if own(known.ids[:PROBE]).null_count or not known.index(own).is_complete:
                continue
            for key in (*keys, _serial_key):
                if (known.index(own).find(key(probe)) != ABSENT).any():
                    match = IdMatch(known.index(own).find(key(cells)), len(known.ids))
                    # In the wrong zone most hours still match, so only the very same set proves one.
                    if not is_in_doubt or (match.found == match.wanted and ABSENT not in match.positions):
                        yield match.positions
