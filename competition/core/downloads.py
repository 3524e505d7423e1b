"""Files that leave the site. They always download, and users' text in them stays text."""

import csv
import io
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any, Self

from django.http import FileResponse

from competition.core.storage import open_intact, open_stored
from scoring.language import _

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@dataclass(frozen=True)
class StoredFile:
    """A member of an archive that is copied in blocks, and never held in memory."""

    key: str


Member = tuple[str, bytes | StoredFile]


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
    def of_archive(cls, filename: str, members: Iterable[Member]) -> Self:
        file = TemporaryFile()  # noqa: SIM115 (the response closes it)
        write_archive(file, members)
        file.seek(0)
        return cls(filename, file)

    @classmethod
    def of_long_archive(cls, filename: str, members: Iterable[tuple[str, bytes]]) -> Self:
        """It starts at once and is packed as it is sent, so `members` must not use the database."""
        return cls(filename, io.BufferedReader(_GrowingArchive(members)))

    def response(self) -> FileResponse:
        kind = "text/csv" if self.filename.endswith(".csv") else "application/octet-stream"
        return FileResponse(self.file, as_attachment=True, filename=self.filename, content_type=kind)


def stored_member(name: str, key: str) -> tuple[str, bytes]:
    """A member of an archive: the stored file, or in place of a damaged one a note that says so."""
    if not (file := open_intact(key)):
        note = _("{name} is left out, as Podium's copy of it is damaged or missing.", name=name)
        return f"{name}.DAMAGED.txt", note.encode()
    with file:
        return name, file.read()


def write_archive(file: IO[bytes], members: Iterable[Member]) -> None:
    for _packed in _zip_into(file, members):
        pass


def _zip_into(file: Any, members: Iterable[Member]) -> Iterator[bool]:
    """Pauses after each member."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            if isinstance(content, bytes):
                archive.writestr(name, content)
            else:
                with open_stored(content.key) as stored, archive.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(stored, member, 1 << 20)
            yield True


class _GrowingArchive(io.RawIOBase):
    def __init__(self, members: Iterable[tuple[str, bytes]]) -> None:
        self._unsent = bytearray()
        self._packing = _zip_into(self, members)

    def readable(self) -> bool:
        return True

    def write(self, packed: Any) -> int:
        self._unsent += packed
        return len(packed)

    def flush(self) -> None:
        """Nothing to do, even once closed: a download may be abandoned half-way."""

    def readinto(self, buffer: Any) -> int:
        if not self._unsent:
            next(self._packing, None)
        size = min(len(buffer), len(self._unsent))
        buffer[:size] = self._unsent[:size]
        del self._unsent[:size]
        return size


def spreadsheet(rows: Iterable[Sequence[object]]) -> bytes:
    """CSV in UTF-8, in which no text can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_escape_formula(cell) for cell in row] for row in rows)
    return text.getvalue().encode()


def unescape_formula(cell: str) -> str:
    """The text of a cell that `spreadsheet` wrote, once it is uploaded again."""
    return cell[1:] if cell == _escape_formula(cell[1:]) else cell


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
