"""What an instructor asks to have prepared: the files, how to split them, and how to score."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypedDict

import numpy as np
import pyarrow.compute as pc

from competition.core.refusals import Invalid
from competition.core.storage import store
from competition.core.uploads import Upload
from competition.hosting.models import Scoring
from scoring.language import _
from scoring.matching.labels import MOST_CLASSES
from scoring.matching.targets import column_named
from scoring.metrics import Metric, get_metric
from scoring.preparing import Recipe
from scoring.preparing.cells import as_numbers
from scoring.reading import Table

ONE_TABLE = ("data",)
OWN_FILES = ("train", "test", "solution")


class Source(TypedDict):
    key: str
    filename: str


@dataclass(frozen=True)
class Plan:
    sources: Mapping[str, Source]
    recipe: Recipe
    metric_name: str  # empty: the usual one for the target, known once the whole table is read
    quantile: float | None = None
    side_metric_names: tuple[str, ...] | None = None  # None: those that suit the task
    ladder: bool = False

    @classmethod
    def of(cls, scoring: Scoring) -> Self:
        dataset = scoring.dataset
        return cls(
            sources=dataset.sources,
            recipe=Recipe.from_json(dataset.recipe),
            metric_name=scoring.metric_name,
            quantile=scoring.quantile,
            side_metric_names=tuple(scoring.side_metric_names) if dataset.is_ready else None,
            ladder=scoring.ladder,
        )

    def with_side_metrics(self, names: Sequence[str] | None) -> Self:
        return replace(self, side_metric_names=None if names is None else tuple(names))

    @property
    def is_one_table(self) -> bool:
        return "data" in self.sources

    @property
    def leaves_metric_open(self) -> bool:
        return self.is_one_table and not self.metric_name


def ranking_metric(name: str, quantile: float | None) -> Metric:
    metric = get_metric(name)
    if not metric.ranks:
        raise Invalid(
            _("{metric} has no better direction, so it can't rank a leaderboard.", metric=metric.title),
            "metric",
        )
    metric.check_quantile(quantile)
    return metric


def usual_metric(table: Table, target: str) -> Metric:
    """Squared error: of a number, or of the probabilities of classes. Two numbers are two classes."""
    target = column_named(table, target)
    spellings = pc.unique(table.cells[target]).drop_null()
    if target in table.numeric:
        is_number = len(np.unique(as_numbers(spellings))) != 2
    else:
        # Too many for classes: numbers with some stray text, which squared error's refusal then points at.
        is_number = len(spellings) > MOST_CLASSES
    return get_metric("mse" if is_number else "brier")


def secret_seed() -> int:
    return secrets.randbits(128)


def store_sources(uploads: Mapping[str, Upload]) -> dict[str, Source]:
    if set(uploads) not in (set(ONE_TABLE), set(OWN_FILES)):
        raise Invalid(
            _("Send either one table as “data”, or all three of “train”, “test” and “solution”."), "files"
        )
    return {role: Source(key=store(file.content), filename=file.filename) for role, file in uploads.items()}
