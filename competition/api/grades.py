from datetime import datetime

from django.http import FileResponse
from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, AsObject, Input, Items, Output
from competition.core.uploads import take_upload, takes_uploads
from competition.grading import actions, exports, queries, reports
from competition.grading.baselines import Baselines, resolved
from competition.grading.gradebook import Grade, Gradebook, compute_gradebook
from competition.grading.presets import Preset, presets_for
from competition.grading.scheme import Scheme
from competition.grading.stability import Stability, stability_of
from competition.grading.wording import GradingRule
from competition.hosting.access import Access
from competition.leagues.subjects import (
    SubjectAccess,
    subject_of,
)

router = Router(tags=["Grades"])

_COMPETITION = "/competitions/{slug:slug}"


class GradeRowOut(Output):
    user_id: int
    name: str
    email: str
    student_id: str
    section: str
    team_id: int | None
    team: str | None
    grade: Grade
    problems: list[str] = Field(description="Why the grade has no points")
    changed: bool = Field(description="It differs from the released grade")


class GradebookOut(Output):
    out_of: float
    problems: list[str] = Field(description="What stands in the way of a release or an export")
    notes: list[str]
    released_at: datetime | None
    out_of_date: bool = Field(description="Students see grades that have changed since")
    rows: list[GradeRowOut]


class PreviewOut(GradebookOut):
    stability: Stability | None = Field(
        None, description="With `resample`: how many grades would change under other test rows, if any could"
    )


class AdjustmentIn(Input):
    share: float = Field(0, description="Of the points for the team's work, from -1 to 1")
    points: float = 0
    reason: str


class BaselineChoice(Schema):
    submission: int
    title: str
    name: str | None = Field(description="Null for one that staff uploaded")


class AttachedReportOut(Schema):
    id: int
    submission_id: int | None
    filename: str
    size: int
    received_at: datetime


class OwnGradeOut(Schema):
    rules: list[AsObject[GradingRule]]
    out_of: float
    report: AttachedReportOut | None
    released_at: datetime | None
    grade: Grade | None = Field(description="Null until the grades are released")


class MarkingOut(Schema):
    team_id: int
    team: str
    students: list[str]
    report: AttachedReportOut | None
    share: float | None
    comment: str
    is_due: bool = Field(description="The present report has no mark, and the team is not disqualified")


class MarkIn(Input):
    share: float = Field(description="From 0 to 1")
    comment: str = ""
    report_id: int | None = Field(None, description="Refuse the mark if this is no longer the team's report")


class OverrideIn(Input):
    points: float
    reason: str


def gradebook_out(access: SubjectAccess, book: Gradebook) -> dict[str, object]:
    release = queries.release_of(subject_of(access))
    changed = queries.changed_since(release, book)
    rows = [
        student._asdict()
        | {
            "team_id": student.team_id or None if isinstance(access, Access) else None,
            "team": student.team and student.team.name,
        }
        | {"grade": grade, "problems": problems, "changed": student.user_id in changed}
        for student, grade, problems, _grounds in book.rows
    ]
    return {
        "out_of": book.scheme.out_of,
        "problems": book.problems,
        "notes": book.notes,
        "released_at": release and release.released_at,
        "out_of_date": bool(changed),
        "rows": rows,
    }


def preview_out(access: SubjectAccess, scheme: Scheme, resample: bool) -> dict[str, object]:
    book = compute_gradebook(access, actions.identify_baselines(access, scheme))
    stability = stability_of(book) if resample else None
    return gradebook_out(access, book) | {"stability": stability and stability.require()}


@router.get(f"{_COMPETITION}/grades", response=GradebookOut)
def get_gradebook(request: Request, access: Access) -> object:
    """For staff: every enrolled student's grade as things stand. It depends on private scores."""
    return gradebook_out(access, queries.gradebook(access))


@router.get(f"{_COMPETITION}/grades/scheme", response=Scheme)
def get_scheme(request: Request, access: Access) -> Scheme:
    access.require_staff()
    return resolved(queries.scheme_of(access.competition), access.competition)


@router.put(f"{_COMPETITION}/grades/scheme", response=Scheme)
def save_scheme(request: Request, access: Access, body: Scheme) -> Scheme:
    return actions.save_scheme(access, body)


@router.post(f"{_COMPETITION}/grades/preview", response=PreviewOut)
def preview_scheme(request: Request, access: Access, body: Scheme, resample: bool = False) -> object:
    """For staff: the grades that a scheme would give. Nothing is saved. With `resample`, it answers
    `still_computing` at first."""
    return preview_out(access, body, resample)


@router.get(f"{_COMPETITION}/grades/presets", response=Items[AsObject[Preset]])
def list_presets(request: Request, access: Access) -> object:
    """For staff: ready-made schemes to start from."""
    return {"items": presets_for(access)}


