"""A competition as the API takes and gives it."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema
from pydantic import AwareDatetime

from competition.api.schemas import Input, with_settings
from competition.handouts.queries import HandedOutFile, handed_out_files
from competition.hosting.access import Access
from competition.hosting.briefing import Briefing, briefing_of
from competition.hosting.models import RULES, Scoring
from competition.hosting.outcomes import rows_left_out
from competition.hosting.plan import AUTOMATIC_METRIC, PARAMETERS, PLAN_SETTINGS
from competition.hosting.queries import Preparation, preparation_of
from competition.hosting.timeline import Phase
from competition.hosting.weighting import weighting_of
from competition.leaderboards.standing import standing_of
from scoring.metrics.metric import as_shown
from scoring.preparing.recipe import Outcomes
from scoring.settings import values_of

_TARGET = replace(
    PLAN_SETTINGS["target"],
    type=str | tuple[str, ...],
    default=(),
    help="The column that students will predict, or a list of several",
)


@with_settings(RULES, {**PLAN_SETTINGS, "target": _TARGET})
class Settings(Input):
    """Only the fields that are sent are used. The defaults are those of a new competition."""

    side_metrics: list[str] = Field(default_factory=list)

    def sent(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class NewCompetition(Settings):
    course: str = Field(pattern=r"^[-a-zA-Z0-9_]+$")
    title: str
    metric: str = Field(
        AUTOMATIC_METRIC,
        min_length=1,
        description="A name, or `automatic`: `mse`, `brier` for classes, `pinball` for `quantiles`, or "
        "`interval_score` for an `interval`",
    )
    deadline: AwareDatetime


class CompetitionChanges(Settings):
    metric: str = Field(default_factory=str, min_length=1)


class QuotaOut(Schema):
    remaining: int
    used_today: int
    used_in_all: int
    resets_at: datetime


class StandingOut(Schema):
    team: str | None
    deadline: datetime
    rank: int | None
    teams: int
    quota: QuotaOut


class TargetOut(Schema):
    name: str
    kind: Literal["regression", "binary", "multiclass"]
    classes: list[str]
    positive: str | None
    needs: str
    columns: list[str] = Field(description="Of a submission")
    metric: str
    weight: float = Field(description="Its share of the score")


class TaskOut(Schema):
    kind: Literal["regression", "binary", "multiclass", "several"]
    id_column: str
    target: str = Field(description="The first, if there are several")
    targets: list[TargetOut]
    classes: list[str]
    positive: str | None
    needs: str
    columns: list[str] = Field(description="Those of a submission, after the id")


class StructureOut(Schema):
    """What students are told of the rows. It names only columns that they have."""

    split: Literal["random", "group", "time"] | None = Field(
        description="Null if the instructor's files show none"
    )
    unit_columns: list[str]
    time_columns: list[str]
    season_length: int
    horizon: int | None = Field(description="The last so many periods of each series are the test rows")
    weight_column: str | None = Field(description="Null also where the weights are not handed out")
    exposure_column: str | None
    description: str


class EvaluationOut(Schema):
    title: str
    formula: str
    weighted: bool = Field(description="Whether rows count in proportion to a weight, w in the formula")
    description: str


@with_settings({name: each for name, each in RULES.items() if not each.lines})
class CompetitionSummary(Schema):
    slug: str
    course: str
    phase: Phase
    metric: str
    direction: str
    revealed_at: datetime | None


@with_settings(RULES, PARAMETERS)
class CompetitionOut(CompetitionSummary):
    side_metrics: list[str]
    ladder: bool
    outcomes: Outcomes
    rows_left_out: int | None = Field(description="For want of an outcome. For staff, and after the reveal")
    has_public_board: bool = Field(description="If not, no score is shown before the reveal")
    latest_counts: bool = Field(description="A team's latest on-time upload counts, unless it picks others")
    preparation: Preparation
    task: TaskOut | None
    structure: StructureOut | None
    evaluation: EvaluationOut
    files: list[HandedOutFile]
    you: StandingOut | None = Field(description="Null for staff")


def summary_fields(access: Access) -> dict[str, Any]:
    competition, metric = access.competition, access.competition.scoring.metric
    return values_of(competition, RULES) | {
        "slug": competition.slug,
        "course": access.course.slug,
        "phase": access.phase,
        "metric": metric.name,
        "direction": metric.direction,
        "revealed_at": competition.revealed_at,
    }


def competition_out(access: Access) -> dict[str, Any]:
    scoring = access.competition.scoring
    has_data = scoring.dataset.is_ready and access.can_see_data
    parameters = scoring.parameters if access.is_staff else as_shown(scoring.parameters)
    return summary_fields(access) | {
        **{name: parameters.get(name) for name in PARAMETERS},
        "side_metrics": scoring.side_metric_names,
        "ladder": scoring.ladder,
        "outcomes": Outcomes.LATER if scoring.outcomes_come_later else Outcomes.NOW,
        "rows_left_out": rows_left_out(scoring) if access.can_see_private else None,
        "has_public_board": scoring.has_public_board,
        "latest_counts": scoring.latest_counts,
        "preparation": preparation_of(scoring.dataset),
        "task": _task_out(access) if has_data else None,
        "structure": _structure_out(briefing_of(access)) if has_data else None,
        "evaluation": _evaluation_out(scoring, has_data),
        "files": handed_out_files(access) if has_data else [],
        "you": _standing_out(access) if access.is_student else None,
    }


def _task_out(access: Access) -> dict[str, Any]:
    scoring = access.competition.scoring
    task = scoring.dataset.task
    return task.to_json() | {
        "target": task.target_columns[0],
        "targets": [vars(each) | {"metric": each.metric.name} for each in scoring.targets],
        "positive": task.positive,
        "needs": scoring.shape.needs,
        "columns": scoring.shape.columns,
    }


def _structure_out(briefing: Briefing) -> dict[str, Any]:
    return asdict(briefing) | {
        "description": f"{briefing.split_sentences} {briefing.exposure_sentence}".strip()
    }


def _evaluation_out(scoring: Scoring, has_data: bool) -> dict[str, Any]:
    metric, weighting = scoring.metric, weighting_of(scoring)
    said = [
        metric.meaning,
        *metric.parameter_sentences,
        weighting.sentence if has_data else weighting.summary,
    ]
    return {
        "title": metric.title,
        "formula": weighting.formula(metric),
        "weighted": weighting.is_weighted,
        "description": " ".join(said).strip(),
    }


def _standing_out(access: Access) -> dict[str, Any]:
    standing = standing_of(access)
    return {
        "team": standing.team.name if standing.team else None,
        "deadline": standing.deadline,
        "rank": standing.row.rank if standing.row else None,
        "teams": standing.teams,
        "quota": standing.quota,
    }
