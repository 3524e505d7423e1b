"""Runs of submissions that seem made to read the public labels, rather than to predict them."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.reading import Table
from scoring.shapes import Shape
from scoring.similarity.files import digest, sample_rows, unit
from scoring.similarity.findings import IntegrityFinding, Sign, SubmittedFile, by_team
from scoring.similarity.plain import Terms

# One odd file is usually a slip, so each pattern needs a run of different files.
MIN_RUN = {Sign.FEW_ROWS_CHANGED: 3, Sign.CONSTANTS: 4, Sign.RANDOM_FILES: 4, Sign.EXTREME_VALUES: 2}
_REMEMBERED = 4
_SAMPLED_ROWS = 2000
_MIN_FOR_RANDOM = 50
_FAR = 100
_BLOCK_SHARE = 0.1
_RELATED_Z = 4

_MEASURES = {
    Sign.FEW_ROWS_CHANGED: "most_rows_changed",
    Sign.CONSTANTS: "most_rows_off_the_constant",
    Sign.RANDOM_FILES: "largest_r2",
    Sign.EXTREME_VALUES: "largest_value",
}


def find_probing(
    entries: Sequence[SubmittedFile],
    test: Table,
    shape: Shape,
    *,
    units: Ints | None = None,
    periods: Ints | None = None,
) -> list[IntegrityFinding]:
    """`units` and `periods` are each test row's, where the data have them."""
    histories = [each for each in by_team(entries).values() if len(each) >= min(MIN_RUN.values())]
    if not histories:
        return []
    reader = _Reader(test, shape, units, periods)
    return [finding for history in histories for finding in reader.findings(history)]


