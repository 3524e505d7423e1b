"""Everything that a file holds: each member of an archive, each sheet of a workbook, and any text."""

import io
import json
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from scoring.faults import Refusal
from scoring.language import _
from scoring.limits import TOO_LARGE, Limits
from scoring.reading.archives import DAMAGE, STREAMS, WORKBOOK_PARTS
from scoring.reading.cleaning import read_table
from scoring.reading.formats import Format, damaged, format_of
from scoring.reading.options import Reading, ReadOptions
from scoring.reading.sizes import check_unpacked, too_large
from scoring.reading.table import Table

MAX_MEMBERS = 100_000
_MAX_DEPTH = 6
_TAG = re.compile(r"<[A-Za-z/?][^<>]*>")


@dataclass(frozen=True)
class Item:
    """A table or a text. With neither, it is something that Podium can't look into."""

    place: str  # inside the file, and empty for the file itself
    table: Table | None = None
    text: str | None = None


def members_of(data: bytes, limits: Limits) -> Iterator[tuple[str, bytes]]:
    """The files of a zip or tar archive, which may be compressed. Nothing for any other file."""
    walk, found = _Walk(limits), _format(data)
    if found in STREAMS:
        with suppress(*DAMAGE), STREAMS[found](io.BytesIO(data)) as stream:
            if _format(stream.read(512)) is not Format.TAR:
                return
        data, found = walk.inflated(data, found), Format.TAR
    if found in (Format.ZIP, Format.TAR):
        yield from walk.members(data, found)


def items_in(data: bytes, limits: Limits) -> Iterator[Item]:
    """Refuses a file that is past the limits, or an archive that can't be opened."""
    return _Walk(limits).items(data, "", 0)


def may_hold_items(head: bytes) -> bool:
    """Whether a file that starts so is worth reading in full."""
    return _format(head) is not None


def may_be_archive(head: bytes) -> bool:
    return _format(head) in (Format.ZIP, Format.TAR, *STREAMS)


@dataclass
class _Walk:
    limits: Limits
    unpacked: int = field(default=0, init=False)

    def items(self, data: bytes, place: str, depth: int) -> Iterator[Item]:
        found = _format(data)
        if depth > _MAX_DEPTH:
            raise too_large(_("The file has archives nested too deep."), _("Unpack the inner ones."))
        if found is None:
            yield Item(place)
        elif found in STREAMS:
            yield from self.items(self.inflated(data, found), place, depth + 1)
        elif found in (Format.ZIP, Format.TAR):
            for name, content in self.members(data, found):
                yield from self.items(content, f"{place}/{name}".lstrip("/"), depth + 1)
        else:
            tables = list(self._tables(data, place))
            yield from tables
            if found is Format.TEXT and (text := _text(data)) is not None:
                yield Item(place, text=_TAG.sub(" ", text) if text.lstrip().startswith("<") else text)
                if not tables and (records := _records_as_csv(text)):
                    yield from self._tables(records, place)
            elif not tables:
                yield Item(place)

    def _tables(self, data: bytes, place: str) -> Iterator[Item]:
        first = Reading()
        if table := self._table(data, first):
            yield Item(place, table)
        for sheet in first.sheets if len(first.sheets) > 1 else ():
            if table := self._table(data, Reading(ReadOptions(sheet=sheet))):
                yield Item(f"{place}/{sheet}".lstrip("/"), table)

    def _table(self, data: bytes, reading: Reading) -> Table | None:
        try:
            return read_table(data, self.limits, reading)
        except Refusal as refusal:
            code, options = refusal.faults[0].code, reading.options
            if code == TOO_LARGE:
                raise
        # What the reader would ask an instructor about, a student can settle too.
        if code in ("not_a_table", "damaged_file", "several_tables", "empty_file") or options.header_row:
            return None
        encoding = "windows-1252" if "encoding" in code else ""
        return self._table(data, Reading(ReadOptions(header_row=1, sheet=options.sheet, encoding=encoding)))

    def inflated(self, data: bytes, found: Format) -> bytes:
        try:
            with STREAMS[found](io.BytesIO(data)) as stream:
                self._admit(stream.seek(self.limits.unpacked_bytes - self.unpacked + 1))
                stream.seek(0)
                return bytes(stream.read())
        except DAMAGE as error:
            raise damaged(found) from error

    def members(self, data: bytes, found: Format) -> Iterator[tuple[str, bytes]]:
        try:
            yield from self._zipped(data) if found is Format.ZIP else self._tarred(data)
        except DAMAGE as error:
            raise damaged(found) from error

    def _zipped(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = [member for member in archive.infolist() if not member.is_dir()]
            self._admit(sum(member.file_size for member in files))
            for member in files:
                # zipfile puts no bound on what the other methods produce in one step.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise damaged(Format.ZIP)
                with archive.open(member) as stream:
                    yield member.filename, stream.read(member.file_size)

    def _tarred(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            members = list(islice(archive, MAX_MEMBERS + 1))
            _check_count(len(members))
            for member in members:
                if member.isfile():
                    yield member.name, data[member.offset_data : member.offset_data + member.size]

    def _admit(self, size: int) -> None:
        self.unpacked += size
        check_unpacked(self.unpacked, self.limits)


def _check_count(members: int) -> None:
    if members > MAX_MEMBERS:
        raise too_large(_("The archive holds more than {most:,} files.", most=MAX_MEMBERS), _("Send fewer."))


def _format(data: bytes) -> Format | None:
    try:
        found = format_of(data)
    except Refusal:
        return None
    if found is Format.ZIP:
        _check_count(data.count(b"PK\x01\x02"))
        with suppress(*DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as archive:
            if WORKBOOK_PARTS.intersection(archive.namelist()):
                return Format.WORKBOOK
    return found


def _text(data: bytes) -> str | None:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    return None if b"\0" in data[:4096] else data.decode("utf-8-sig", "replace")


def _records_as_csv(text: str) -> bytes:
    """JSON records, lines, columns or a look-up, as a table. Empty for any other text."""
    import pandas as pd

    if text.lstrip()[:1] not in ("[", "{"):
        return b""
    with suppress(ValueError, TypeError, RecursionError):
        try:
            value = json.loads(text)
        except ValueError:
            value = [json.loads(line) for line in text.splitlines() if line.strip()]
        is_flat = isinstance(value, dict) and not any(isinstance(v, dict | list) for v in value.values())
        table = pd.DataFrame(list(value.items()) if is_flat else value).add_prefix("")
        return str(table.to_csv(index=False)).encode()
    return b""
