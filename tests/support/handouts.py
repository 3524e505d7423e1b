"""Files as an instructor hands them out."""

import io
import zipfile

from PIL import Image

from tests.support import data
from tests.support.cast import as_file, body_of


def picture(size=(40, 30), kind="PNG", **options):
    Image.new("RGB", size, "teal").save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else data.to_csv(content))
    return file.getvalue()


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(body_of(response))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def add_file(contest, content, name="side.csv", **fields):
    return contest.cast.teacher.send(f"{contest.path}/files", file=as_file(content, name), **fields)


def extra_names(contest, person=None):
    """Beyond the three files of the data."""
    files = (person or contest.cast.teacher).get(contest.path).json()["files"]
    return [file["name"] for file in files[3:]]
