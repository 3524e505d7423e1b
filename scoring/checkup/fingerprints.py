"""Recognises test rows whose answers an earlier competition handed out.

A fingerprint holds a hash of each cell in a draw of rows, taken before any column was dropped or disguised.
Two tables are compared on the columns that they share, so neither ids nor extra columns hide a match.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from typing import Self

import numpy as np

from scoring.checkup.excerpt import thinned
from scoring.checkup.hashing import Hashes, among, cell_hashes, combined
from scoring.checkup.report import Finding
from scoring.preparing import Prepared
from scoring.preparing.ids import is_identifier
from scoring.preparing.source import Source
from scoring.reading import Table
from scoring.reading.wording import quote

_MOST_ROWS = 2000  # of train, and again of test
_MOST_COLUMNS = 24
_FEWEST_MATCHES = 3
_SAME_VALUES = 0.98


@dataclass(frozen=True)
class Earlier:
    title: str
    fingerprint: bytes
    solution_released: bool = False


@dataclass(frozen=True, eq=False)
class _Fingerprint:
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
    names = _columns(source)[:_MOST_COLUMNS]
    train, test = thinned(source.train_rows, _MOST_ROWS), thinned(source.test_rows, _MOST_ROWS)
    rows = np.concatenate([train, test])
    return _Fingerprint(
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


def reuse_findings(source: Source, earlier: Iterable[Earlier]) -> Iterator[Finding]:
    @cache
    def hashes(name: str) -> np.ndarray:
        return cell_hashes(source.cells[name], name in source.numeric).astype(np.uint32)

    columns = cache(lambda: _columns(source))
    for competition in earlier:
        old = _Fingerprint.from_bytes(competition.fingerprint)
        pairs = _shared_columns(old, source, columns(), hashes)
        if exposed := _exposed_rows(old, pairs, source, hashes, competition.solution_released):
            message = (
                f"About {exposed:,} of the {len(source.test_rows):,} test rows were handed out with "
                f"{quote(source.target)} by {quote(competition.title)}. Anyone who has those files can look up "
                "the answers. Use other rows or other data; a disguise makes the look-up harder, not impossible."
            )
            yield Finding("earlier_competition", message)


def _columns(source: Source) -> list[str]:
    """The target, then the columns of both files in order of name. Ids are left out, as they get reissued."""
    table = Table(source.cells, source.numeric)
    used = {source.target, *source.features}
    first, last = source.cells.slice(0, len(source.train_rows)), source.cells.slice(len(source.train_rows))
    names = [
        name
        for name in table.names
        if name != source.target
        and all(part[name].null_count < len(part) for part in (first, last))
        and (name in used or not is_identifier(table, name))
    ]
    return [source.target, *sorted(names, key=lambda name: (name not in used, name.casefold()))]


def _shared_columns(
    old: _Fingerprint, source: Source, names: list[str], hashes: Callable[[str], np.ndarray]
) -> dict[str, int]:
    """For each of our columns, its place in the fingerprint: by name, or by its values if it was renamed."""
    places = {name.casefold(): place for place, name in enumerate(old.names)}
    named = {name: places[name.casefold()] for name in names if name.casefold() in places}
    # A namesake that shares no values was rescaled or recoded, and would spoil every row's match.
    pairs = {name: place for name, place in named.items() if _overlap(old.cells[place], hashes(name)) > 0.02}
    for name in names[:_MOST_COLUMNS]:
        if name in named or source.target not in (name, *pairs):
            continue
        left = [place for place in range(len(old.names)) if place not in named.values()]
        left = [place for place in left if place not in pairs.values()]
        ours = np.unique(hashes(name)) if left else np.empty(0)
        fits = [place for place in left if _is_renamed(old.cells[place], ours)]
        if len(fits) == 1 or (name == source.target and 0 in fits):
            pairs[name] = fits[0]
    return pairs


def _overlap(theirs: Hashes, ours: np.ndarray) -> float:
    distinct = np.unique(theirs)
    return len(np.unique(ours[among(ours.astype(np.uint64), distinct)])) / min(len(distinct), len(ours))


def _is_renamed(theirs: Hashes, distinct: np.ndarray) -> bool:
    """Whether our column has nearly all their values, and about as many as their draw suggests."""
    values, counts = np.unique(theirs, return_counts=True)
    if (counts > 1).all() and len(distinct) > 1.5 * len(values):
        return False
    found = (
        distinct[np.minimum(np.searchsorted(distinct, values.astype(np.uint32)), len(distinct) - 1)] == values
    )
    return bool(found.mean() >= _SAME_VALUES)


def _exposed_rows(
    old: _Fingerprint,
    pairs: dict[str, int],
    source: Source,
    hashes: Callable[[str], np.ndarray],
    released: bool,
) -> int:
    """An estimate, from those of our rows that are unique, since others match any similar table."""
    if source.target not in pairs or len(pairs) < 2:
        return 0
    answer = old.names[pairs[source.target]]
    in_train, in_test = answer in old.in_train, answer in old.in_test or (released and answer == old.target)
    drawn = old.drawn_from_train
    weights = np.zeros(old.cells.shape[1])
    weights[:drawn] = in_train * old.train_rows / drawn
    weights[drawn:] = in_test * old.test_rows / (len(weights) - drawn)

    theirs = reduce(
        combined, (old.cells[place] for place in pairs.values()), np.zeros(len(weights), np.uint64)
    )
    ours = reduce(combined, map(hashes, pairs), np.zeros(source.cells.num_rows, np.uint64))
    if not among(theirs, ours[source.test_rows]).any():
        return 0
    _, levels, counts = np.unique(ours, return_inverse=True, return_counts=True)
    unique = source.test_rows[counts[levels[source.test_rows]] == 1]
    matched = among(theirs, ours[unique]) & (weights > 0)
    # Good and Turing: a row of another sample equals one of our unique rows with probability 2 N2 / N.
    chance = 2 * (counts == 2).sum() / len(ours) * len(unique) / max(1, (counts == 1).sum())
    expected = chance * (weights > 0).sum()
    if matched.sum() < max(_FEWEST_MATCHES, 2 * expected + 5 * np.sqrt(expected)):
        return 0
    estimate = weights[matched].sum() * len(source.test_rows) / len(unique)
    return min(int(float(f"{estimate:.2g}")), len(source.test_rows))
