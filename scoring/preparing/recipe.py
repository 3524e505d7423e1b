"""The instructor's choices. The same files and recipe always give the same competition data."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

from scoring.language import _
from scoring.reading.options import ReadOptions
from scoring.settings import Fixed, Section, dataclass_settings, setting, values_of
from scoring.structure import MAX_HORIZON, MAX_SEASON_LENGTH, Split, Structure

# Told the share of the work that is done, and the step that is starting.
Progress = Callable[[float, str], None]


def no_progress(done: float, step: str) -> None:
    """For callers with nobody to tell."""


class Outcomes(StrEnum):
    """When the test rows' labels are known."""

    NOW = "now"
    LATER = "later"


_SPLIT_LABELS = {
    Split.AUTOMATIC: _("Automatic: by time, unit or row"),
    Split.TIME: _("By time: train first, then public, then private"),
    Split.GROUP: _("By unit or group: its rows stay together"),
    Split.ROWS: _("By row: stratified for classes, otherwise random"),
    Split.RANDOM: _("Random"),
    Split.STRATIFIED: _("Stratified by the target"),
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


def _check_public_share(share: float) -> str | None:
    message = _("The public share must be from 0% to below 100%, not {share:.0%}.", share=share)
    return None if 0 <= share < 1 else message


@dataclass(frozen=True)
class Recipe(ReadOptions):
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
        _("Column to split by"),
        Section.SPLIT,
        help=_("For a split by group or by time. It overrules the unit or time column."),
        purpose=_("to split by"),
    )
    train_share: float = _share(0.8, _("Training rows (%)"), _("training share"))
    public_share: float = setting(
        0.3,
        _("Public rows (% of the test rows)"),
        Section.SPLIT,
        help=_("0 for no public leaderboard: no score is shown before the reveal."),
        bounds=(0, 1),
        check=_check_public_share,
        is_share=True,
        is_spent=True,
    )
    outcomes: Outcomes = setting(
        Outcomes.NOW,
        _("Outcomes of the test rows"),
        Section.SPLIT,
        help=_(
            "If later, the test rows are those with an empty target, or the horizon after the last period."
        ),
        choices={Outcomes.NOW: _("Known now"), Outcomes.LATER: _("Supplied later, once they have happened")},
    )
    unit_column: str = setting(
        "",
        _("Unit column"),
        Section.STRUCTURE,
        help=_("Names the person, firm or series that several rows share."),
        purpose=_("of units"),
    )
    time_column: str = setting("", _("Time column"), Section.STRUCTURE, purpose=_("of times"))
    horizon: int | None = setting(
        None,
        _("Horizon"),
        Section.STRUCTURE,
        help=_(
            "Holds out the last so many periods of each series, in place of the training share. If each "
            "column is a series, name no target."
        ),
        bounds=(1, MAX_HORIZON),
    )
    season_length: int | None = setting(
        None,
        _("Season length"),
        Section.STRUCTURE,
        help=_("In periods, such as 12 for months. Empty: Podium finds it."),
        bounds=(1, MAX_SEASON_LENGTH),
    )
    test_from: str = setting(
        "",
        _("First date of the test rows"),
        Section.STRUCTURE,
        help=_("Splits by time there, in place of the training share. Such as 2020-03-01, or March 2020."),
        max_length=40,
        is_spent=True,
    )
    weight_column: str = setting("", _("Row weights"), Section.COLUMNS, purpose=_("of weights"))
    exposure_column: str = setting(
        "",
        _("Exposure"),
        Section.COLUMNS,
        help=_("Each row's time at risk. Students predict the row's own outcome, and not a rate."),
        purpose=_("of exposures"),
    )
    truth_column: str = setting(
        "",
        _("Known truth"),
        Section.COLUMNS,
        help=_("For simulated data, the column with the true mean or probability. It is never handed out."),
        purpose=_("of true values"),
        is_spent=True,
    )
    keep: tuple[str, ...] = setting(
        (),
        _("Columns to keep although they give labels away"),
        Section.SAFEGUARDS,
        help=_("The check-up names such columns, and stops publishing until each is dropped or kept."),
        purpose=_("to keep"),
    )
    disguise: bool = setting(
        False,
        _("Disguise the data, as it can be found online"),
        Section.SAFEGUARDS,
        help=_DISGUISE_CAVEAT,
        is_spent=True,
    )
    more_targets: tuple[str, ...] = setting(
        (),
        _("Further targets"),
        Section.COLUMNS,
        help=_(
            "Students predict these too. Once the draft is made, each can have its own metric and weight."
        ),
        purpose=_("to predict"),
    )
    # The structure and split as they were made, so that no later release makes others. None: find them.
    made: Structure | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, *self.more_targets)

    def predicting(self, targets: Sequence[str]) -> Self:
        return replace(self, target=targets[0] if targets else "", more_targets=tuple(targets[1:]))

    @property
    def columns(self) -> list[str]:
        """Those that it names, but for the target."""
        return [*self.drop, *filter(None, values_of(self, OPTIONAL_COLUMNS).values())]

    def within(self, names: set[str]) -> Self:
        """What is left of it for a table with these columns, given in lower case."""
        gone: dict[str, Any] = {
            each: "" for each in OPTIONAL_COLUMNS if getattr(self, each).casefold() not in names
        }
        for each in ("drop", "keep"):
            gone[each] = tuple(name for name in getattr(self, each) if name.casefold() in names)
        left = replace(self, **gone)
        lost_column = self.split_column and not left.split_column and self.split.needs_column
        return replace(left, split=Split.AUTOMATIC) if lost_column else left

    def for_new_data(self) -> Self:
        """Without what was found in the old data. Where nothing was, a split by row was no choice."""
        was_plain = self.made and not (self.made.unit_columns or self.made.time_columns)
        split = Split.AUTOMATIC if self.split == Split.ROWS and was_plain else self.split
        return replace(self, split=split, made=None, legacy_reading=False)

    @property
    def stated(self) -> Structure:
        """The structure as far as the instructor gave it."""
        unit = (self.split == Split.GROUP and self.split_column) or self.unit_column
        time = (self.split == Split.TIME and self.split_column) or self.time_column
        return Structure(
            unit_columns=(unit,) if unit else (),
            time_columns=(time,) if time else (),
            season_length=self.season_length or 1,
            split=Split(self.split) if self.split in (Split.GROUP, Split.TIME) else Split.RANDOM,
            weight_column=self.weight_column,
            exposure_column=self.exposure_column,
            horizon=self.horizon or 0,
        )

    @property
    def is_automatic(self) -> bool:
        """Whether the choice of split is left to Podium."""
        return self.split == Split.AUTOMATIC and not self.cuts_time

    @property
    def is_wide(self) -> bool:
        """Whether, given one table, it says that each column is a series."""
        return bool(self.horizon and not self.target)

    @property
    def cuts_time(self) -> bool:
        """Whether a date or a horizon says where the test rows start."""
        return bool(self.test_from or self.horizon)

    def to_json(self) -> dict[str, Any]:
        values = {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }
        # The seed goes as text because not every JSON store keeps 128 bits of a number.
        values |= {"seed": str(self.seed), "split": str(self.split), "outcomes": str(self.outcomes)}
        if not self.legacy_reading:
            del values["legacy_reading"]
        return values | {"made": self.made and self.made.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """What was stored before a choice existed gets that choice's default."""
        values: dict[str, Any] = {
            name: None if value is None else RECIPE_SETTINGS[name].type(value)
            for name, value in stored.items()
            if name not in ("made", "legacy_reading")
        }
        recipe = cls(**values, legacy_reading=stored.get("legacy_reading", "made" not in stored))
        if "made" in stored:
            return replace(recipe, made=stored["made"] and Structure.from_json(stored["made"]))
        # Release 0.1.0 looked for no structure.
        return replace(recipe, split=Split.ROWS if recipe.is_automatic else recipe.split, made=recipe.stated)


RECIPE_SETTINGS = dataclass_settings(Recipe, Fixed.BY_PUBLISHING)
# The choices of one column of the test rows, or none.
OPTIONAL_COLUMNS = {
    name: each
    for name, each in RECIPE_SETTINGS.items()
    if each.purpose and each.type is str and name != "target"
}
