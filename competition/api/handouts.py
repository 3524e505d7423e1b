"""What a client or a starter file needs besides the data itself."""

from django.http import FileResponse
from ninja import Field, Router, Schema

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.files import FILE_ANSWER
from competition.core.links import absolute_url
from competition.hosting.access import competition_access
from competition.starters.files import starter_file
from competition.starters.layout import FileLayout, data_archive, layout_of

router = Router(tags=["Competitions"])


class LayoutOut(Schema):
    id_column: str
    target: str
    files: list[str]
    numeric: dict[str, list[str]] = Field(description="By file: a column that is not named here is text")


@router.get("/competitions/{slug:slug}/layout", response=answers(200, LayoutOut))
def get_layout(request: Request, slug: str) -> FileLayout:
    """How to read the files. Only an empty cell is missing."""
    return layout_of(competition_access(request.auth, slug))


@router.get("/competitions/{slug:slug}/files.zip", response=answers(200), openapi_extra=FILE_ANSWER)
def get_files(request: Request, slug: str) -> FileResponse:
    """The training rows, the test rows and the sample submission."""
    return data_archive(competition_access(request.auth, slug)).response()


@router.get("/competitions/{slug:slug}/starters/{name}", response=answers(200), openapi_extra=FILE_ANSWER)
def get_starter(request: Request, slug: str, name: str) -> FileResponse:
    """`starter.ipynb`, `starter.R` or `starter.do`."""
    return starter_file(competition_access(request.auth, slug), name, absolute_url("/", request)).response()
