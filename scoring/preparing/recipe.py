"""The instructor's choices. The same files and recipe always give the same competition data."""

from collections.abc import Callable
from dataclasses import MISSING, asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

from scoring.language import _
from scoring.settings import Fixed, Section, dataclass_settings, setting, values_of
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


_SPLIT_LABELS = {
    Split.AUTOMATIC: _("Automatic: stratified for classes, otherwise random"),
    Split.RANDOM: _("Random"),
    Split.STRATIFIED: _("Stratified by the target"),
    Split.GROUP: _("By group: each group's rows stay together"),
    Split.TIME: _("By time: train first, then public, then private"),
}
_DISGUISE_CAVEAT = _(
    "A disguise stops a search for the column names and a plain join on the values. It can't stop a "
    "determined student. The target, the order of each column's values and the relations between columns "
    "all survive, so someone who guesses the data set can match rows to the original and copy the answers. "
    "Where grades depend on it, use unpublished or simulated data, and ask for code that reproduces the "
    "predictions."
)


def _share(default: float, label: str, name: str) -> Any:
    """A share of rows that leaves some on either side."""

    def check(share: float) -> str | None:
        message = _("The {name} must be above 0% and below 100%, not {share:.0%}.", name=name, share=share)
        return None if 0 < share < 1 else message

    return setting(default, label, Section.SPLIT, bounds=(0, 1), check=check, is_share=True, is_spent=True)


@dataclass(frozen=True)
class Recipe:
    """Columns go by their names in the instructor's files. Whoever knows the seed can redo the split."""

    seed: int = setting(
        MISSING,
        _("Seed"),
        Section.SAFEGUARDS,
        help=_("The same seed gives the same split. Empty is safest: a secret one that can't be guessed."),
        bounds=(0, 2**128 - 1),
        is_secret=True,
        is_spent=True,
    )
    target: str = setting(
        "",
        _("Target"),
        Section.TASK,
        help=_("The column that students will predict."),
        purpose=_("to predict"),
    )
    positive: str | None = setting(
        None,
        _("Positive class"),
        Section.METRIC,
        help=_("Of two classes, the one whose probability is predicted. Empty: Podium chooses."),
        fixed=Fixed.NEVER,
    )
    drop: tuple[str, ...] = setting(
        (), _("Columns to leave out"), Section.TASK, purpose=_("to drop"), is_spent=True
    )
    split: Split = setting(
        Split.AUTOMATIC, _("How to split the rows"), Section.SPLIT, choices=_SPLIT_LABELS, is_spent=True
    )
    split_column: str = setting(
        "",
        _("Group or time column"),
        Section.SPLIT,
        help=_("For a split by group or by time."),
        purpose=_("to split by"),
    )
    train_share: float = _share(0.8, _("Training rows (%)"), _("training share"))
    public_share: float = _share(0.3, _("Public rows (% of the test rows)"), _("public share"))
    weight_column: str = setting("", _("Row weights"), Section.COLUMNS, purpose=_("of weights"))
    truth_column: str = setting(
        "",
        _("Known truth"),
        Section.COLUMNS,
        help=_("For simulated data, the column with the true mean or probability. It is never handed out."),
        purpose=_("of true values"),
        is_spent=True,
    )
    disguise: bool = setting(
        False,
        _("Disguise the data, as it can be found online"),
        Section.SAFEGUARDS,
        help=_DISGUISE_CAVEAT,
        is_spent=True,
    )

    @property
    def columns(self) -> list[str]:
        """Those that it names, but for the target."""
        return [*self.drop, *filter(None, values_of(self, OPTIONAL_COLUMNS).values())]

    def within(self, names: set[str]) -> Self:
        """What is left of it for a table with these columns, given in lower case."""
        gone: dict[str, Any] = {
            each: "" for each in OPTIONAL_COLUMNS if getattr(self, each).casefold() not in names
        }
        left = replace(self, drop=tuple(name for name in self.drop if name.casefold() in names), **gone)
        return left.with_structure(left.structure)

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
        values = {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }
        return values | {"seed": str(self.seed), "split": str(self.split)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """What was stored before a choice existed gets that choice's default."""
        values: dict[str, Any] = {
            name: None if value is None else RECIPE_SETTINGS[name].type(value)
            for name, value in stored.items()
        }
        return cls(**values)


RECIPE_SETTINGS = dataclass_settings(Recipe, Fixed.BY_PUBLISHING)
# The choices of one column of the test rows, or none.
OPTIONAL_COLUMNS = {
    name: each
    for name, each in RECIPE_SETTINGS.items()
    if each.purpose and each.type is str and name != "target"
}
