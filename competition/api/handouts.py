"""What a client or a starter file needs besides the data itself."""

from django.http import FileResponse
from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER
from competition.core.links import absolute_url
from competition.handouts.archive import data_archive
from competition.hosting.access import Access
from competition.starters.files import starter_file
from competition.starters.layout import FileLayout, layout_of

router = Router(tags=["Competitions"])


class LayoutOut(Schema):
    id_column: str
    target: str = Field(description="The first, if there are several")
    targets: list[str]
    columns: list[str] = Field(description="A submission's, after the id")
    quantile_columns: list[str] = Field(description="The same if they are quantiles or an interval, or none")
    files: list[str]
    numeric: dict[str, list[str]] = Field(description="By file: a column that is not named here is text")


@router.get("/competitions/{slug:slug}/layout", response=LayoutOut)
def get_layout(request: Request, access: Access) -> FileLayout:
    """How to read the files. Only an empty cell is missing."""
    return layout_of(access)


@router.get("/competitions/{slug:slug}/files.zip", openapi_extra=FILE_ANSWER)
def get_files(request: Request, access: Access) -> FileResponse:
    """The training rows, the test rows, the sample submission, any extra files, and the dictionary."""
    return data_archive(access).response()


@router.get("/competitions/{slug:slug}/starters/{name}", openapi_extra=FILE_ANSWER)
def get_starter(request: Request, access: Access, name: str) -> FileResponse:
    """`starter.ipynb`, `starter.R` or `starter.do`."""
    return starter_file(access, name, absolute_url("/", request)).response()
