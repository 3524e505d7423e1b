from dataclasses import replace
from typing import Any

from django.http import FileResponse
from ninja import File, Form, Router, Schema, Status, UploadedFile

from competition.api.auth import Request
from competition.api.competition_schemas import (
    CompetitionChanges,
    CompetitionOut,
    Competitions,
    NewCompetition,
    competition_out,
    summary_fields,
)
from competition.api.errors import answers
from competition.api.files import FILE_ANSWER
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import course_access
from competition.courses.queries import courses_of
from competition.hosting import actions, drafts, queries
from competition.hosting.access import competition_access
from competition.hosting.checkups import checkup_of
from competition.hosting.plan import Plan, Source, secret_seed, store_sources
from competition.publishing.actions import publish
from competition.publishing.editing import edit_competition, split_changes
from competition.publishing.reveal import reveal, reveal_warnings
from scoring.preparing import Recipe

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
    findings: list[FindingOut]
    notes: list[str]


class RevealOut(CompetitionOut):
    warnings: list[str]


def _sources(request: Request, **files: UploadedFile | None) -> dict[str, Source]:
    return store_sources(
        {role: take_upload(request, file) for role, file in files.items() if file is not None}
    )


@router.get("/competitions", response=answers(200, Competitions))
def list_competitions(request: Request) -> object:
    return {"items": [summary_fields(access) for access in queries.competitions_in(courses_of(request.auth))]}


@router.post("/competitions", response=answers(201, CompetitionOut))
@takes_uploads(files=3)
def create_competition(
    request: Request,
    body: Form[NewCompetition],
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
) -> Status[object]:
    """A draft, from one table (`data`, with `target`) or from `train`, `test` and `solution`."""
    chosen = body.sent()
    course = course_access(request.auth, chosen.pop("course"))
    course.require_instructor()
    sources = _sources(request, data=data, train=train, test=test, solution=solution)
    plan, settings = split_changes(Plan(sources, Recipe(seed=secret_seed()), body.metric), chosen)
    return Status(201, competition_out(drafts.create_competition(course, plan, **settings)))


@router.get("/competitions/{slug:slug}", response=answers(200, CompetitionOut))
def get_competition(request: Request, slug: str) -> object:
    return competition_out(competition_access(request.auth, slug))


@router.patch("/competitions/{slug:slug}", response=answers(200, CompetitionOut))
def change_competition(request: Request, slug: str, body: CompetitionChanges) -> object:
    """A past `deadline` closes the competition now. A past `reveal_at` is refused."""
    access = competition_access(request.auth, slug)
    edit_competition(access, body.sent())
    return competition_out(access)


@router.delete("/competitions/{slug:slug}", response=answers(204))
def delete_draft(request: Request, slug: str) -> Status[None]:
    drafts.delete_draft(competition_access(request.auth, slug))
    return Status(204, None)


@router.post("/competitions/{slug:slug}/data", response=answers(200, CompetitionOut))
@takes_uploads(files=3)
def replace_files(
    request: Request,
    slug: str,
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
) -> object:
    """Prepare a draft again from other files, with the same choices."""
    access = competition_access(request.auth, slug)
    drafts.require_draft(access)
    sources = _sources(request, data=data, train=train, test=test, solution=solution)
    drafts.change_plan(access, replace(Plan.of(access.competition.scoring), sources=sources))
    return competition_out(access)


@router.get("/competitions/{slug:slug}/checkup", response=answers(200, CheckupOut))
def get_checkup(request: Request, slug: str) -> object:
    """What Podium found in the data. A finding that `blocks` stops publishing."""
    access = competition_access(request.auth, slug)
    return checkup_of(access).to_json() | {"notes": access.competition.scoring.dataset.notes}


@router.post("/competitions/{slug:slug}/publish", response=answers(200, CompetitionOut))
def publish_competition(request: Request, slug: str) -> object:
    """409 while the data is still being prepared; 422 if it can't be scored, or if it has a
    `reveal_at` and uploads have already ended."""
    access = competition_access(request.auth, slug)
    publish(access)
    return competition_out(access)


@router.post("/competitions/{slug:slug}/reveal", response=answers(200, RevealOut))
def reveal_competition(request: Request, slug: str) -> object:
    """403 while anyone can still upload, as in a late period; 409 while submissions are being scored. It
    can't be undone, so look at `reveal_warnings` in the status first."""
    access = competition_access(request.auth, slug)
    reveal(access)
    return competition_out(access) | {"warnings": reveal_warnings(access.competition)}


@router.post("/competitions/{slug:slug}/release-solution", response=answers(200, CompetitionOut))
def release_solution(request: Request, slug: str) -> object:
    """After the reveal, let students download `solution.csv`."""
    access = competition_access(request.auth, slug)
    actions.release_solution(access)
    return competition_out(access)


@router.get("/competitions/{slug:slug}/files/{name}", response=answers(200), openapi_extra=FILE_ANSWER)
def get_file(request: Request, slug: str, name: str) -> FileResponse:
    """`train.csv`, `test.csv` or `sample_submission.csv`; for staff also `solution.csv`."""
    return queries.data_file(competition_access(request.auth, slug), name).response()
