"""The instructor's choices. The same files and recipe always give the same competition data."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

from scoring.language import _
from scoring.structure import Structure
from scoring.task import Kind

# Told the share of the work that is done, and the step that is starting.
Progress = Callable[[float, str], None]


def no_progress(done: float, step: str) -> None:
    """For callers with nobody to tell."""


class Split(StrEnum):
    AUTOMATIC = "automatic"
    RANDOM = "random"
    STRATIFIED = "stratified"
    GROUP = "group"
    TIME = "time"

    @property
    def word(self) -> str:
        """As in “a random split” and “a split by time”."""
        words = (_("automatic"), _("random"), _("stratified"), _("group"), _("time"))
        return dict(zip(Split, words, strict=True))[self]

    @property
    def needs_column(self) -> bool:
        return self in (Split.GROUP, Split.TIME)

    def for_kind(self, kind: Kind) -> "Split":
        if self is not Split.AUTOMATIC:
            return self
        return Split.RANDOM if kind is Kind.REGRESSION else Split.STRATIFIED


@dataclass(frozen=True)
class Recipe:
    """Columns go by their names in the instructor's files. Whoever knows the seed can redo the split."""

    seed: int
    target: str = ""
    positive: str | None = None
    drop: tuple[str, ...] = ()
    split: Split = Split.AUTOMATIC
    split_column: str = ""
    train_share: float = 0.8
    public_share: float = 0.3  # of the test rows
    weight_column: str = ""
    truth_column: str = ""  # never handed out
    disguise: bool = False

    @property
    def structure(self) -> Structure:
        return Structure(
            unit_column=self.split_column if self.split == Split.GROUP else "",
            time_column=self.split_column if self.split == Split.TIME else "",
            weight_column=self.weight_column,
        )

    @property
    def shown_structure(self) -> Structure:
        """The structure under the names that students see, whether or not they get those columns."""
        return self.structure.disguised() if self.disguise else self.structure

    def with_structure(self, structure: Structure) -> Self:
        """This recipe for a table of that structure. A split that loses its column becomes automatic."""
        by_rows = Split.AUTOMATIC if self.split.needs_column else self.split
        split = Split.TIME if structure.time_column else Split.GROUP if structure.unit_column else by_rows
        return replace(
            self, split=split, split_column=structure.block_column, weight_column=structure.weight_column
        )

    def to_json(self) -> dict[str, Any]:
        # The seed goes as text because not every JSON store keeps 128 bits of a number.
        return asdict(self) | {"seed": str(self.seed), "drop": list(self.drop), "split": str(self.split)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {
            "seed": int(stored["seed"]),
            "drop": tuple(stored.get("drop", ())),
            "split": Split(stored.get("split", Split.AUTOMATIC)),
        }
        return cls(**fields)
