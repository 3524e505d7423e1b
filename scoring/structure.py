"""Which rows of a table belong together."""

from dataclasses import astuple, dataclass

_DISGUISED_NAMES = ("group", "time", "weight")


@dataclass(frozen=True)
class Structure:
    """The columns that relate rows to each other, by name. Empty: there is none.

    A solution holds their values for the test rows, as its `blocks` and `weights`.
    """

    unit_column: str = ""  # rows of one unit, such as a person or a school, stay in one part
    time_column: str = ""  # the parts follow each other in time
    weight_column: str = ""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, astuple(self)))

    @property
    def block_column(self) -> str:
        """The column whose equal values mark rows that are dealt together, and whose errors go together."""
        return self.time_column or self.unit_column

    def disguised(self) -> "Structure":
        """With the names that its columns have in disguised data."""
        return Structure(*(name and new for name, new in zip(astuple(self), _DISGUISED_NAMES, strict=True)))
