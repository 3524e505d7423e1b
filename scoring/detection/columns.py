"""A column as detection sees it, on a bounded number of rows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.detection import calendar
from scoring.detection.codes import named_parts
from scoring.detection.likeness import count_pairs, rank_scores
from scoring.preparing.cells import Cells, as_levels, as_numbers

_LARGEST = 1e19  # nanoseconds since 1970 are below it
_TIME_NAME = re.compile(
    r"t|ds|yr|qtr|mo|mon|mnth|hr|time|trend"
    r"|days|weeks|months|occasion|season"
    r"|(.*[_. ]|.*(?-i:[a-z](?=[A-Z])))?"
    r"(year|quarter|month|week|day|date|hour|minute|period|wave|visit|timestamp)",
    re.I,
)
_ID_NAME = re.compile(
    r"id|(subj(ect)?|patient|participant|respondent|individual|person|animal|firm)"
    r"[_. ]?(id|no|nr|num(ber)?|name)?",
    re.I,
)
_UNIT_NAME = re.compile(rf"{_ID_NAME.pattern}|.*id|(.*[_. ])?(unit|firm|subject|person|school|store)", re.I)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    codes: Ints  # each row's place among the distinct values, with missing cells last
    values: Floats | None  # the distinct values in order, if they have one and none is missing
    days: Floats | None  # the same as days, if they are years or dates
    is_text: bool
    scores: Floats  # standardised ranks; 0 for missing cells and for text with no order

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def tie_rate(self) -> float:
        """The chance that two rows have the same value."""
        return count_pairs(self.codes) / count_pairs(np.zeros_like(self.codes))

    @cached_property
    def is_label(self) -> bool:
        """Whether it could be a name or a code, and not a measurement."""
        return self.is_text or (self.values is not None and not (self.values % 1).any())

    @cached_property
    def is_in_runs(self) -> bool:
        """Whether equal values stand together in the file, far more than by chance."""
        return bool((np.diff(self.codes) == 0).mean() > self.tie_rate + 0.2)

    @property
    def named_like_time(self) -> bool:
        return bool(_TIME_NAME.fullmatch(self.name))

    @property
    def named_like_id(self) -> bool:
        return bool(_ID_NAME.fullmatch(self.name))

    @property
    def named_like_unit(self) -> bool:
        return bool(_UNIT_NAME.fullmatch(self.name))


def read_column(name: str, cells: Cells, numeric: bool) -> Column:
    days, is_ordered = None, True
    if numeric:
        keys = as_numbers(cells)
    else:
        levels, spellings = as_levels(cells)
        days = None if cells.null_count else calendar.days_of_text(spellings)
        order = named_parts(spellings) if days is None else days
        is_ordered = order is not None
        keys = np.asarray(pc.rank(spellings) if order is None else order, float)[levels]
    values, codes = np.unique(keys, return_inverse=True)
    scores = np.zeros(len(codes))
    if is_ordered or len(values) == 2:
        scores[np.isfinite(keys)] = rank_scores(codes[np.isfinite(keys)])
    if not is_ordered or len(values) < 2 or not (np.abs(values) < _LARGEST).all():
        return Column(name, codes, None, None, not numeric, scores)
    days = calendar.days_of_numbers(values) if numeric else None if days is None else values
    return Column(name, codes, values, days, not numeric, scores)
