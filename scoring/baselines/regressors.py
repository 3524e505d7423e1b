"""Which columns a model learns from, and those that it derives from dates, time, units and exposure.

The baselines use the values. The starter files compute the same terms in their own languages.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.baselines.decisions import Goal
from scoring.baselines.features import MAX_LEVELS, Design, finite_numbers
from scoring.detection import period_codes, unit_codes
from scoring.detection.calendar import days_of_numbers, days_of_text, step
from scoring.faults import Refusal
from scoring.preparing.cells import as_levels, as_numbers, as_text
from scoring.reading import Table
from scoring.structure import Structure

# In days: the longest step that can show the cycle, and its length.
_CYCLES = {"month": (200, 365.25), "weekday": (3, 7), "hour": (0.6, 1)}
_MIN_TURNS = 1.2  # within one turn, a cycle can't be told from the trend
_MAX_PARTS = 24  # of a column, such as the month or the hour, that is finer than the first time column
_FIRST_DAY_NUMBER = 10_000_000  # as in 20240301


@dataclass(frozen=True, eq=False)
class Term:
    """A derived column. `values` are for the training rows and then the test rows."""

    kind: str  # days, month, weekday, hour, period, season, part, unit or log
    column: str  # that it is made from, if it is just one
    values: np.ndarray

    @property
    def is_category(self) -> bool:
        return self.kind not in ("days", "period", "log")


@dataclass(frozen=True, eq=False)
class Regressors:
    table: Table  # the training rows and then the test rows, in the columns that both have
    train_rows: int
    structure: Structure  # what these files have of it
    periods: Ints | None
    units: Ints | None
    plain: list[str]  # used as they are
    terms: dict[str, Term]  # by a name that no column has

    @classmethod
    def of(cls, train: Table, test: Table, goal: Goal, not_dates: Container[str] = ()) -> Self:
        task, structure = goal.task, goal.structure
        shared = set(test.names) - {train.find(task.target_column)}
        names = [name for name in train.names if name in shared]
        table = Table(
            pa.concat_tables([train.cells.select(names), test.cells.select(names)]),
            train.numeric & test.numeric,
        )
        rows, train_rows = np.arange(table.cells.num_rows), train.cells.num_rows
        periods = units = None
        if structure.time_columns and shared.issuperset(structure.time_columns):
            with suppress(Refusal):  # own files may have gaps among their training times
                periods = period_codes(table, structure.time_columns, rows)
        if structure.unit_columns and shared.issuperset(structure.unit_columns):
            units = unit_codes(table, structure.unit_columns, rows)
        structure = replace(
            structure,
            time_columns=() if periods is None else structure.time_columns,
            unit_columns=() if units is None else structure.unit_columns,
        )
        unused = {train.find(task.id_column), structure.weight_column, structure.unit_column}
        if goal.has_offset:
            unused.add(structure.exposure_column)
        bare = cls(table, train_rows, structure, periods, units, [n for n in names if n not in unused], {})
        terms: dict[str, Term] = {}
        for term in bare._derive(not_dates):
            name = f"{term.column} {term.kind}".strip()
            while name in (*train.names, *test.names, *terms):
                name += "_"
            terms[name] = term
        replaced = {term.column for term in terms.values()} | {*structure.time_columns[1:]}
        return replace(bare, plain=[name for name in bare.plain if name not in replaced], terms=terms)

    def extended(self, table: Table, *, is_test: bool) -> Table:
        """The training or the test table, with the terms as its first columns."""
        rows = slice(self.train_rows, None) if is_test else slice(self.train_rows)
        derived = {name: as_text(term.values[rows]) for name, term in self.terms.items()}
        numbers = {name for name, term in self.terms.items() if not term.is_category}
        return Table(
            pa.table(derived | {name: table.cells[name] for name in table.names}), table.numeric | numbers
        )

    def designs(self, train: Table, test: Table) -> tuple[Design, Design]:
        units = [name for name, term in self.terms.items() if term.kind == "unit"]
        design = Design.learn(self.extended(train, is_test=False), [*self.plain, *self.terms], units=units)
        return design, design.applied_to(self.extended(test, is_test=True))

    def _derive(self, not_dates: Container[str]) -> Iterator[Term]:
        structure, known = self.structure, slice(self.train_rows)
        # The time may be the id column too.
        names = [name for name in (*self.plain, *structure.time_columns) if name not in not_dates]
        dates = {name: terms for name in dict.fromkeys(names) if (terms := list(self._date_terms(name)))}
        yield from (term for terms in dates.values() for term in terms)
        if self.periods is not None:
            yield from self._time_terms(self.periods, dates)
        # Without a time, several columns name a unit only by being equal, and they stay as they are.
        is_named = structure.unit_column or structure.time_columns
        if self.units is not None and is_named:
            is_seen = np.isin(self.units[self.train_rows :], self.units[known])
            if 2 * is_seen.sum() > len(is_seen):
                yield Term("unit", "", self.units)
        if (exposure := structure.exposure_column) in self.plain:
            values = finite_numbers(self.table, exposure)
            yield Term("log", exposure, np.log(np.where(values > 0, values, np.nan)))

    def _date_terms(self, name: str) -> Iterator[Term]:
        """A trend, and the calendar's cycles that the training rows can show. None, if it isn't a date."""
        days = days_in(self.table, name, is_time=name in self.structure.time_columns)
        if days is None:
            return
        yield Term("days", name, days)
        known = np.unique(days[: self.train_rows])
        known = known[~np.isnan(known)]
        seconds = np.rint(np.nan_to_num(days) * 86_400).astype(np.int64)
        parts = {
            "month": seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12,
            "weekday": seconds // 86_400 % 7,
            "hour": seconds // 3600 % 24,
        }
        for cycle, (longest_step, length) in _CYCLES.items():
            if step(known) <= longest_step and np.ptp(known) >= _MIN_TURNS * length:
                yield Term(cycle, name, np.where(np.isnan(days), np.nan, parts[cycle]))

    def _time_terms(self, periods: Ints, dates: dict[str, list[Term]]) -> Iterator[Term]:
        """The trend and the season, as far as no date gives them."""
        first, *finer = self.structure.time_columns
        season_length, known = self.structure.season_length, slice(self.train_rows)
        has_season = len(dates.get(first, ())) > 1
        # A lone number such as the year is the better trend as it stands, if its steps are uneven.
        is_trend = first in self.table.numeric and first in self.plain and not finer and season_length == 1
        if first not in dates and not is_trend:
            yield Term("period", first, periods)
        for name in finer:
            levels, spellings = as_levels(self.table.cells[name])
            runs = 1 + np.count_nonzero(np.diff(levels[known][np.argsort(periods[known])]))
            if len(spellings) <= min(_MAX_PARTS, runs / _MIN_TURNS) and name not in dates:
                has_season |= len(spellings) == season_length
                yield Term("part", name, levels)
        if not has_season and 1 < season_length <= min(MAX_LEVELS, len(np.unique(periods[known])) / 2):
            yield Term("season", "", periods % season_length)


def days_in(table: Table, name: str, *, is_time: bool = False) -> Floats | None:
    """Days since 1970, with NaN for gaps, if the column holds dates. Only a time column's numbers can."""
    cells = table.cells[name]
    if cells.null_count == len(cells) or (name in table.numeric and not is_time):
        return None
    levels, spellings = as_levels(cells.drop_null())
    if name in table.numeric:
        numbers = as_numbers(spellings)
        found = days_of_numbers(numbers) if numbers.min() > _FIRST_DAY_NUMBER else None
    else:
        found = days_of_text(spellings)
    if found is None:
        return None
    days = np.full(len(cells), np.nan)
    days[np.asarray(cells.is_valid())] = found[levels]
    return days
