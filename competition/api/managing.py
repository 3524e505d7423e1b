"""Staff's watch over a running competition."""

from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.courses import LogLine, log_line
from competition.api.schemas import Items
from competition.courses.queries import log_entries
from competition.hosting.access import Access
from competition.hosting.outcomes import why_reveal_waits
from competition.publishing.reveal import reveal_obstacle, reveal_warnings
from competition.submissions.actions import retry_failed
from competition.submissions.queries import participation

router = Router(tags=["Competitions"])


class CompetitionStatus(Schema):
    students: int
    teams: int = Field(description="Those that have submitted")
    scored: int
    pending: int
    failed: int
    awaiting_outcomes: int = Field(description="Accepted, and scored once outcomes come")
    reveal_obstacle: str | None = Field(description="Why it can't be revealed now")
    reveal_warnings: list[str] = Field(description="What to know before revealing")
    reveal_hold: str | None = Field(description="Why the timed reveal waits for staff")


class Retried(Schema):
    retried: int


@router.get("/competitions/{slug:slug}/status", response=CompetitionStatus)
def competition_status(request: Request, access: Access) -> object:
    """For staff."""
    access.require_staff()
    obstacle = reveal_obstacle(access.competition)
    return {
        **participation(access.competition),
        "reveal_obstacle": obstacle.faults[0].message if obstacle else None,
        "reveal_warnings": reveal_warnings(access.competition),
        "reveal_hold": None
        if access.is_revealed
        else access.competition.reveal_hold or why_reveal_waits(access.competition) or None,
    }


@router.get("/competitions/{slug:slug}/log", response=Items[LogLine])
def competition_log(request: Request, access: Access) -> object:
    """What staff have changed, newest first."""
    return {"items": [log_line(entry) for entry in log_entries(access, access.competition.slug)]}


@router.post("/competitions/{slug:slug}/retry-failed", response=Retried)
def retry_all_failed(request: Request, access: Access) -> object:
    """For staff: score again every submission that failed through a fault of Podium's."""
    return {"retried": retry_failed(access)}
