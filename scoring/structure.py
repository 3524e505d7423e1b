"""Which rows of a table belong together, and how they were split."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from itertools import takewhile
from typing import Any, Self

from scoring.language import _
from scoring.task import Kind

MAX_SEASON_LENGTH = 100_000
MAX_HORIZON = 100_000


class Split(StrEnum):
    AUTOMATIC = "automatic"
    ROWS = "rows"  # what was automatic in release 0.1.0
    RANDOM = "random"
    STRATIFIED = "stratified"
    GROUP = "group"
    TIME = "time"

    @property
    def word(self) -> str:
        """As in “a random split” and “a split by time”."""
        words = (_("automatic"), _("by row"), _("random"), _("stratified"), _("group"), _("time"))
        return dict(zip(Split, words, strict=True))[self]

    @property
    def needs_column(self) -> bool:
        return self in (Split.GROUP, Split.TIME)

    def for_kind(self, kind: Kind) -> "Split":
        """This split if it is definite, or else the usual one for independent rows."""
        if self not in (Split.AUTOMATIC, Split.ROWS):
            return self
        return Split.RANDOM if kind is Kind.REGRESSION else Split.STRATIFIED


@dataclass(frozen=True)
class Structure:
    """The columns that relate rows to each other, by name, whichever way the rows were split."""

    unit_columns: tuple[str, ...] = ()  # rows that are equal in all of them are one unit, such as a person
    time_columns: tuple[str, ...] = ()  # coarsest first, such as year, month, day
    season_length: int = 1  # in periods
    split: Split = Split.RANDOM  # what sets the test rows apart from the training rows
    weight_column: str = ""
    exposure_column: str = ""
    horizon: int = 0  # if not 0, the test rows are the last so many periods of each series

    @property
    def by_time(self) -> bool:
        return self.split is Split.TIME

    @property
    def by_unit(self) -> bool:
        return self.split is Split.GROUP

    @property
    def unit_column(self) -> str:
        """The column that names the unit by itself, if one does."""
        return self.unit_columns[0] if len(self.unit_columns) == 1 else ""

    @property
    def time_column(self) -> str:
        """The column that holds the time by itself, if one does."""
        return self.time_columns[0] if len(self.time_columns) == 1 else ""

    @property
    def columns(self) -> tuple[str, ...]:
        named = (*self.unit_columns, *self.time_columns, self.weight_column, self.exposure_column)
        return tuple(filter(None, named))

    @property
    def disguised_names(self) -> dict[str, str]:
        """The columns that keep their meaning under a disguise. The first of time takes the whole period."""
        names = {
            self.unit_column: "group",
            next(iter(self.time_columns), ""): "time",
            self.weight_column: "weight",
            self.exposure_column: "exposure",
        }
        return {name: shown for name, shown in names.items() if name}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With these new names, and without the columns that have none."""
        return replace(
            self,
            unit_columns=tuple(names[name] for name in self.unit_columns if name in names),
            time_columns=tuple(names[name] for name in takewhile(names.__contains__, self.time_columns)),
            weight_column=names.get(self.weight_column, ""),
            exposure_column=names.get(self.exposure_column, ""),
        )

    def shown(self, columns: Iterable[str], id_column: str, *, is_disguised: bool) -> Self:
        """What students know of it from a file with these columns, under the names that they see."""
        spelled = {name.casefold(): name for name in columns}
        names = self.disguised_names if is_disguised else {name: name for name in self.columns}
        for name in [name for name in names if name.casefold() == id_column.casefold()]:
            # The ids have taken its name, unless the instructor's own ids are dates.
            if name in self.unit_columns or f"source_{name.casefold()}" in spelled:
                names[name] = f"source_{name}"
        return self.renamed(
            {name: spelled[new.casefold()] for name, new in names.items() if new.casefold() in spelled}
        )

    def to_json(self) -> dict[str, Any]:
        lists = {"unit_columns": list(self.unit_columns), "time_columns": list(self.time_columns)}
        return asdict(self) | lists | {"split": str(self.split)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        types = {"unit_columns": tuple, "time_columns": tuple, "season_length": int, "split": Split}
        types["horizon"] = int
        return cls(**{name: types.get(name, str)(value) for name, value in stored.items()})
