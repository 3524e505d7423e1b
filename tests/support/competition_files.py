"""A competition from its TOML file, and back."""

import io
import zipfile

from tests.support import data
from tests.support.cast import as_file, body_of


def from_file(cast, text, **files):
    files = {role: as_file(content) for role, content in (files or {"data": data.wages()}).items()}
    return cast.teacher.send("/competition-files", definition=as_file(text.encode(), "c.toml"), **files)


def exported(contest):
    archive = zipfile.ZipFile(io.BytesIO(body_of(contest.cast.teacher.get(f"{contest.path}/export"))))
    return archive.read("competition.toml").decode()
