"""Extra files, the data dictionary and pictures."""

from datetime import datetime

from django.http import FileResponse
from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, Input, Items
from competition.core.uploads import take_stream, take_upload, takes_uploads
from competition.handouts import dictionary, files, pictures
from competition.handouts.dictionary import ColumnEntry
from competition.handouts.models import Picture
from competition.handouts.queries import handed_out_file
from competition.hosting.access import Access

router = Router(tags=["Extra files, dictionary and pictures"])


class ExtraFileOut(Schema):
    name: str
    description: str
    size: int
    changed_at: datetime
    is_handed_out: bool
    problem: str = Field(description="Why it is held back. Empty too while it waits to be checked")
    needs_approval: bool = Field(description="It came in a zip, and is handed out if you `approve` it")
    is_opaque: bool = Field(description="Podium can't look into some of it, such as a PDF")


class ExtraFileChanges(Input):
    description: str | None = None
    approve: bool = False


class Note(Input):
    description: str = ""
    unit: str = ""


class NamedNote(Note):
    name: str


class DictionaryChanges(Input):
    columns: list[NamedNote]


class DictionaryOut(Schema):
    columns: list[ColumnEntry]


class UploadedDictionaryOut(DictionaryOut):
    unknown: list[str] = Field(description="Names in the file that students have no column of")


class PictureOut(Schema):
    name: str
    alt: str
    width: int
    height: int
    markdown: str = Field(description="What to write in a description, the rules or an announcement")

    @staticmethod
    def resolve_markdown(picture: Picture) -> str:
        return pictures.markdown_of(picture)


@router.get("/competitions/{slug:slug}/files", response=Items[ExtraFileOut])
def list_extra_files(request: Request, access: Access) -> object:
    """For staff, with those that are held back. Students find theirs in the competition's `files`."""
    return {"items": files.files_for_staff(access)}


@router.post("/competitions/{slug:slug}/files", response={201: ExtraFileOut})
@takes_uploads()
def add_extra_file(
    request: Request, access: Access, file: File[UploadedFile], description: Form[str] = ""
) -> object:
    """Add a file of any kind, or replace the one of its name. 422 if it gives labels away or undoes a
    disguise. Once the competition is open, students get an announcement."""
    return files.add_file(access, *take_stream(request, file), description)


@router.get(
    "/competitions/{slug:slug}/files/{name}",
    openapi_extra=FILE_ANSWER,
    operation_id="competition_api_competitions_get_file",
)
def get_file(request: Request, access: Access, name: str) -> FileResponse:
    """`train.csv`, `test.csv`, `sample_submission.csv` or an extra file; for staff also `solution.csv`."""
    return handed_out_file(access, name).response()


@router.patch("/competitions/{slug:slug}/files/{name}", response=ExtraFileOut)
def change_extra_file(request: Request, access: Access, name: str, body: ExtraFileChanges) -> object:
    return files.change_file(access, name, body.description, approve=body.approve)


@router.delete("/competitions/{slug:slug}/files/{name}", response={204: None})
def remove_extra_file(request: Request, access: Access, name: str) -> None:
    files.remove_file(access, name)


@router.get("/competitions/{slug:slug}/dictionary", response=DictionaryOut)
def get_dictionary(request: Request, access: Access) -> object:
    return {"columns": dictionary.dictionary_of(access)}


@router.patch("/competitions/{slug:slug}/dictionary", response=DictionaryOut)
def change_dictionary(request: Request, access: Access, body: DictionaryChanges) -> object:
    """Only what is sent changes."""
    notes = {each.name: each.model_dump(exclude_unset=True, exclude={"name"}) for each in body.columns}
    dictionary.describe_columns(access, notes)
    return {"columns": dictionary.dictionary_of(access)}


@router.post("/competitions/{slug:slug}/dictionary", response=UploadedDictionaryOut)
@takes_uploads()
def upload_dictionary(request: Request, access: Access, file: File[UploadedFile]) -> object:
    """A table with the columns `column`, `description` and `unit`."""
    unknown = dictionary.upload_dictionary(access, take_upload(request, file).content)
    return {"columns": dictionary.dictionary_of(access), "unknown": unknown}


@router.get("/competitions/{slug:slug}/pictures", response=Items[PictureOut])
def list_pictures(request: Request, access: Access) -> object:
    """For staff."""
    return {"items": pictures.pictures_for_staff(access)}


@router.post("/competitions/{slug:slug}/pictures", response={201: PictureOut})
@takes_uploads()
def add_picture(request: Request, access: Access, file: File[UploadedFile], alt: Form[str]) -> object:
    """Add a picture, or replace the one of its name. `alt` says what it shows."""
    upload = take_upload(request, file)
    return pictures.add_picture(access, upload.filename, upload.content, alt)


@router.get("/competitions/{slug:slug}/pictures/{name}", openapi_extra=FILE_ANSWER)
def get_picture(request: Request, access: Access, name: str) -> FileResponse:
    """Students get only those that a text shows."""
    return pictures.picture_response(access, name)


@router.delete("/competitions/{slug:slug}/pictures/{name}", response={204: None})
def remove_picture(request: Request, access: Access, name: str) -> None:
    pictures.remove_picture(access, name)
