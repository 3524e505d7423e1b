from datetime import datetime

from django.http import FileResponse
from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, Input, Items
from competition.charts.lab_charts import verdict
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import CourseAccess
from competition.simulations import labs
from competition.simulations.models import Attempt
from scoring.simulation import LAB_ROWS, NOISE

router = Router(tags=["Labs"])

_ONE = "/courses/{slug:slug}/labs/{int:lab_id}"


class NewLab(Input):
    title: str
    generator: str = "curve"
    rows: int = Field(int(LAB_ROWS.default), description="In each training set")
    noise: float = NOISE.default


class LabOut(Schema):
    id: int
    title: str
    generator: str = Field(validation_alias="generator_name")
    rows: int
    noise: float


class AttemptOut(Schema):
    id: int
    method: str
    received_at: datetime
    squared_bias: float
    variance: float
    noise: float
    expected_mse: float
    verdict: str
    notes: list[str]

    @staticmethod
    def resolve_verdict(attempt: Attempt) -> str:
        return verdict(attempt)


class LabResults(Schema):
    formula: str
    students: list[labs.Participant]


@router.get("/courses/{slug:slug}/labs", response=Items[LabOut])
def list_labs(request: Request, access: CourseAccess) -> object:
    return {"items": list(labs.labs_in(access))}


@router.post("/courses/{slug:slug}/labs", response={201: LabOut})
def add_lab(request: Request, access: CourseAccess, body: NewLab) -> object:
    return labs.add_lab(access, **body.model_dump())


@router.delete(_ONE, response={204: None})
def delete_lab(request: Request, access: CourseAccess, lab_id: int) -> None:
    labs.delete_lab(access, lab_id)


@router.get(f"{_ONE}/lab.zip", openapi_extra=FILE_ANSWER)
def get_lab_files(request: Request, access: CourseAccess, lab_id: int) -> FileResponse:
    """`train_01.csv` to `train_20.csv`, `test.csv` and `sample_submission.csv`."""
    return labs.lab_files(access, lab_id).response()


@router.post(f"{_ONE}/attempts", response={201: AttemptOut})
@takes_uploads()
def try_method(
    request: Request, access: CourseAccess, lab_id: int, file: File[UploadedFile], method: Form[str] = ""
) -> object:
    """The file has `id` and a column of predictions for each training set."""
    return labs.try_method(access, lab_id, take_upload(request, file), method)


@router.get(f"{_ONE}/attempts", response=Items[AttemptOut])
def list_attempts(request: Request, access: CourseAccess, lab_id: int) -> object:
    """Your own, oldest first."""
    return {"items": list(labs.attempts_in(access, labs.lab_in(access, lab_id)).defer("curves"))}


@router.get(f"{_ONE}/results", response=LabResults)
def get_lab_results(request: Request, access: CourseAccess, lab_id: int) -> object:
    """For staff: who has tried the lab, and its true model."""
    lab = labs.lab_in(access, lab_id)
    return {"students": labs.participants(access, lab), "formula": labs.world_of(lab).formula}
