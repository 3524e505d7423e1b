"""Recognises test rows whose answers an earlier competition handed out.

Two tables are compared on the columns that they share, so neither new ids nor other columns hide a match.
Each keeps a fingerprint: hashes of the cells in a draw of rows, before any drop or disguise.
"""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from scoring.arrays import Bools, Floats, Ints, thinned
from scoring.checkup.hashing import Hashes, among, cell_hashes, term
from scoring.checkup.report import Finding
from scoring.language import _
from scoring.preparing import Prepared
from scoring.preparing.ids import is_identifier
from scoring.preparing.source import SourceRows
from scoring.reading import Table
from scoring.reading.wording import quote

_MAX_ROWS = 2000  # of train, and again of test
_MAX_COLUMNS = 24


@dataclass(frozen=True, eq=False)
class Fingerprint:
    names: list[str]
    target: str
    in_train: list[str]  # the columns that were handed out
    in_test: list[str]
    train_rows: int
    test_rows: int
    drawn_from_train: int
    cells: Hashes  # a row for each name; the rows drawn from train come first

    def to_bytes(self) -> bytes:
        header = {name: value for name, value in vars(self).items() if name != "cells"}
        return zlib.compress(json.dumps(header).encode() + b"\n" + self.cells.astype("<u4").tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        line, _, cells = zlib.decompress(stored).partition(b"\n")
        header = json.loads(line)
        return cls(
            **header, cells=np.frombuffer(cells, "<u4").astype(np.uint64).reshape(len(header["names"]), -1)
        )


def fingerprint(prepared: Prepared) -> bytes:
    """At most about 400 kB. It covers test labels too, so keep it as secret as the solution."""
    source = prepared.source
    names = hashed_columns(source)
    train, test = thinned(source.train_rows, _MAX_ROWS), thinned(source.test_rows, _MAX_ROWS)
    rows = np.concatenate([train, test])
    return Fingerprint(
        names=names,
        target=source.target,
        in_train=[name for name in names if name in source.train_columns],
        in_test=[name for name in names if name in source.test_columns],
        train_rows=len(source.train_rows),
        test_rows=len(source.test_rows),
        drawn_from_train=len(train),
        cells=np.array(
            [cell_hashes(source.cells[name].take(rows), name in source.numeric) for name in names]
        ),
    ).to_bytes()


def hashed_columns(source: SourceRows) -> list[str]:
    """The target, the columns handed out, then the others. Ids are left out, as they get reissued."""
    table = Table(source.cells, source.numeric)
    in_one_file = set(source.train_columns) ^ set(source.test_columns)
    features = set(source.features)
    others = [name for name in table.names if name not in features and name not in in_one_file]
    others = [name for name in others if name != source.target and not is_identifier(table, name)]
    # In order of name, so that two wide tables keep the same columns.
    return [source.target, *sorted(features), *sorted(others)][:_MAX_COLUMNS]


_MIN_MATCHES = 3
_PROBES = 50
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Earlier:
    title: str
    fingerprint: bytes
    solution_released: bool = False


class _Hashed:
    """The new competition's columns, each hashed when first needed."""

    def __init__(self, source: SourceRows) -> None:
        self.source = source
        self.names = cache(lambda: hashed_columns(source))
        self.cells = cache(self._cells)
        self.distinct = cache(self._distinct)

    def _cells(self, name: str) -> np.ndarray:
        return cell_hashes(self.source.cells[name], name in self.source.numeric).astype(np.uint32)

    def _distinct(self, name: str) -> np.ndarray:
        return np.unique(self.cells(name), return_counts=True)[0]

    def has(self, name: str, values: Hashes) -> Bools:
        distinct = self.distinct(name)
        found: Bools = (
            distinct.take(np.searchsorted(distinct, values.astype(np.uint32)), mode="clip") == values
        )
        return found


def reuse_findings(source: SourceRows, earlier: Iterable[Earlier]) -> Iterator[Finding]:
    new = _Hashed(source)
    for competition in earlier:
        old = Fingerprint.from_bytes(competition.fingerprint)
        if exposed := _exposed_rows(old, new, competition.solution_released):
            message = _(
                "About {exposed:,} of the {total:,} test rows were handed out with {target} by "
                "{competition}. Anyone who has those files can look up the answers. Use other rows or other "
                "data; a disguise makes the look-up harder, not impossible.",
                exposed=exposed,
                total=len(source.test_rows),
                target=quote(source.target),
                competition=quote(competition.title),
            )
            yield Finding("earlier_competition", message)


def _exposed_rows(old: Fingerprint, new: _Hashed, released: bool) -> int:
    target, test = new.source.target, new.source.test_rows
    pairs = _shared_columns(old, new)
    if target not in pairs or len(pairs) < 2:
        return 0
    weights = _rows_stood_for(old, old.names[pairs[target]], released)
    theirs = {name: term(old.cells[place], place) for name, place in pairs.items()}
    their_rows = sum(theirs.values(), np.zeros(len(weights), np.uint64))
    our_rows = np.zeros(new.source.cells.num_rows, np.uint64)
    for name, place in pairs.items():
        our_rows += term(new.cells(name), place)

    def without(name: str, rows: Ints | slice = slice(None)) -> tuple[Hashes, Hashes]:
        return their_rows - theirs[name], our_rows[rows] - term(new.cells(name)[rows], pairs[name])

    if estimate := _estimate(list(theirs.values()), our_rows, test, weights):
        # Rows that agree in all but the target had their outcomes drawn again.
        found, unique, _ = _matches(*without(target), test)
        same = found & among(their_rows, our_rows[test])
        return 0 if unique > _NEARLY_ALL * len(test) and same.sum() < _NEARLY_ALL * found.sum() else estimate
    # One column may have been corrected, rounded or renumbered since.
    odd = max((name for name in pairs if name != target), key=lambda name: among(*without(name, test)).sum())
    others = [terms for name, terms in theirs.items() if name != odd]
    return _estimate(others, without(odd)[1], test, weights) if len(others) > 1 else 0


def _shared_columns(old: Fingerprint, new: _Hashed) -> dict[str, int]:
    """Our columns' places in the fingerprint: by name, or by their values if they were renamed."""
    tallies = [np.unique(cells, return_counts=True) for cells in old.cells]
    places = {name.casefold(): place for place, name in enumerate(old.names)}
    unnamed = set(places.values()) - {places.get(name.casefold()) for name in new.names()}
    pairs = {}
    for name in new.names():
        if (place := places.get(name.casefold())) is not None:
            # A namesake with no value in common was rescaled or recoded, and would spoil every match.
            fits = [place] if new.has(name, tallies[place][0]).any() else []
        else:
            fits = [place for place in sorted(unnamed) if _is_renamed(*tallies[place], new, name)]
        if len(fits) == 1 or (name == new.source.target and 0 in fits):
            pairs[name] = fits[0]
            unnamed.discard(fits[0])
        elif name == new.source.target:
            break
    return pairs


def _is_renamed(values: Hashes, counts: Ints, new: _Hashed, name: str) -> bool:
    """Whether our column has nearly all their values, and not many more if their draw seems to hold all."""
    if len(new.distinct(name)) > 1.5 * len(values) and counts.min() > 1:
        return False
    return bool(new.has(name, values[:_PROBES]).mean() >= _NEARLY_ALL)


def _rows_stood_for(old: Fingerprint, answer: str, released: bool) -> Floats:
    """For each drawn row, how many rows it stands for that went out with this column."""
    in_train, in_test = answer in old.in_train, answer in old.in_test or (released and answer == old.target)
    drawn = (old.drawn_from_train, old.cells.shape[1] - old.drawn_from_train)
    return np.repeat([in_train * old.train_rows / drawn[0], in_test * old.test_rows / drawn[1]], drawn)


def _estimate(columns: list[Hashes], ours: Hashes, test: Ints, weights: Floats) -> int:
    theirs = np.sum(columns, axis=0)
    if not (hits := among(theirs[weights > 0], ours[test]).sum()):
        return 0
    # Rows put together from the cells of different rows show how easily any row would match.
    jumbled = np.sum([np.roll(terms, place) for place, terms in enumerate(columns)], axis=0)
    if 2 * among(jumbled[weights > 0], ours[test]).sum() > hits:
        return 0
    found, unique, chance = _matches(theirs, ours, test)
    expected = chance * np.count_nonzero(weights)
    if 2 * unique < len(test):
        return 0
    if np.count_nonzero(weights[found]) < max(_MIN_MATCHES, 2 * expected + 5 * np.sqrt(expected)):
        return 0
    return min(int(float(f"{weights[found].sum() * len(test) / unique:.2g}")), len(test))


def _matches(theirs: Hashes, ours: Hashes, test: Ints) -> tuple[Bools, int, float]:
    """Only rows that are unique in their own table count, since others match any similar table.

    Gives which of their rows match, how many of our test rows are unique, and the chance that a row of an
    independent sample matches one of those. For any unique row that chance is 2 N₂ / N (Good and Turing).
    """
    values, counts = np.unique(ours, return_counts=True)
    unique = ours[test][~among(ours[test], values[counts > 1])]
    chance = 2 * (counts == 2).sum() / len(ours) * len(unique) / max(1, (counts == 1).sum())
    _, levels, their_counts = np.unique(theirs, return_inverse=True, return_counts=True)
    return among(theirs, unique) & (their_counts[levels] == 1), len(unique), float(chance)
