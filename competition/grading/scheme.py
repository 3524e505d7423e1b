"""A grading scheme: parts, each worth some points. Every share is a number from 0 to 1."""

from collections.abc import Callable
from datetime import UTC, datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from competition.grading.formulas import to_hundredths
from competition.leaderboards.boards import BoardKind
from scoring.baselines import BASELINES
from scoring.language import _

MAX_PARTS = 12
MAX_STEPS = 20
MAX_POINTS = 10_000
MAX_TITLE_LENGTH = 60


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise PydanticCustomError("scheme", "{message}", {"message": message})


def _storable(text: str) -> str:
    _require("\0" not in text, _("Null characters are not allowed"))
    return text


def _plausible(moment: datetime) -> datetime:
    _require(2000 <= moment.year < 3000, _("A time must lie between the years 2000 and 3000"))
    return moment.astimezone(UTC)


# Rounded, so that a share comes back from a form's percentage as it was.
Share = Annotated[float, Field(ge=0, le=1), AfterValidator(lambda share: round(share, 12))]
Time = Annotated[AwareDatetime, AfterValidator(_plausible)]


class SchemeModel(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, str_strip_whitespace=True)


class BaselineName(SchemeModel):
    """A standard model by its `name`, or an upload by its `submission` number. A `title` alone will do: it is
    looked up when the scheme is saved, or else means the first baseline to be given that title."""

    title: Annotated[str, Field(max_length=500), AfterValidator(_storable)] = ""
    submission: int | None = Field(default=None, ge=1, lt=2**63)
    name: str | None = Field(default=None, description="A standard model, such as `linear` or `forest`")
    awaits_upload: bool = Field(
        default=False, description="The title means an upload, never a standard model"
    )

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        _require(
            bool(self.title or self.submission or self.name),
            _("Give the baseline's name, title or submission number"),
        )
        _require(self.name in (None, *BASELINES), _("No standard baseline has this name"))
        return self

    @property
    def is_upload(self) -> bool:
        return self.name is None and (self.awaits_upload or self.submission is not None)


class WeightedPart(SchemeModel):
    title: Annotated[str, Field(min_length=1, max_length=MAX_TITLE_LENGTH), AfterValidator(_storable)]
    points: float = Field(ge=0.01, le=MAX_POINTS)
    is_bonus: bool = Field(False, description="Its points come on top of what the grade is out of")


class BoardRule(WeightedPart):
    board: BoardKind = BoardKind.PRIVATE


class Tier(SchemeModel):
    """Give a baseline to beat, or a fixed score to reach."""

    baseline: BaselineName | None = None
    score: float | None = Field(default=None, ge=-1e100, le=1e100)
    share: Share

    @model_validator(mode="after")
    def _has_one_bar(self) -> Self:
        _require((self.baseline is None) != (self.score is None), _("Give each tier a baseline or a score"))
        return self


class TierRule(BoardRule):
    tiers: list[Tier] = Field(min_length=1, max_length=MAX_STEPS)
    floor: Share = Field(0, description="For a score that passes no tier")
    matching_counts: bool = Field(False, description="A score equal to the baseline's passes its tier")

    @model_validator(mode="after")
    def _floor_is_lowest(self) -> Self:
        _require(self.floor <= min(tier.share for tier in self.tiers), _("The floor is above a tier's share"))
        return self


class LineRule(BoardRule):
    baseline: BaselineName
    at_baseline: Share = 0.5
    floor: Share = Field(0, description="For a score worse than the baseline's")

    @model_validator(mode="after")
    def _floor_is_lowest(self) -> Self:
        _require(self.floor <= self.at_baseline, _("The floor is above the share at the baseline"))
        return self


class Solo(SchemeModel):
    until: Time | None = Field(
        default=None, description="The end of the solo period; by default the deadline"
    )


class Tiers(TierRule):
    kind: Literal["tiers"] = "tiers"


class Line(LineRule):
    kind: Literal["line"] = "line"


class SoloTiers(TierRule, Solo):
    kind: Literal["solo_tiers"] = "solo_tiers"


class SoloLine(LineRule, Solo):
    kind: Literal["solo_line"] = "solo_line"


class Curve(BoardRule):
    """A line between two percentiles of the teams' scores. The 90th is near the best."""

    kind: Literal["curve"] = "curve"
    low_percentile: float = Field(10, ge=0, le=100)
    at_low: Share = 0.6
    high_percentile: float = Field(90, ge=0, le=100)
    at_high: Share = 1.0

    @model_validator(mode="after")
    def _rises(self) -> Self:
        _require(
            self.low_percentile < self.high_percentile, _("The lower percentile must be below the upper")
        )
        _require(self.at_low <= self.at_high, _("The lower percentile can't earn more than the upper"))
        return self


class MeanAndSpread(BoardRule):
    """The teams' scores, moved and stretched to a mean share and a standard deviation."""

    kind: Literal["mean_and_spread"] = "mean_and_spread"
    mean: Share = 0.8
    spread: Share = 0.1
    floor: Share = Field(0, description="The least for a team with a score")

    @model_validator(mode="after")
    def _floor_is_lowest(self) -> Self:
        _require(self.floor <= self.mean, _("The floor is above the mean"))
        return self


