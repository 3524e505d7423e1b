"""Runs of submissions that seem made to read the public labels, rather than to predict them."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

import numpy as np

from scoring.arrays import Floats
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

_MEASURES = {
    Sign.FEW_ROWS_CHANGED: "most_rows_changed",
    Sign.CONSTANTS: "most_rows_off_the_constant",
    Sign.RANDOM_FILES: "largest_r2",
    Sign.EXTREME_VALUES: "largest_value",
}


def find_probing(entries: Sequence[SubmittedFile], test: Table, shape: Shape) -> list[IntegrityFinding]:
    histories = [each for each in by_team(entries).values() if len(each) >= min(MIN_RUN.values())]
    if not histories:
        return []
    reader = _Reader(test, shape)
    return [finding for history in histories for finding in reader.findings(history)]


class _Reader:
    def __init__(self, test: Table, shape: Shape) -> None:
        self.shape, self.rows = shape, test.cells.num_rows
        self.sampled = sample_rows(self.rows, _SAMPLED_ROWS)
        self.terms = Terms.of(test, shape.task, self.sampled)
        # Honest classifiers often differ in a few labels; honest numbers differ nearly everywhere.
        self.few = min(self.rows // 500, 20) if shape.is_label else max(self.rows // 100, 2)

    def findings(self, history: list[SubmittedFile]) -> Iterator[IntegrityFinding]:
        runs: defaultdict[Sign, dict[SubmittedFile, float]] = defaultdict(dict)
        recent: deque[Floats] = deque(maxlen=_REMEMBERED)
        seen = set()
        for entry in history:
            values = entry.load()
            marks = dict(self._marks(values, recent))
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

    def _marks(self, values: Floats, recent: deque[Floats]) -> Iterator[tuple[Sign, float]]:
        changed = min((_rows_changed(values, earlier) for earlier in recent), default=np.inf)
        if not changed:
            return
        if changed <= self.few:
            yield Sign.FEW_ROWS_CHANGED, changed
        sample = values[self.sampled]
        typical = np.sort(sample, axis=0)[len(sample) // 2]
        if (off := _rows_changed(values, typical)) <= self.few:
            yield Sign.CONSTANTS, off
        elif (r2 := self._chance_r2(unit(self.shape.one_per_row(sample)))) is not None:
            yield Sign.RANDOM_FILES, r2
        if self.shape.task.train_range:
            low, high = self.shape.task.train_range
            far = np.abs(values - (low + high) / 2) > _FAR * (high - low)
            if 0 < far.sum() <= self.few:
                yield Sign.EXTREME_VALUES, float(np.abs(values[far]).max())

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
