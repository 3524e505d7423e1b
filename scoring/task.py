"""What is to be predicted. Nothing in a task comes from a test label, so students may see all of it."""

from dataclasses import asdict, dataclass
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

    @property
    def words(self) -> str:
        return {Kind.REGRESSION: _("regression"), Kind.BINARY: _("binary"), Kind.MULTICLASS: _("multiclass")}[
            self
        ]


class Needs(StrEnum):
    """What a metric takes as a prediction: the stored name of a shape in `scoring.shapes`."""

    NUMBER = "number"
    NON_NEGATIVE = "non_negative"
    POSITIVE = "positive"
    SCORE = "score"  # any number; higher means that the positive class is more likely
    PROBABILITY = "probability"  # of the positive class, or of each class
    LABEL = "label"  # held as an index into `Task.classes`


@dataclass(frozen=True)
class Task:
    """With two classes, `classes` is (negative, positive), so that a label's index is 0 or 1."""

    kind: Kind
    id_column: str
    target_column: str
    classes: tuple[str, ...] = ()
    train_range: tuple[float, float] | None = None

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
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        train_range = stored["train_range"]
        return cls(
            kind=Kind(stored["kind"]),
            id_column=stored["id_column"],
            target_column=stored["target_column"],
            classes=tuple(stored["classes"]),
            train_range=(train_range[0], train_range[1]) if train_range else None,
        )
