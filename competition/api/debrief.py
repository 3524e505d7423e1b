from datetime import datetime
from itertools import zip_longest
from typing import Any

from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import AsObject
from competition.hosting.access import Access
from competition.leaderboards.debrief import debrief_of
from scoring.debrief import Crowd, Family, Run, families, overfitting

router = Router(tags=["Reports"])


class ErrorPartsOut(Schema):
    """mse = reducible + noise + luck."""

    mse: float
    reducible: float
    noise: float
    luck: float
    distance: float = Field(description="The mean absolute distance to the truth")


class DebriefTeamOut(Schema):
    team: str
    public_rank: int | None = Field(description="Null with no public board, as are its score and `gap`")
    private_rank: int
    public_score: float | None
    private_score: float
    submissions: int
    gap: float | None = Field(description="By how much the private score is worse than the public one")
    discrimination: float | None = Field(description="auc for two classes, dsc for a number")
    miscalibration: float | None = Field(description="ece for two classes, mcb for a number")
    model_family: str
    parameters: int | None
    cv_score: float | None
    truth: ErrorPartsOut | None


class RaceOut(Schema):
    leaders: list[AsObject[Run]]
    record: list[tuple[datetime, float]]
    lead_changes: int


class DebriefOut(Schema):
    metric: str
    teams: list[DebriefTeamOut]
    race: RaceOut
    gap_correlation: float | None = Field(description="Spearman's, of `gap` with `submissions`")
    families: list[AsObject[Family]]
    average_of_teams: Crowd | None
    oracle_score: float | None
    lost: list[int] = Field(description="Submissions left out because their stored files are damaged")


@router.get("/competitions/{slug:slug}/debrief", response=DebriefOut)
def get_debrief(request: Request, access: Access) -> dict[str, Any]:
    """For staff, and for the course after the reveal. 409 while it is computed."""
    found = debrief_of(access)
    analysis, gaps, teams = found.analysis.require(), overfitting(found.teams, found.metric), []
    for row, team, gap in zip_longest(found.rows, found.teams, gaps.gaps):
        discrimination, miscalibration = analysis.skills.get(row.submission_id, (None, None))
        teams.append(
            {
                "team": team.team,
                "public_rank": row.public_rank,
                "private_rank": row.rank,
                "public_score": team.public,
                "private_score": team.private,
                "submissions": team.submissions,
                "gap": gap and gap.gap,
                "discrimination": discrimination,
                "miscalibration": miscalibration,
                "model_family": team.family,
                "parameters": team.parameters,
                "cv_score": team.cv_score,
                "truth": analysis.truths.get(row.submission_id),
            }
        )
    oracle = found.display.oracle
    return {
        "metric": found.metric.name,
        "teams": teams,
        "race": found.race,
        "gap_correlation": gaps.correlation,
        "families": families(found.teams, found.metric),
        "average_of_teams": analysis.crowd,
        "oracle_score": oracle and oracle.score,
        "lost": analysis.lost,
    }