class Band(SchemeModel):
    up_to: float = Field(gt=0, le=1_000_000, description="A rank, or with `in_percent` a percentage of teams")
    share: Share


class Bands(WeightedPart):
    kind: Literal["bands"] = "bands"
    bands: list[Band] = Field(min_length=1, max_length=MAX_STEPS)
    in_percent: bool = False
    floor: Share = Field(0.5, description="For a ranked team below the last band")
    lift_near_ties: bool = Field(False, description="Near misses join the band above")

    @model_validator(mode="after")
    def _descend(self) -> Self:
        limits = [band.up_to for band in self.bands]
        shares = [*(band.share for band in self.bands), self.floor]
        _require(all(a < b for a, b in pairwise(limits)), _("Each band must end below the one before it"))
        _require(all(a >= b for a, b in pairwise(shares)), _("A lower band or the floor can't earn more"))
        if self.in_percent:
            _require(limits[-1] <= 100, _("A band can't reach past 100% of the teams"))
        else:
            _require(all(limit == int(limit) for limit in limits), _("A rank is a whole number"))
        return self


class Milestone(SchemeModel):
    by: Time
    submissions: int = Field(1, ge=1, le=100_000)


class TakingPart(WeightedPart):
    kind: Literal["taking_part"] = "taking_part"
    dates: list[Milestone] = Field(min_length=1, max_length=MAX_STEPS)
    own_only: bool = Field(False, description="Count a person's own submissions, not their team's")
    since_previous: bool = Field(False, description="Count only submissions since the date before")

    @model_validator(mode="after")
    def _ascend(self) -> Self:
        _require(
            all(a.by < b.by for a, b in pairwise(self.dates)), _("Each date must follow the one before it")
        )
        return self


class Marked(WeightedPart):
    kind: Literal["report"] = "report"
    hand_in: int | str | None = Field(
        default=None,
        description="A hand-in's id or title. Left out, one is made that is due with the predictions",
    )


Part = Tiers | Line | Curve | MeanAndSpread | Bands | SoloTiers | SoloLine | TakingPart | Marked


def board_of(part: Part) -> BoardKind | None:
    """The leaderboard that a part goes by, if any."""
    if isinstance(part, BoardRule):
        return part.board
    return BoardKind.PRIVATE if isinstance(part, Bands) else None


class Scheme(SchemeModel):
    parts: list[Annotated[Part, Field(discriminator="kind")]] = Field(default=[], max_length=MAX_PARTS)
    cap: float | None = Field(default=None, ge=0.01, le=MAX_PARTS * MAX_POINTS, description="In points")

    @model_validator(mode="after")
    def _parts_differ(self) -> Self:
        titles = {part.title.casefold() for part in self.parts}
        _require(len(titles) == len(self.parts), _("Give each part a title of its own"))
        _require(not self.parts or self.out_of > 0, _("At least one part must not be a bonus"))
        return self

    @property
    def out_of(self) -> float:
        return to_hundredths(sum(part.points for part in self.parts if not part.is_bonus))

    @property
    def with_bonus(self) -> float:
        return to_hundredths(sum(part.points for part in self.parts))

    @property
    def uses_private_scores(self) -> bool:
        return BoardKind.PRIVATE in map(board_of, self.parts)

    @property
    def marked_parts(self) -> list[Marked]:
        return [part for part in self.parts if isinstance(part, Marked)]

    @property
    def suits_league(self) -> bool:
        """Whether it needs nothing but a standing, standard baselines, submissions' times and marks."""
        return all(ref.name for ref in self.baselines) and all(
            isinstance(part, TakingPart | Marked)
            or (isinstance(part, Bands) and not part.lift_near_ties)
            or (isinstance(part, Tiers | Line | Curve | MeanAndSpread) and part.board is BoardKind.PRIVATE)
            for part in self.parts
        )

    @property
    def baselines(self) -> list[BaselineName]:
        """Each once, in the order of the parts."""
        refs: list[BaselineName] = []
        _replaced(self, BaselineName, refs.append)
        return list(dict.fromkeys(refs))

    def with_baselines(self, change: Callable[[BaselineName], BaselineName]) -> Self:
        return self.model_validate(_replaced(self, BaselineName, change))

    def with_hand_ins(self, name: Callable[[Marked], int | str | None]) -> Self:
        return self.model_validate(_replaced(self, Marked, lambda part: dict(part) | {"hand_in": name(part)}))

    def with_times(self, change: Callable[[datetime], datetime]) -> Self:
        return self.model_validate(_replaced(self, datetime, change))


def _replaced(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """Plain data, with every value of one kind changed, however deep it lies."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, SchemeModel):
        return {name: _replaced(inner, kind, change) for name, inner in value}
    if isinstance(value, list):
        return [_replaced(inner, kind, change) for inner in value]
    return value
