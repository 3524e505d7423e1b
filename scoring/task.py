"""What is to be predicted. Nothing in a task comes from a test label, so students may see all of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from scoring.language import _

# What students are handed, and what only staff get.
TRAIN_FILE, TEST_FILE, SAMPLE_FILE = "train.csv", "test.csv", "sample_submission.csv"
SOLUTION_FILE = "solution.csv"


class Kind(StrEnum):
    REGRESSION = "regression"
    BINARY = "binary"
    MULTICLASS = "multiclass"
    SEVERAL = "several"  # targets, each of one of the other kinds

    @property
    def words(self) -> str:
        return {
            Kind.REGRESSION: _("regression"),
            Kind.BINARY: _("binary"),
            Kind.MULTICLASS: _("multiclass"),
            Kind.SEVERAL: _("multi-target"),
        }[self]


class Needs(StrEnum):
    """What a metric takes as a prediction: the stored name of a shape in `scoring.shapes`."""

    NUMBER = "number"
    NON_NEGATIVE = "non_negative"
    POSITIVE = "positive"
    SCORE = "score"  # any number; higher means that the positive class is more likely
    PROBABILITY = "probability"  # of the positive class, or of each class
    LABEL = "label"  # held as an index into `Task.classes`
    QUANTILES = "quantiles"  # at the metric's levels
    INTERVAL = "interval"  # a lower and an upper bound
    SEVERAL = "several"  # whatever each target's metric needs


@dataclass(frozen=True)
class Task:
    """With two classes, `classes` is (negative, positive), so that a label's index is 0 or 1."""

    kind: Kind
    id_column: str
    target_column: str
    classes: tuple[str, ...] = ()
    train_range: tuple[float, float] | None = None
    targets: tuple["Task", ...] = ()  # of a task with several. Its own `target_column` only lists their names

    @staticmethod
    def joined(tasks: Sequence["Task"]) -> "Task":
        """The task of predicting all of these."""
        if len(tasks) == 1:
            return tasks[0]
        names = ", ".join(task.target_column for task in tasks)
        return Task(Kind.SEVERAL, tasks[0].id_column, names, targets=tuple(tasks))

    @property
    def each(self) -> tuple["Task", ...]:
        """An ordinary task for each target."""
        return self.targets or (self,)

    @property
    def target_columns(self) -> tuple[str, ...]:
        return tuple(task.target_column for task in self.each)

    def renamed(self, id_column: str = "", targets: Sequence[str] = ()) -> "Task":
        named = zip(self.each, targets or self.target_columns, strict=True)
        id_column = id_column or self.id_column
        return Task.joined([replace(task, id_column=id_column, target_column=name) for task, name in named])

    def about(self, text: str) -> str:
        """A message that concerns this target alone, among several."""
        name = f"“{self.target_column}”"
        return text if name in text else _("For {target}: {text}", target=name, text=text)

    @property
    def is_numeric(self) -> bool:
        return self.kind is Kind.REGRESSION

    @property
    def is_binary(self) -> bool:
        return self.kind is Kind.BINARY

    @property
    def is_multiclass(self) -> bool:
        return self.kind is Kind.MULTICLASS

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.is_binary else None

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "targets"}
        return own | ({"targets": [task.to_json() for task in self.targets]} if self.targets else {})

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        train_range = stored["train_range"]
        return cls(
            kind=Kind(stored["kind"]),
            id_column=stored["id_column"],
            target_column=stored["target_column"],
            classes=tuple(stored["classes"]),
            train_range=(train_range[0], train_range[1]) if train_range else None,
            targets=tuple(map(cls.from_json, stored.get("targets", ()))),
        )
