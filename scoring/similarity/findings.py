"""What goes into the checks, and what comes out."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Self

from scoring.arrays import Floats


@dataclass(frozen=True)
class SubmittedFile:
    """One submission. `load` returns its aligned predictions, so that only a few are in memory at once."""

    submission: int
    team: int
    time: datetime
    load: Callable[[], Floats] = field(repr=False, compare=False)


class Sign(StrEnum):
    IDENTICAL = "identical"
    SAME_ORDER = "same_order"
    EDITED = "edited"
    SAME_RESIDUALS = "same_residuals"
    ADDED_NOISE = "added_noise"
    BLEND = "blend"
    EXACT_LABELS = "exact_labels"
    BEATS_ORACLE = "beats_oracle"
    FAR_AHEAD = "far_ahead"
    FEW_ROWS_CHANGED = "few_rows_changed"
    CONSTANTS = "constants"
    RANDOM_FILES = "random_files"
    EXTREME_VALUES = "extreme_values"


@dataclass(frozen=True)
class IntegrityFinding:
    """`submissions`, their `times` and the `teams` are in order of time. The sentence names no team."""

    sign: Sign
    teams: tuple[int, ...]
    submissions: tuple[int, ...]
    times: tuple[datetime, ...]
    evidence: dict[str, float]
    sentence: str

    @classmethod
    def about(cls, entries: Iterable[SubmittedFile], sign: Sign, sentence: str, **evidence: float) -> Self:
        ordered = in_order(entries)
        return cls(
            sign,
            teams_of(ordered),
            tuple(entry.submission for entry in ordered),
            tuple(entry.time for entry in ordered),
            {name: float(value) for name, value in evidence.items()},
            sentence,
        )


@dataclass(frozen=True)
class PlainModelGroup:
    """Teams that sent the same plain or standard model, as honest students do. Not a flag."""

    teams: tuple[int, ...]
    submissions: tuple[int, ...]
    sentence: str


def in_order(entries: Iterable[SubmittedFile]) -> list[SubmittedFile]:
    return sorted(entries, key=lambda entry: (entry.time, entry.submission))


def teams_of(entries: Iterable[SubmittedFile]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(entry.team for entry in entries))


def by_team(entries: Iterable[SubmittedFile]) -> dict[int, list[SubmittedFile]]:
    histories = defaultdict(list)
    for entry in in_order(entries):
        histories[entry.team].append(entry)
    return dict(histories)
