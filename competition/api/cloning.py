from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.courses import CourseOut, course_out
from competition.api.schemas import Input
from competition.cloning import actions
from competition.cloning.data import CloneRows
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import CourseAccess, course_access
from competition.hosting.access import Access
from competition.hosting.plan import store_sources

router = Router(tags=["Course life"])

_DAYS = "How far to move every date. Times stay the same on the clock"


class CompetitionCloneIn(Schema):
    days: int = Field(description=_DAYS)
    course: str = Field("", pattern=r"^[-\w]*$", description="A slug; by default the same course")
    title: str = ""
    rows: CloneRows | None = Field(
        None, description="By default: new with files, redraw for a simulation, or keep"
    )
    target: str = Field("", description="For new data, if its name has changed")


class CourseCloneIn(Input):
    name: str
    days: int = Field(description=_DAYS)


class CloneOut(Schema):
    slug: str
    rows: CloneRows
    warnings: list[str]


class CourseCloneOut(CourseOut):
    competitions: list[CloneOut]
    warnings: list[str]


@router.post("/competitions/{slug:slug}/clone", response={201: CloneOut})
@takes_uploads(files=3)
def clone_competition(
    request: Request,
    access: Access,
    body: Form[CompetitionCloneIn],
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
) -> CloneOut:
    """A draft with the same rules. For new data send `data`, or `train`, `test` and `solution`."""
    access.require_instructor()
    into = course_access(request.auth, body.course or access.course.slug)
    files = {"data": data, "train": train, "test": test, "solution": solution}
    uploads = {role: take_upload(request, file) for role, file in files.items() if file is not None}
    sources = store_sources(uploads) if uploads else None
    clone = actions.clone_competition(
        access, into, body.days, title=body.title, rows=body.rows, sources=sources, target=body.target
    )
    return _clone_out(clone)


@router.post("/courses/{slug:slug}/clone", response={201: CourseCloneOut})
def clone_course(request: Request, access: CourseAccess, body: CourseCloneIn) -> object:
    """A new course with a draft of each competition: simulations redrawn, other test rows kept."""
    clone = actions.clone_course(access, body.name, body.days)
    made = {"competitions": [_clone_out(each) for each in clone.competitions], "warnings": clone.warnings}
    return course_out(clone.access).model_dump() | made


def _clone_out(clone: actions.Clone) -> CloneOut:
    return CloneOut(slug=clone.access.competition.slug, rows=clone.rows, warnings=clone.warnings)
