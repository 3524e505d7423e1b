"""The class's distinct files, each read once and kept as a hash and a sample of its rows."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from scoring.arrays import Floats, Ints
from scoring.similarity.findings import SubmittedFile, in_order

_CELLS_KEPT = 16_000_000
_BLOCK = 512
_FINE_VALUES = 100
_FILES_FOR_LEVELS = 100


@dataclass(eq=False)
class DistinctFile:
    values: Floats  # on the sampled rows
    entries: list[SubmittedFile] = field(default_factory=list)
    is_baseline: bool = False
    ranks: Floats | None = None  # of the sampled rows among all rows

    @property
    def teams(self) -> set[int]:
        return {entry.team for entry in self.entries}


def sample_rows(rows: int, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, most), replace=False))


def rows_to_keep(files: int, width: int) -> int:
    return int(np.clip(_CELLS_KEPT // (max(files, 1) * width), 1000, 5000))


def read_files(
    entries: Iterable[SubmittedFile], baselines: Sequence[Floats], rows: Ints, *, with_ranks: bool
) -> list[DistinctFile]:
    """The distinct files in order of first appearance, baselines first."""

    def sampled(values: Floats, is_baseline: bool = False) -> DistinctFile:
        file = DistinctFile(values[rows], is_baseline=is_baseline)
        if with_ranks:
            ordered = np.sort(values)
            file.ranks = (ordered.searchsorted(file.values) + ordered.searchsorted(file.values, "right")) / 2
        return file

    files = {digest(values): sampled(values, is_baseline=True) for values in baselines}
    for entry in in_order(entries):
        values = entry.load()
        if (key := digest(values)) not in files:
            files[key] = sampled(values)
        files[key].entries.append(entry)
    return list(files.values())


def digest(values: Floats | Ints) -> bytes:
    # Adding zero turns -0.0 into 0.0.
    return hashlib.sha256(np.ascontiguousarray(values + 0.0).data).digest()


def unit(values: Floats) -> Floats:
    """Centred and of length one, so that a dot product is a correlation. A constant becomes zeros."""
    if not np.ptp(values):
        return np.zeros(len(values))
    centred = (values - values.mean()) / np.ptp(values)
    return np.asarray(centred / np.linalg.norm(centred))


def levelled(numbers: Floats, series: Ints | None) -> Floats:
    """Files' rows, less each series' level and over its spread in time and across the class.

    Otherwise any two forecasts of series that differ in size correlate almost perfectly.
    """
    if series is None:
        return numbers
    codes = np.unique(series, return_inverse=True)[1]
    some = numbers[:: max(len(numbers) // _FILES_FOR_LEVELS, 1)]
    centre = np.median(some, axis=0)
    distance = np.quantile(np.abs(some - centre), 0.75, axis=0, method="lower")
    level, spread = (np.bincount(codes, each) / np.bincount(codes) for each in (centre, distance))
    spread += np.bincount(codes, np.abs(centre - level[codes])) / np.bincount(codes)
    spread = np.where(spread > 1e-9 * np.abs(level), spread, np.abs(level) + 1)
    return np.asarray((numbers - level[codes]) / spread[codes])


def share_of_equal_rows(values: Floats, other: Floats) -> float:
    """The share of equal rows, bar the commonest value. Zero where coarse values agree by chance."""
    equal = values == other
    if equal.mean() < 0.5:
        return 0.0
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < min(_FINE_VALUES, 0.8 * len(values)):
        return 0.0
    return float(equal[values != levels[counts.argmax()]].mean())


def nearest(units: NDArray[np.floating], owners: Ints, count: int) -> list[list[int]]:
    """For each file, the most correlated file of each of the `count` closest other owners, closest first."""
    single = units.astype(np.float32, copy=False)
    members = [np.flatnonzero(owners == owner) for owner in np.unique(owners)]
    found = []
    for start in range(0, len(units), _BLOCK):
        correlations = single[start : start + _BLOCK] @ single.T
        best = np.column_stack([files[correlations[:, files].argmax(axis=1)] for files in members])
        closeness = np.take_along_axis(correlations, best, axis=1)
        closeness[owners[best] == owners[start : start + _BLOCK, None]] = -np.inf
        order = np.argsort(-closeness, axis=1, kind="stable")[:, : min(count, len(members) - 1)]
        found += np.take_along_axis(best, order, axis=1).tolist()
    return found
