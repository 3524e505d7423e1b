"""The training and test rows in one order, so that each row has neighbours."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints, thinned
from scoring.checkup.subsample import FEW_LEVELS, SampledColumn
from scoring.detection.calendar import days_of_text
from scoring.preparing import Prepared
from scoring.preparing.source import SourceRows
from scoring.solution import Usage

_MIN_ROWS, _MAX_ROWS, _MAX_CELLS = 2000, 20_000, 2_000_000
_RARELY = 0.03
_STRETCHES = 5  # around training rows, and again around test rows


@dataclass(frozen=True, eq=False)
class Frame:
    source: SourceRows
    rows: Ints  # of the source
    runs: Ints  # rows are neighbours only within a run
    ages: Ints  # how many rows of its unit come before each
    y: Floats
    in_train: Bools
    in_test: Bools  # scored rows only
    is_whole: bool
    classes: int  # 0 for a number
    _values: dict[str, Floats] = field(default_factory=dict)

    @property
    def is_numeric(self) -> bool:
        return not self.classes

    @property
    def may_be_sorted(self) -> bool:
        """By the target, at least within groups."""
        steps = np.diff(self.y)
        return not self.is_numeric or min((steps > 0).mean(), (steps < 0).mean()) < _RARELY

    def aimed_at(self, name: str) -> Self:
        """The same rows, with this column as the target."""
        known = ~np.isnan(y := self.values(name))
        return replace(self, y=y, in_train=self.in_train & known, in_test=self.in_test & known, classes=0)

    def aimed_at_mode(self) -> Self:
        """The same rows, with the target whether the label is the commonest one, such as 0."""
        labels, counts = np.unique(self.y[self.in_train], return_counts=True)
        return replace(
            self, y=np.where(np.isnan(self.y), np.nan, self.y == labels[counts.argmax()]), classes=2
        )

    def cut_at_gaps(self) -> Self | None:
        """The same rows, as neighbours only if no period lies between. None if that changes little."""
        if self.source.periods is None:
            return None
        is_new, skips = np.diff(self.runs) != 0, np.diff(self.source.periods[self.rows]) > 1
        if (skips & ~is_new).mean() < _RARELY:
            return None
        return replace(self, runs=np.cumsum(np.append(True, is_new | skips)))

    def values(self, name: str) -> Floats:
        """A column's numbers, with NaN for an empty cell. Dates count days, and words go by the alphabet."""
        if name not in self._values:
            source = self.source
            column = SampledColumn(name, source.cells[name].take(self.rows), name in source.numeric)
            if column.numeric or np.isfinite(column.numbers).sum() > 0.9 * (~column.missing).sum():
                self._values[name] = column.numbers
            else:
                words = column.cells.drop_null().unique().sort()
                days = days_of_text(words) if len(words) else None
                places = pc.index_in(column.cells, words).fill_null(-1).to_numpy()
                self._values[name] = np.append(np.arange(len(words)) if days is None else days, np.nan)[
                    places
                ]
        return self._values[name]

    def is_category(self, name: str) -> bool:
        values = self.values(name)
        return name not in self.source.numeric and len(np.unique(values)) <= FEW_LEVELS

    def places(self, offsets: Ints | int, at: Ints | None = None) -> Ints:
        """The place of the row so many rows later, or -1 where there is none."""
        at = np.arange(len(self.y)) if at is None else at
        places = (at + offsets).clip(0, len(self.y) - 1)
        return np.where((places == at + offsets) & (self.runs[places] == self.runs[at]), places, -1)

    def shifted(self, values: Floats, offset: int) -> Floats:
        return np.append(values, np.nan)[self.places(offset)] if offset else values

    @cached_property
    def constant_errors(self) -> Floats:
        """The error in each row of the median label, or of the commonest class."""
        known = self.y[self.in_train]
        if self.is_numeric:
            return np.abs(self.y - np.median(known))
        return np.asarray(self.y != np.bincount(known.astype(np.int64)).argmax(), np.float64)

    @cached_property
    def naive_errors(self) -> Floats:
        """The errors of the best of a constant, the previous label and the previous trend.

        Any two series that grow together predict each other far better than a constant does.
        """
        previous = self.shifted(self.y, -1)
        guesses = [previous, 2 * previous - self.shifted(self.y, -2)]
        errors = [np.abs(self.y - guess) for guess in guesses]
        errors = errors if self.is_numeric else [np.sign(errors[0])]
        filled = [np.where(np.isnan(each), self.constant_errors, each) for each in errors]
        return min([self.constant_errors, *filled], key=np.nansum)


def take_frame(prepared: Prepared, units: Ints | None = None, periods: Ints | None = None) -> Frame:
    """The rows by unit and period, or else as in the instructor's file. Of a large table, some stretches.

    `units` and `periods` are for the training rows and then the test rows.
    """
    source, solution = prepared.source, prepared.solution
    rows = np.concatenate([source.train_rows, source.test_rows])
    units = np.zeros(len(rows), np.int64) if units is None else units
    order = np.lexsort((rows if periods is None else periods, units))
    y = np.concatenate([prepared.train_y, np.where(solution.usage == Usage.IGNORED, np.nan, solution.y)])
    in_train = order < len(source.train_rows)
    in_test = ~in_train & ~np.isnan(y[order])

    # Not by the columns that are handed out, so that dropping one doesn't change what is found of the rest.
    most = min(_MAX_ROWS, max(_MIN_ROWS, _MAX_CELLS // source.cells.num_columns))
    places = np.arange(len(rows))
    if len(rows) > most:
        half = most // (4 * _STRETCHES)
        centres = np.concatenate([thinned(places[part], _STRETCHES) for part in (in_train, in_test)])
        places = np.unique((centres[:, None] + np.arange(-half, half)).clip(0, len(rows) - 1))
    kept = order[places]
    runs = np.cumsum((np.diff(places, prepend=0) != 1) | (np.diff(units[kept], prepend=0) != 0))
    ages = places - np.searchsorted(units[order], units[kept])
    is_whole, classes = len(rows) <= most, len(solution.task.classes)
    return Frame(
        source, rows[kept], runs, ages, y[kept], in_train[places], in_test[places], is_whole, classes
    )
