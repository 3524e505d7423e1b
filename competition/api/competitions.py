"""Creating, changing, publishing and revealing a competition, and its files."""

from dataclasses import replace
from typing import Any

from ninja import File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.competition_schemas import (
    CompetitionChanges,
    CompetitionOut,
    CompetitionSummary,
    NewCompetition,
    competition_out,
    summary_fields,
)
from competition.api.schemas import Items
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import course_access
from competition.courses.queries import courses_of
from competition.hosting import actions, drafts, queries
from competition.hosting.access import Access
from competition.hosting.checkups import checkup_of
from competition.hosting.plan import Plan, Source, store_sources
from competition.publishing.actions import edit_competition, publish, split_changes
from competition.publishing.reveal import reveal, reveal_warnings
from scoring.checkup.split import SplitSummary

router = Router(tags=["Competitions"])


class FindingOut(Schema):
    code: str
    message: str
    blocks: bool
    column: str | None


class CheckupOut(Schema):
    rows: dict[str, int]
    target_labels: list[str]
    target_counts: list[float]
    standard_errors: dict[str, Any] | None
    formula_trial: list[tuple[str, float | None]] = []
    findings: list[FindingOut]
    split: SplitSummary | None
    notes: list[str]


class RevealOut(CompetitionOut):
    warnings: list[str]


def _sources(request: Request, **files: UploadedFile | None) -> dict[str, Source]:
    return store_sources(
        {role: take_upload(request, file) for role, file in files.items() if file is not None}
    )


@router.get("/competitions", response=Items[CompetitionSummary])
def list_competitions(request: Request) -> object:
    return {"items": [summary_fields(access) for access in queries.competitions_in(courses_of(request.auth))]}


@router.post("/competitions", response={201: CompetitionOut})
@takes_uploads(files=3)
def create_competition(
    request: Request,
    body: Form[NewCompetition],
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
) -> object:
    """A draft, from one table (`data`, with `target`) or from `train`, `test` and `solution`."""
    chosen = body.sent()
    course = course_access(request.auth, chosen.pop("course"))
    course.require_instructor()
    sources = _sources(request, data=data, train=train, test=test, solution=solution)
    plan, settings = split_changes(Plan(sources), chosen)
    return competition_out(drafts.create_competition(course, plan, **settings))


@router.get("/competitions/{slug:slug}", response=CompetitionOut)
def get_competition(request: Request, access: Access) -> object:
    return competition_out(access)


@router.patch("/competitions/{slug:slug}", response=CompetitionOut)
def change_competition(request: Request, access: Access, body: CompetitionChanges) -> object:
    """A past `deadline` closes the competition now. A past `reveal_at` is refused."""
    edit_competition(access, body.sent())
    return competition_out(access)


@router.delete("/competitions/{slug:slug}", response={204: None})
def delete_draft(request: Request, access: Access) -> None:
    drafts.delete_draft(access)


@router.post("/competitions/{slug:slug}/data", response=CompetitionOut)
@takes_uploads(files=3)
def replace_files(
    request: Request,
    access: Access,
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
) -> object:
    """Prepare a draft again from other files, with the same choices."""
    drafts.require_draft(access)
    sources = _sources(request, data=data, train=train, test=test, solution=solution)
    drafts.change_plan(access, replace(Plan.of(access.competition.scoring), sources=sources))
    return competition_out(access)


@router.get("/competitions/{slug:slug}/checkup", response=CheckupOut)
def get_checkup(request: Request, access: Access) -> object:
    """What Podium found in the data. A finding that `blocks` stops publishing."""
    return checkup_of(access).to_json() | {"notes": access.competition.scoring.dataset.notes}


@router.post("/competitions/{slug:slug}/publish", response=CompetitionOut)
def publish_competition(request: Request, access: Access) -> object:
    """409 while the data is still being prepared; 422 if it can't be scored, or if it has a
    `reveal_at` and uploads have already ended."""
    publish(access)
    return competition_out(access)


@router.post("/competitions/{slug:slug}/reveal", response=RevealOut)
def reveal_competition(request: Request, access: Access) -> object:
    """403 while anyone can still upload, as in a late period; 409 while submissions are being scored. It
    can't be undone, so look at `reveal_warnings` in the status first."""
    reveal(access)
    return competition_out(access) | {"warnings": reveal_warnings(access.competition)}


@router.post("/competitions/{slug:slug}/release-solution", response=CompetitionOut)
def release_solution(request: Request, access: Access) -> object:
    """After the reveal, let students download `solution.csv`."""
    actions.release_solution(access)
    return competition_out(access)
