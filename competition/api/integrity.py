from datetime import datetime

from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import Input, Output
from competition.core.models import Status as RunStatus
from competition.hosting.access import Access
from competition.integrity import actions, queries
from competition.integrity.queries import Concern, FlaggedFinding, IntegrityReport

router = Router(tags=["Integrity"])


class ComparedFile(Output):
    submission: int
    team: str
    author: str
    email: str
    received_at: datetime
    invalidated: bool


class FindingNote(Schema):
    submissions: list[int]
    text: str
    reviewer: str
    at: datetime


class IntegrityFinding(Schema):
    key: str
    concern: Concern
    sign: str
    sentence: str
    evidence: dict[str, float]
    before_merging: bool = Field(description="Between people who worked alone then, and are teammates now")
    files: list[ComparedFile] = Field(description="Earliest first")
    looked_at: bool
    notes: list[FindingNote]


class UnflaggedGroup(Schema):
    sentence: str
    files: list[ComparedFile]


class IntegrityResult(Schema):
    checked_at: datetime
    submissions: int
    unreadable: int = Field(description="Files left out because the present metric can't take them")
    lost: list[int] = Field(description="Submissions left out because their stored files are damaged")
    teams: int
    rows_compared: int
    out_of_date: str = Field(description="Why to check again; empty if there is no need")
    shows_private: bool = Field(description="Whether scores that are too good are included")
    findings: list[IntegrityFinding]
    groups: list[UnflaggedGroup]
    other_notes: list[FindingNote] = Field(description="On what the check no longer finds")


class IntegrityOut(Schema):
    status: RunStatus | None = Field(description="Of the latest run; null before the first")
    progress: float
    message: str
    result: IntegrityResult | None = Field(description="Of the latest run that was completed")


class ReviewIn(Input):
    note: str = ""


_PATH = "/competitions/{slug:slug}/integrity"


@router.get(_PATH, response=IntegrityOut)
def get_integrity(request: Request, access: Access, private: bool = False) -> IntegrityReport:
    """For staff. Before the reveal, findings from the private rows come only with `private=true`."""
    return queries.integrity_report(access, private=private)


@router.post(_PATH, response={202: IntegrityOut})
def start_integrity_check(request: Request, access: Access) -> IntegrityReport:
    actions.start_check(access)
    return queries.run_state(access)


@router.put(f"{_PATH}/{{slug:key}}/review", response=IntegrityFinding)
def mark_finding(request: Request, access: Access, key: str, body: ReviewIn) -> FlaggedFinding:
    """Marks a finding as looked at."""
    actions.mark_looked_at(access, key, body.note)
    return queries.flag_with_key(access, key)


@router.delete(f"{_PATH}/{{slug:key}}/review", response=IntegrityFinding)
def reopen_finding(request: Request, access: Access, key: str) -> FlaggedFinding:
    """Takes the mark off. Notes stay."""
    actions.reopen(access, key)
    return queries.flag_with_key(access, key)
