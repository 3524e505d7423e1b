"""All the files that students get: the three of the data, the extra files, and the dictionary."""

from dataclasses import dataclass
from datetime import datetime

from competition.core.downloads import Download, StoredFile
from competition.core.refusals import NotFound
from competition.handouts.dictionary import dictionary_csv, dictionary_of
from competition.handouts.models import ExtraFile
from competition.handouts.names import RESERVED_NAMES, free_name
from competition.hosting.access import Access
from competition.hosting.queries import data_file, data_files
from scoring.language import _

DICTIONARY_FILE = "dictionary.csv"


@dataclass(frozen=True)
class HandedOutFile:
    name: str
    rows: int  # 0 for an extra file that is not one table
    size: int
    description: str = ""
    changed_at: datetime | None = None  # if after publishing


def handed_out_files(access: Access) -> list[HandedOutFile]:
    files = [HandedOutFile(file.name, file.rows, file.size) for file in data_files(access)]
    published_at = access.competition.published_at
    for file in (extras := _extra_files(access)):
        changed_at = file.changed_at if published_at and file.changed_at > published_at else None
        files.append(HandedOutFile(file.name, file.rows, file.size, file.description, changed_at))
    for name, (content, rows) in _dictionary_file(access, extras).items():
        files.append(HandedOutFile(name, rows, len(content), _("What each column holds")))
    return files


def handed_out_file(access: Access, name: str) -> Download:
    """Staff also get the solution, and the files that are held back."""
    if name in RESERVED_NAMES:
        return data_file(access, name)
    access.require_data()
    extras = _extra_files(access)
    for file in access.competition.extra_files.all() if access.is_staff else extras:
        if file.name == name:
            return Download.of_stored(name, file.key)
    if found := _dictionary_file(access, extras).get(name):
        return Download.of_bytes(name, found[0])
    names = ", ".join(file.name for file in handed_out_files(access))
    raise NotFound(_("There is no such file. This competition has {files}.", files=names))


def handed_out_members(access: Access) -> list[tuple[str, bytes | StoredFile]]:
    """For an archive. The solution is never among them."""
    stored, extras = access.competition.scoring.dataset.files, _extra_files(access)
    return [
        *((file.name, StoredFile(stored[file.name]["key"])) for file in data_files(access)),
        *((file.name, StoredFile(file.key)) for file in extras),
        *((name, content) for name, (content, _rows) in _dictionary_file(access, extras).items()),
    ]


def _extra_files(access: Access) -> list[ExtraFile]:
    return [file for file in access.competition.extra_files.all() if file.is_handed_out]


def _dictionary_file(access: Access, extras: list[ExtraFile]) -> dict[str, tuple[bytes, int]]:
    """Its content and rows, by name. There is none while nothing is described."""
    columns = access.competition.scoring.dataset.columns
    if not (any(column.get("label") for column in columns) or access.competition.column_notes.exists()):
        return {}
    entries = dictionary_of(access)
    if not any(entry.description or entry.unit for entry in entries):
        return {}
    name = free_name(DICTIONARY_FILE, {file.name.casefold() for file in extras})
    return {name: (dictionary_csv(entries), len(entries))}
