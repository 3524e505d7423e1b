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
_TIME_SCALES = [
    re.compile(names, re.I)
    for names in (
        "year|yr|season",
        "quarter|qtr",
        "month|mon|mo",
        "week",
        "day|date",
        "hour|hr|time",
        "minute",
    )
]
_NUMBERED = r"[_. ]?(id|no|nr|num(ber)?|name|code)"
_ID_NAME = re.compile(
    rf"id|(subj(ect)?|patient|participant|respondent|individual|person|animal|firm)({_NUMBERED})?", re.I
)
# What studies sample in clusters. States and regions are left out, since surveys have them as features.
_GROUPS = (
    "unit|cluster|stratum|pair|block|plot|batch|lot|lab|site|cent(er|re)|school|classroom|teacher|hospital|clinic"
    "|household|hh|family|litter|village|district|company|store|customer|user|worker|rater|team|player"
)
_PLACES = "country|region|state|province|county|city"
_GROUP_NAME = re.compile(rf"(.*[_. ])?({_GROUPS}|firm|subject|person)(?P<number>{_NUMBERED})?", re.I)
_UNIT_NAME = re.compile(rf"{_ID_NAME.pattern}|.*id|{_GROUP_NAME.pattern}|{_PLACES}", re.I)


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
    def is_unread(self) -> bool:
        """Whether it holds words in no known order."""
        return self.is_text and self.values is None

    @property
    def time_rank(self) -> int | None:
        """How fine a time its name says it is, from 0 for a year."""
        return next((rank for rank, name in enumerate(_TIME_SCALES) if name.fullmatch(self.name)), None)

    @property
    def named_like_time(self) -> bool:
        return bool(_TIME_NAME.fullmatch(self.name))

    @property
    def named_like_id(self) -> bool:
        return bool(_ID_NAME.fullmatch(self.name))

    @property
    def named_like_group(self) -> bool:
        """Whether it names groups such as schools. Bare numbers in no order may be years of school."""
        match = _GROUP_NAME.fullmatch(self.name)
        return bool(match and self.is_label and (match["number"] or self.is_text or self.is_in_runs))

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
