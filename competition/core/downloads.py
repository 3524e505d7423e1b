"""Files that leave the site. They always download, and users' text in them stays text."""

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Self

from django.http import FileResponse

from competition.core.storage import open_stored

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@dataclass(frozen=True)
class Download:
    filename: str
    file: IO[bytes]

    @classmethod
    def of_bytes(cls, filename: str, content: bytes) -> Self:
        return cls(filename, io.BytesIO(content))

    @classmethod
    def of_stored(cls, filename: str, key: str) -> Self:
        return cls(filename, open_stored(key))

    @classmethod
    def of_rows(cls, filename: str, rows: Iterable[Sequence[object]]) -> Self:
        return cls.of_bytes(filename, spreadsheet(rows))

    @classmethod
    def of_archive(cls, filename: str, members: Iterable[tuple[str, bytes]]) -> Self:
        file = TemporaryFile()  # noqa: SIM115 (the response closes it)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in members:
                archive.writestr(name, content)
        file.seek(0)
        return cls(filename, file)

    def response(self) -> FileResponse:
        kind = "text/csv" if self.filename.endswith(".csv") else "application/octet-stream"
        return FileResponse(self.file, as_attachment=True, filename=self.filename, content_type=kind)


def spreadsheet(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in UTF-8, in which no text can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_defused(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
