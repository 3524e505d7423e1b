"""Takes the one table out of an archive, without ever holding more than the unpacked limit."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, Limits
from scoring.reading.formats import Format, damaged, empty, format_of, not_a_table
from scoring.reading.options import Reading
from scoring.reading.sizes import check_unpacked, too_large
from scoring.reading.wording import listing, quote

_DEEPEST = 4
_MAX_MEMBERS = 10_000
# A stream longer than this is measured before it is kept, so that a bomb costs no memory.
_UNMEASURED = 64 * MEGABYTE

STREAMS: dict[Format, Callable[[IO[bytes]], Any]] = {
    Format.GZIP: gzip.open,
    Format.BZIP2: bz2.open,
    Format.XZ: lzma.open,
}
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_TABLE_NAME = re.compile(
    r"\.(csv|tsv|tab|txt|dat|xls[xmb]?|ods|parquet|pq|dta|rds|rda(ta)?|z?sav|por|sas7bdat|xpt"
    r"|zip|t?gz|bz2|xz|tar)$",
    re.I,
)
_NOTES_NAME = re.compile(r"(^|/)(readme|requirements|licen[cs]e|notes)[^/]*\.txt$", re.IGNORECASE)
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DOCUMENT_PARTS = {
    "word/document.xml": _("a Word document"),
    "ppt/presentation.xml": _("a slide show"),
    "Index/Document.iwa": _("an Apple Numbers or Pages document"),
}


@dataclass(frozen=True)
class Content:
    data: bytes
    format: Format
    notes: tuple[str, ...] = ()


def unpack(data: bytes, limits: Limits, reading: Reading | None = None) -> Content:
    """Opens archives within archives until it comes to something else."""
    notes: list[str] = []
    unpacked = 0
    choose = partial(_only_table, notes=notes, reading=reading or Reading())

    def admit(size: int) -> None:
        nonlocal unpacked
        unpacked += size
        check_unpacked(unpacked, limits)

    for _depth in range(_DEEPEST + 1):
        found = format_of(data)
        try:
            if found in STREAMS:
                data = _inflate(STREAMS[found](io.BytesIO(data)), limits.unpacked_bytes - unpacked, admit)
            elif found is Format.TAR:
                data = _from_tar(data, limits, choose)
            elif found is not Format.ZIP:
                return Content(data, found, tuple(notes))
            elif (member := _from_zip(data, admit, choose)) is None:
                return Content(data, Format.WORKBOOK, tuple(notes))
            else:
                data = member
        except DAMAGE as error:
            raise damaged(found) from error
    raise too_large(
        _("The file has archives nested more than {most} deep.", most=_DEEPEST),
        _("Send the table itself."),
    )


def _inflate(stream: IO[bytes], room: int, admit: Callable[[int], None]) -> bytes:
    with stream:
        data = stream.read(min(room + 1, _UNMEASURED))
        size = stream.seek(room + 1)
        admit(size)
        if size == len(data):
            return data
        stream.seek(0)
        return stream.read(size)


def _from_zip(data: bytes, admit: Callable[[int], None], choose: Callable[[list[str]], str]) -> bytes | None:
    """The archive's one table, or None if the archive is itself a workbook."""
    _check_members(data.count(b"PK\x01\x02"))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if WORKBOOK_PARTS.intersection(names):
            admit(sum(member.file_size for member in archive.infolist()))
            return None
        for part in _DOCUMENT_PARTS.keys() & names:
            raise not_a_table(_DOCUMENT_PARTS[part])
        member = archive.getinfo(choose(names))
        # zipfile puts no bound on what the other methods produce in one step.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise not_a_table(_("a zip archive with an unusual compression method"))
        admit(member.file_size)
        with archive.open(member) as stream:
            content = io.BytesIO()
            while block := stream.read(MEGABYTE):
                content.write(block)
            return content.getvalue()


def _from_tar(data: bytes, limits: Limits, choose: Callable[[list[str]], str]) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        members = list(islice(archive, _MAX_MEMBERS + 1))
        _check_members(len(members))
        files = {member.name: member for member in members if member.isfile()}
        member = files[choose(list(files))]
        check_unpacked(member.size, limits)
        return data[member.offset_data : member.offset_data + member.size]


def _check_members(members: int) -> None:
    if members > _MAX_MEMBERS:
        raise too_large(
            _("The archive holds more than {most:,} files.", most=_MAX_MEMBERS),
            _("Send the table itself."),
        )


def table_names(files: list[str]) -> list[str]:
    """Those of an archive's files that may be its table."""
    return [name for name in files if _TABLE_NAME.search(name) and not _NOTES_NAME.search(name)]


def _only_table(names: list[str], notes: list[str], reading: Reading) -> str:
    files = [name for name in names if not (is_clutter(name) or name.endswith("/"))]
    if not files:
        raise empty(_("The archive is empty."))
    if len(files) == 1:
        return files[0]
    tables = table_names(files)
    if not tables:
        raise not_a_table(_("an archive of {files}", files=listing(files)))
    if chosen := reading.choose_sheet(tables):
        tables = [chosen]
    if len(tables) > 1:
        message = _(
            "The archive holds several tables: {tables}. Send only the one that you mean.",
            tables=listing(tables),
        )
        raise Refusal(Fault("several_tables", message))
    notes.append(_("Of the files in the archive, {name} was read.", name=quote(tables[0])))
    return tables[0]


def is_clutter(path: str) -> bool:
    """Whether an archive's member is the operating system's, and not the user's."""
    return bool(_CLUTTER.search(path))
