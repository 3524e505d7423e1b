"""What a starter needs to know to derive the baselines' regressors and folds by itself."""

import re
from dataclasses import dataclass
from itertools import product
from math import isqrt
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from competition.hosting.models import Dataset
from competition.hosting.stored import handed_out
from scoring.arrays import Floats, Ints
from scoring.baselines import Goal
from scoring.baselines.features import MAX_UNITS
from scoring.baselines.regressors import Regressors, days_in
from scoring.baselines.sampling import FOLDS
from scoring.detection.codes import named_parts, period_codes
from scoring.preparing.cells import as_levels
from scoring.reading import Table
from scoring.structure import Structure
from scoring.task import TEST_FILE, TRAIN_FILE

_USUAL_DUMMIES = 30
_MAX_WORK = 2_000_000_000  # rows times dummies squared: a few seconds for R's least squares
# Of a date: a number or a month's name. The first two cases cut up 20240301.
_FIELD = re.compile(r"^\d{4}(?=\d{4}$)|(?<=^\d{4})\d\d|\d+|[A-Za-z]{3,}")
_FIELD_ORDERS = ("Ymd", "dmY", "mdY", "dmy", "mdy", "ymd", "Ym", "mY")


@dataclass(frozen=True)
class DateFormat:
    codes: str  # for strptime
    is_exact: bool  # or else a fraction of a second or a time zone follows

    @property
    def has_day(self) -> bool:
        return "%d" in self.codes

    @property
    def stata_mask(self) -> str:
        letters = "".join(re.findall("%(.)", self.codes)).translate(str.maketrans("ymbBdHMS", "YMMMDhms"))
        return letters if self.is_exact else f"{letters}#"


class Derived(NamedTuple):
    """A `Term` without its values."""

    name: str
    kind: str
    column: str
    is_category: bool


@dataclass(frozen=True)
class StarterTerms:
    """Small enough to keep, unlike the `Regressors` that it comes from."""

    structure: Structure
    plain: list[str]
    derived: list[Derived]
    numeric: frozenset[str]  # in both files
    formats: dict[str, DateFormat]
    orders: dict[str, list[str]]  # of the time columns whose text doesn't sort as time does
    folds: str  # by time, unit or row
    fold_count: int
    max_dummies: int


def starter_terms(dataset: Dataset, goal: Goal, test_names: list[str]) -> StarterTerms:
    """Reads the files only if they have a time, units or dates, and otherwise just the preview's examples."""
    structure = goal.structure
    cells = pa.table(
        {c["name"]: pa.array([e or None for e in c["examples"]], pa.string()) for c in dataset.columns}
    )
    train = Table(cells, frozenset(c["name"] for c in dataset.columns if c["type"] == "number"))
    test = Table(cells.select([name for name in train.names if name in test_names]), train.numeric)
    if (
        structure.time_columns
        or structure.unit_columns
        or any(days_in(test, n) is not None for n in test.names)
    ):
        train, test = handed_out(dataset, TRAIN_FILE), handed_out(dataset, TEST_FILE)

    found = Regressors.of(train, test, goal)
    dates = {
        t.column: _date_format(found.table, t.column, t.values)
        for t in found.terms.values()
        if t.kind == "days"
    }
    formats = {name: format for name, format in dates.items() if format}
    if unreadable := dates.keys() - formats.keys():
        found = Regressors.of(train, test, goal, not_dates=unreadable)

    def count(codes: Floats | Ints | None) -> int:
        return 0 if codes is None else len(np.unique(codes[: found.train_rows]))

    levels = {term.kind: count(term.values) for term in found.terms.values() if term.is_category}
    units = min(levels.pop("unit", 0), MAX_UNITS, isqrt(_MAX_WORK // max(found.train_rows, 1)))
    by_time = structure.by_time and count(found.periods) > 1
    by_unit = structure.by_unit and count(found.units) > 1
    texts = set(found.structure.time_columns) - found.table.numeric - formats.keys()
    return StarterTerms(
        structure=found.structure,
        plain=found.plain,
        derived=[
            Derived(name, term.kind, term.column, term.is_category) for name, term in found.terms.items()
        ],
        numeric=found.table.numeric,
        formats=formats,
        orders={name: order for name in texts if (order := _in_order_of_time(found, name)) != sorted(order)},
        folds="time" if by_time else "unit" if by_unit else "row",
        fold_count=min(FOLDS, count(found.units)) if by_unit else FOLDS,
        max_dummies=max(_USUAL_DUMMIES, units + 1, *(n + 1 for n in levels.values())),
    )


def _date_format(table: Table, name: str, days: Floats) -> DateFormat | None:
    """A format that gives the dates that Podium reads, if there is one."""
    import pandas as pd

    is_known = ~np.isnan(days)
    levels, spellings = as_levels(table.cells[name].filter(is_known))
    days = days[is_known][np.unique(levels, return_index=True)[1]]
    first, texts = spellings[0].as_py(), spellings.to_pandas()
    fields = list(_FIELD.finditer(first))
    for order, month, clock in product(_FIELD_ORDERS, "mbB", ("HMS", "HM", "")):
        letters = order.replace("m", month) + clock
        if len(letters) > len(fields):
            continue
        starts = [0, *(field.end() for field in fields)]
        codes = "".join(
            f"{first[a : f.start()]}%{c}" for a, f, c in zip(starts, fields, letters, strict=False)
        )
        format = DateFormat(codes, is_exact=starts[len(letters)] == len(first))
        for rows in (slice(20), slice(None)):
            read = pd.to_datetime(texts[rows], format=codes, exact=format.is_exact, errors="coerce")
            # A time zone makes a difference of hours.
            if not (abs((read - pd.Timestamp(0)) / pd.Timedelta(days=1) - days[rows]) < 0.9).all():
                break
        else:
            return format
    return None


def _in_order_of_time(found: Regressors, name: str) -> list[str]:
    levels, spellings = as_levels(found.table.cells[name])
    rows = np.unique(levels, return_index=True)[1]
    numbers = named_parts(spellings)
    places = period_codes(found.table, [name], rows) if numbers is None else numbers
    return list(spellings.take(places.argsort()).to_pylist())