class _Reader:
    def __init__(self, test: Table, shape: Shape, units: Ints | None, periods: Ints | None) -> None:
        self.units = units
        # The naive forecast, the mean and simple smoothing of one series are all constants.
        self.is_one_series = periods is not None and (units is None or not np.ptp(units))
        self.in_time = None if periods is None else np.lexsort([periods] + ([] if units is None else [units]))
        self.shape, self.rows = shape, test.cells.num_rows
        self.sampled = sample_rows(self.rows, _SAMPLED_ROWS)
        self.terms = Terms.of(test, shape.task, self.sampled)
        # Honest classifiers often differ in a few labels; honest numbers differ nearly everywhere.
        self.few = min(self.rows // 500, 20) if shape.is_label else max(self.rows // 100, 2)

    def findings(self, history: list[SubmittedFile]) -> Iterator[IntegrityFinding]:
        runs: defaultdict[Sign, dict[SubmittedFile, float]] = defaultdict(dict)
        recent: deque[Floats] = deque(maxlen=_REMEMBERED)
        seen: set[bytes] = set()
        blocks: set[bytes] = set()
        for entry in history:
            values = entry.load()
            marks = dict(self._marks(values, recent, blocks))
            if marks and (key := digest(values)) not in seen:
                seen.add(key)
                for sign, measure in marks.items():
                    runs[sign][entry] = measure
            recent.append(values)
        for sign, run in runs.items():
            if len(run) >= MIN_RUN[sign]:
                name, most = _MEASURES[sign], max(run.values())
                sentence = _sentence(sign, len(run), most, self.rows)
                yield IntegrityFinding.about(run, sign, sentence, files=len(run), **{name: most})

    def _marks(
        self, values: Floats, recent: deque[Floats], blocks: set[bytes]
    ) -> Iterator[tuple[Sign, float]]:
        changes = [(_rows_changed(values, earlier), earlier) for earlier in recent]
        if any(not count for count, _earlier in changes):
            return
        near = [
            (count, earlier) for count, earlier in changes if count <= max(self.few, _BLOCK_SHARE * self.rows)
        ]
        if near:
            count, earlier = min(near, key=lambda change: change[0])
            if self._is_probe(values, earlier, blocks):
                yield Sign.FEW_ROWS_CHANGED, count
        sample = values[self.sampled]
        typical = np.sort(sample, axis=0)[len(sample) // 2]
        if (off := _rows_changed(values, typical)) <= self.few:
            if off or not self.is_one_series:
                yield Sign.CONSTANTS, off
        elif (
            r2 := self._chance_r2(unit(self.shape.one_per_row(sample)))
        ) is not None and not self._has_pattern(values, recent):
            yield Sign.RANDOM_FILES, r2
        if self.shape.task.train_range:
            low, high = self.shape.task.train_range
            far = np.abs(values - (low + high) / 2) > _FAR * (high - low)
            if 0 < far.sum() <= self.few:
                yield Sign.EXTREME_VALUES, float(np.abs(values[far]).max())

    def _is_probe(self, values: Floats, earlier: Floats, blocks: set[bytes]) -> bool:
        """A few rows changed, or a block of them all alike, and not by a clip or a unit's new model."""
        rows = np.flatnonzero((values != earlier).reshape(self.rows, -1).any(axis=1))
        if self.shape.is_label:
            return len(rows) <= self.few
        new, old = values[rows], earlier[rows]
        is_shift = np.allclose(new - old, new[0] - old[0], rtol=1e-6, atol=0)
        if np.array_equal(values, earlier.clip(values.min(), values.max())) or np.array_equal(
            earlier, values.clip(earlier.min(), earlier.max())
        ):
            return False
        if len(rows) > 1 and (is_shift or (new == new[0]).all()):
            # The same block again is a student who fills the rows with gaps in another way.
            is_new = digest(rows) not in blocks
            blocks.add(digest(rows))
            return is_new or len(rows) <= self.few
        is_whole_units = (
            self.units is not None
            and len(rows) > 2
            and np.isin(self.units, self.units[rows]).sum() == len(rows)
        )
        return len(rows) <= self.few and not is_whole_units

    def _has_pattern(self, values: Floats, recent: deque[Floats]) -> bool:
        """Whether it resembles the team's last files, or itself a period earlier, as no random file does."""
        numbers = self.shape.one_per_row(values)
        own = unit(numbers[self.sampled])
        alike = [own @ unit(self.shape.one_per_row(earlier[self.sampled])) for earlier in recent]
        if self.in_time is not None:
            ordered = unit(numbers[self.in_time[:_SAMPLED_ROWS]])
            alike += [abs(ordered[lag:] @ ordered[:-lag]) for lag in range(1, min(len(ordered) // 2, 25))]
        return bool(max(alike, default=0) * np.sqrt(len(own)) > _RELATED_Z)

    def _chance_r2(self, values: Floats) -> float | None:
        """R² on the features, if chance would give as much. A few spikes don't make a random file."""
        from scipy import special

        rows = len(values)
        size = min(self.terms.additive, rows // 3)
        if rows < _MIN_FOR_RANDOM or size < 2 or not values.any() or np.square(values).max() > 0.2:
            return None
        r2 = float(np.sum((self.terms.basis[:size] @ values) ** 2))
        return r2 if r2 < special.betaincinv((size - 1) / 2, (rows - size) / 2, 0.99) else None


def _rows_changed(values: Floats, other: Floats) -> int:
    differs = values != other
    return int(np.count_nonzero(differs.reshape(len(differs), -1).any(axis=1)))


def _sentence(sign: Sign, files: int, most: float, rows: int) -> str:
    match sign:
        case Sign.FEW_ROWS_CHANGED:
            return _(
                "{files} files each differ from an earlier one in at most {most:,.0f} of {rows:,} rows. The "
                "change in score can reveal those rows' labels.",
                files=files,
                most=most,
                rows=rows,
            )
        case Sign.CONSTANTS:
            return _(
                "{files} different files are constant, or nearly so. Their scores can reveal the public "
                "labels' mean, or single labels.",
                files=files,
            )
        case Sign.RANDOM_FILES:
            return _(
                "{files} files bear no relation to the features (R² at most {most:.2g}). A vote among "
                "random files fits the public board; ids attached to the wrong rows look the same.",
                files=files,
                most=most,
            )
        case _:
            return _(
                "{files} files have a few values far outside the training range, as large as {most:.3g}. "
                "One huge prediction makes the score reveal that row's label; a wild extrapolation looks "
                "the same.",
                files=files,
                most=most,
            )
