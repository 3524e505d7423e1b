"""What students are told of a competition's rows, on pages and in the API alike."""

from dataclasses import dataclass

from competition.hosting.access import Access
from competition.hosting.models import Scoring
from competition.hosting.queries import ready_dataset
from competition.hosting.weighting import weighting_of
from scoring.language import _, ngettext
from scoring.reading.wording import listing, quote
from scoring.structure import Split


@dataclass(frozen=True)
class Briefing:
    """It names only columns that students have, and nothing in it tells public rows from private ones."""

    split: Split | None  # by time, by group or at random; None where an instructor's own files show none
    unit_columns: tuple[str, ...]
    time_columns: tuple[str, ...]
    season_length: int
    horizon: int | None
    weight_column: str | None
    exposure_column: str | None

    @property
    def split_sentences(self) -> str:
        """How the test rows differ from the training rows, and what question that asks."""
        if self.horizon:
            return " ".join(filter(None, self._horizon_sentences(self.horizon)))
        if self.split is Split.TIME:
            return _(
                "The rows were split by time ({columns}). The test rows come after the training rows, so you "
                "forecast the future from the past. Validate on your latest training rows, as random folds "
                "would flatter your model.",
                columns=_named(self.time_columns),
            )
        if self.split is Split.GROUP:
            return _(
                "The rows were split by unit ({columns}). No unit is in both files, so you predict for units "
                "that you have not seen. Validate on whole units, as random folds would flatter your model.",
                columns=_named(self.unit_columns),
            )
        if self.split is None:
            return _("Your instructor chose which rows are for training and which for the test.")
        if self.unit_columns or self.time_columns:
            return _(
                "The rows were split at random, whatever their unit or time. So you fill in gaps between "
                "rows that you have seen, which is easier than predicting new units or the future."
            )
        return _("The rows were split at random, so you predict new rows from the same population.")

    def _horizon_sentences(self, horizon: int) -> list[str]:
        periods = ngettext(
            "the next period ({columns})",
            "the next {count:,} periods ({columns})",
            horizon,
            columns=_named(self.time_columns),
        )
        return [
            _(
                "You forecast {periods} of each series ({units}), from where its training rows end.",
                periods=periods,
                units=_named(self.unit_columns),
            )
            if self.unit_columns
            else _("You forecast {periods} after the training rows.", periods=periods),
            _("A season is {length:,} periods.", length=self.season_length) * (self.season_length > 1),
            _(
                "Validate on that horizon at the end of the training rows, as random folds would "
                "flatter your model."
            ),
        ]

    @property
    def exposure_sentence(self) -> str:
        if not self.exposure_column:
            return ""
        return _(
            "The column {column} is each row's exposure, such as its time at risk. Predict the row's own "
            "outcome, and not a rate.",
            column=quote(self.exposure_column),
        )

    def roles_of(self, column: str) -> list[str]:
        roles = {
            _("Unit"): self.unit_columns,
            _("Time"): self.time_columns,
            _("Weight"): (self.weight_column,),
            _("Exposure"): (self.exposure_column,),
        }
        return [role for role, columns in roles.items() if column in columns]


def why_no_score(scoring: Scoring) -> str:
    """Why an accepted upload shows no score before the reveal. Empty where it does show one."""
    if scoring.has_public_board:
        return ""
    if scoring.outcomes_come_later:
        return _("Uploads are scored once the outcomes are known, and the scores are shown at the reveal.")
    return _("There is no public leaderboard, so scores are shown at the reveal.")


def briefing_of(access: Access) -> Briefing:
    access.require_data()
    dataset = ready_dataset(access.competition)
    structure = dataset.structure
    by_row = (
        Split.RANDOM
        if "data" in dataset.sources and not access.competition.scoring.outcomes_come_later
        else None
    )
    return Briefing(
        split=structure.split if structure.split.needs_column else by_row,
        unit_columns=structure.unit_columns,
        time_columns=structure.time_columns,
        season_length=structure.season_length,
        horizon=structure.horizon or None,
        weight_column=weighting_of(access.competition.scoring).column or None,
        exposure_column=structure.exposure_column or None,
    )


def _named(columns: tuple[str, ...]) -> str:
    if not columns:
        return _("its column is not handed out")
    return listing(columns, most=4)
