"""Choosing how a file is shown, by its ending."""

import io
import zipfile
import zlib
from pathlib import PurePosixPath

from competition.core.storage import open_intact
from competition.web.viewer.blocks import Block, Blocks
from competition.web.viewer.documents import add_markdown, add_notebook
from scoring.faults import Refusal
from scoring.language import _
from scoring.reading.text import to_utf8

MAX_LISTED = 200
MAX_MEMBERS_SHOWN = 30
_MAX_ZIP_READ = 1_000_000

_MARKDOWN = {".md", ".markdown", ".rmd", ".qmd"}
_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
_CODE = {".py", ".r", ".do", ".ado", ".mata", ".jl", ".m", ".sas", ".sql", ".sh", ".stan", ".tex", ".rnw"}
_TEXT = {".txt", ".log", ".smcl", ".rout", ".yml", ".yaml", ".toml"}
_SHOWN = {".ipynb", *_MARKDOWN, *_PICTURES, *_CODE, *_TEXT}


def show_stored(filename: str, key: str, *, hide_names: bool = False) -> list[Block]:
    """The stored file as blocks, or a note that says why it is not shown. It checks no permission."""
    blocks = Blocks()
    if _ending(filename) not in {*_SHOWN, ".zip"}:
        blocks.text("note", _("This kind of file is not shown here. Download it to read it."))
    elif file := open_intact(key):
        with file:
            _add_file(blocks, filename, file.read(blocks.bytes_left + 1), hide_names)
    else:
        blocks.text("note", _("Podium's copy of this file is damaged or missing."))
    return blocks.items or [Block("note", _("The file has nothing to show."))]


def _ending(filename: str) -> str:
    return PurePosixPath(filename).suffix.lower()


def _known_ending(filename: str) -> str:
    """Any other may be a name, as in `ann.smith`."""
    return ending if (ending := _ending(filename)) in {*_SHOWN, ".pdf", ".csv", ".html", ".docx"} else ""


def _add_file(blocks: Blocks, filename: str, content: bytes, hide_names: bool) -> None:
    ending = _ending(filename)
    if len(content) > blocks.bytes_left:
        blocks.bytes_left = 0
        blocks.text("note", _("This is too large to show. Download it to read it."))
    elif ending == ".zip":
        _add_zip(blocks, content, hide_names)
    elif ending in _PICTURES:
        blocks.picture(content)
    elif (text := _decoded(content)) is None:
        blocks.text("note", _("This is not the text that its name suggests, so it is not shown."))
    elif ending == ".ipynb":
        add_notebook(blocks, text)
    elif ending in _MARKDOWN:
        add_markdown(blocks, text)
    else:
        blocks.text("code", text)


def _decoded(content: bytes) -> str | None:
    try:
        text = to_utf8(content)[0].decode("utf-8-sig")
    except Refusal:
        return None
    return None if "\0" in text[:1000] else text


class _Archive(io.BytesIO):
    """Refuses a long directory, which `zipfile` reads in one go and takes seconds to parse."""

    is_open = False

    def read(self, size: int | None = -1, /) -> bytes:
        if not self.is_open and (size or 0) > _MAX_ZIP_READ:
            raise zipfile.BadZipFile
        return super().read(size)


_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OverflowError, OSError)


def _add_zip(blocks: Blocks, content: bytes, hide_names: bool) -> None:
    """Lists it, and shows the members that can be shown. A zip inside it is not opened."""
    try:
        archive = zipfile.ZipFile(source := _Archive(content))
    except _ZIP_ERRORS:
        blocks.text("note", _("This zip is damaged, or has too many files to list."))
        return
    source.is_open = True
    members = [one for one in archive.infolist() if not one.filename.endswith("/")]
    members = [one for one in members if not one.filename.startswith("__MACOSX/")]
    names = {
        one: f"{number}{_known_ending(one.filename)}" if hide_names else one.filename[-200:]
        for number, one in enumerate(members, 1)
    }
    blocks.text("code", "\n".join(f"{one.file_size:>13,}  {names[one]}" for one in members[:MAX_LISTED]))
    if len(members) > MAX_LISTED:
        blocks.text("note", _("It has {count:,} files in all.", count=len(members)))
    readable = [one for one in members if _ending(one.filename) in _SHOWN and "/." not in f"/{one.filename}"]
    for member in readable[:MAX_MEMBERS_SHOWN]:
        if blocks.is_full or not blocks.bytes_left:
            break
        blocks.text("heading", names[member])
        if (unpacked := _unpacked(archive, member, blocks.bytes_left + 1)) is None:
            blocks.text("note", _("This one is damaged, encrypted or packed in an unusual way."))
        else:
            _add_file(blocks, member.filename, unpacked, hide_names)
        blocks.bytes_left = max(0, blocks.bytes_left - member.file_size)
    if len(readable) > MAX_MEMBERS_SHOWN or not blocks.bytes_left:
        blocks.text("note", _("The rest is too long to show. Download the file to read it."))


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, most: int) -> bytes | None:
    # The other methods' readers take no bound on what they unpack.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return None
    try:
        with archive.open(member) as file:
            return file.read(min(most, member.file_size + 1))
    except _ZIP_ERRORS:
        return None