@router.put(f"{_COMPETITION}/grades/adjustments/{{int:user_id}}", response={204: None})
def adjust_grade(request: Request, access: Access, user_id: int, body: AdjustmentIn) -> None:
    """Give one student more or less than their team."""
    actions.adjust_grade(access, user_id, body.share, body.points, body.reason)


@router.delete(f"{_COMPETITION}/grades/adjustments/{{int:user_id}}", response={204: None})
def remove_adjustment(request: Request, access: Access, user_id: int) -> None:
    actions.remove_adjustment(access, user_id)


@router.get(f"{_COMPETITION}/grades/baselines", response=Items[BaselineChoice])
def list_baselines_for_scheme(request: Request, access: Access) -> object:
    """For staff: the baselines that a scheme can name."""
    access.require_staff()
    return {"items": [baseline.ref for baseline in Baselines(access.competition).valid]}


@router.put(f"{_COMPETITION}/grades/overrides/{{int:user_id}}", response={204: None})
def override_grade(request: Request, access: Access, user_id: int, body: OverrideIn) -> None:
    actions.override_grade(access, user_id, body.points, body.reason)


@router.delete(f"{_COMPETITION}/grades/overrides/{{int:user_id}}", response={204: None})
def remove_override(request: Request, access: Access, user_id: int) -> None:
    actions.remove_override(access, user_id)


@router.post(f"{_COMPETITION}/grades/release", response={204: None})
def release_grades(request: Request, access: Access) -> None:
    """Show every student their grade as it stands. Later changes reach them only with another release."""
    actions.release_grades(access)


@router.delete(f"{_COMPETITION}/grades/release", response={204: None})
def withdraw_grades(request: Request, access: Access) -> None:
    actions.withdraw_grades(access)


@router.get(f"{_COMPETITION}/grades.csv", openapi_extra=FILE_ANSWER)
def export_grades(
    request: Request, access: Access, layout: exports.ExportFormat = exports.ExportFormat.FULL
) -> FileResponse:
    return exports.grades_csv(access, layout).response()


@router.get(f"{_COMPETITION}/grades/finals.zip", openapi_extra=FILE_ANSWER)
def download_finals(request: Request, access: Access) -> FileResponse:
    """For staff: every team's final picks and report."""
    return exports.finals_archive(access).response()


@router.get(f"{_COMPETITION}/grades/reports", response=Items[MarkingOut])
def list_reports(request: Request, access: Access) -> object:
    """For staff: each team's report and mark."""
    items = [
        {
            "team_id": team.id,
            "team": team.name,
            "students": [student.name for student in students],
            "report": party and party.counted,
            "share": party and party.mark and party.mark.share,
            "comment": party.mark.comment if party and party.mark else "",
            "is_due": bool(party and party.needs_marking),
        }
        for team, students, party in reports.teams_to_mark(access)
    ]
    return {"items": items}


@router.get(f"{_COMPETITION}/grades/reports/{{int:team_id}}/file", openapi_extra=FILE_ANSWER)
def download_team_report(request: Request, access: Access, team_id: int) -> FileResponse:
    return reports.report_file(access, team_id).response()


@router.put(f"{_COMPETITION}/grades/reports/{{int:team_id}}/mark", response={204: None})
def mark_report(request: Request, access: Access, team_id: int, body: MarkIn) -> None:
    reports.mark_report(access, team_id, **body.model_dump())


@router.delete(f"{_COMPETITION}/grades/reports/{{int:team_id}}/mark", response={204: None})
def remove_mark(request: Request, access: Access, team_id: int) -> None:
    reports.remove_mark(access, team_id)


@router.get(f"{_COMPETITION}/grade", response=OwnGradeOut)
def get_own_grade(request: Request, access: Access) -> object:
    """For a student: the scheme in words, your team's report and, once it is released, your grade."""
    own = queries.own_grade(access)
    return {
        "rules": own.rules,
        "out_of": own.out_of,
        "report": reports.own_report(access),
        "released_at": own.release and own.release.released_at,
        "grade": own.grade,
    }


@router.post(f"{_COMPETITION}/grade/report", response={201: AttachedReportOut})
@takes_uploads(is_submission=True)
def attach_report(
    request: Request, access: Access, file: File[UploadedFile], submission: Form[int | None] = None
) -> object:
    """Attach or replace your team's report. `submission` is a final pick; by default the first."""
    return reports.attach_report(access, take_upload(request, file), submission)


@router.get(f"{_COMPETITION}/grade/report", openapi_extra=FILE_ANSWER)
def download_own_report(request: Request, access: Access) -> FileResponse:
    return reports.report_file(access).response()
