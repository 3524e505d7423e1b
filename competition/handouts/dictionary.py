"""The data dictionary: a description and a unit for each column that students get."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from competition.core.downloads import spreadsheet
from competition.core.refusals import Invalid, validate
from competition.core.storage import open_stored
from competition.handouts.checking import FileCheck
from competition.handouts.models import ColumnNote
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Dataset
from competition.hosting.queries import ready_dataset
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, Limits
from scoring.reading import Reading, ReadOptions, Table, read_table
from scoring.reading.wording import listing, quote
from scoring.task import TEST_FILE

DICTIONARY_LIMITS = Limits(upload_bytes=2 * MEGABYTE, unpacked_bytes=10 * MEGABYTE, rows=10_000, columns=50)
_HEADINGS = {
    "column": ("column", "variable", "name", "field", "column name", "variable name", "varname", "feature"),
    "description": ("description", "label", "definition", "meaning", "variable label"),
    "unit": ("unit", "units"),
}
# For notes that come with a competition's file, whose seed makes the same disguise again.
_ANY_DISGUISE = "any"

Notes = Mapping[str, Mapping[str, str]]  # by column: a description, a unit, or both


@dataclass(frozen=True)
class ColumnEntry:
    name: str
    description: str
    unit: str
    train_only: bool


def dictionary_of(access: Access) -> list[ColumnEntry]:
    access.require_data()
    dataset = ready_dataset(access.competition)
    labels = {column["name"]: column.get("label", "") for column in dataset.columns}
    with io.TextIOWrapper(open_stored(dataset.files[TEST_FILE]["key"]), "utf-8", newline="") as test:
        in_test = dict.fromkeys(next(csv.reader(test)))
    notes = _notes_in_force(access)
    return [
        ColumnEntry(name, note.description, note.unit, name not in in_test)
        for name in labels | in_test
        for note in [notes.get(name) or ColumnNote(description=labels.get(name, ""))]
    ]


def written_notes(access: Access) -> dict[str, dict[str, str]]:
    """The entries that say something, as `describe_columns` takes them."""
    typed = _notes_in_force(access)
    return {
        entry.name: {"description": entry.description, "unit": entry.unit}
        for entry in dictionary_of(access)
        if entry.description or entry.unit or entry.name in typed
    }


def dictionary_csv(entries: list[ColumnEntry]) -> bytes:
    rows = [[each.name, each.description, each.unit, "yes" if each.train_only else "no"] for each in entries]
    return spreadsheet([["column", "description", "unit", "train_only"], *rows])


def describe_columns(access: Access, notes: Notes) -> None:
    """Changes what is given, and leaves the rest. An empty text clears one."""
    access.require_instructor()
    entries = {entry.name: entry for entry in dictionary_of(access)}
    check, changed, faults = FileCheck(access.competition), {}, []
    for typed_name, given in notes.items():
        if not (name := _column_called(typed_name, entries)):
            faults.append(Fault("unknown_column", _unknown(typed_name, entries, check.dataset)))
            continue
        old = {"description": entries[name].description, "unit": entries[name].unit}
        new = old | {part: " ".join(text.split()) for part, text in given.items()}
        if new != old:
            changed[name] = new
            if problem := check.disguise_problem(" ".join(new.values())):
                faults.append(Fault("undoes_disguise", f"{quote(name)}: {problem}"))
    if faults:
        raise Refusal(*faults[:20])
    if changed:
        save_notes(access, changed)
        access.log(_("Changed the data dictionary for {columns}.", columns=listing(list(changed))))


def upload_dictionary(access: Access, content: bytes) -> list[str]:
    """Takes a table of columns and descriptions. Returns the names in it that students have no column of."""
    access.require_instructor()
    entries, notes = {entry.name: entry for entry in dictionary_of(access)}, _read(content)
    unknown = [name for name in notes if not _column_called(name, entries)]
    dataset = access.competition.scoring.dataset
    if len(unknown) == len(notes) or (unknown and dataset.disguise_key):
        raise Invalid(_unknown(unknown[0], entries, dataset), "unknown_column")
    describe_columns(access, {name: note for name, note in notes.items() if name not in unknown})
    return unknown


def import_dictionary(draft: Access, table: bytes | None, notes: Notes) -> None:
    """From a competition's file. It may describe columns that students don't get, as an upload may."""
    notes = {**(_read(table) if table else {}), **notes}
    dataset = draft.competition.scoring.dataset
    if not notes:
        return
    if dataset.is_ready:
        entries = {entry.name: entry for entry in dictionary_of(draft)}
        known = {name: note for name, note in notes.items() if _column_called(name, entries)}
        dropped = {name.casefold() for name in dataset.recipe.get("drop", ())}
        typed = {name: note for name, note in notes.items() if name.casefold() not in dropped}
        describe_columns(draft, known if table and not dataset.disguise_key else typed)
    else:
        save_notes(draft, notes)


def save_notes(access: Access, notes: Notes) -> None:
    """With no look at the data, which may not be ready."""
    competition, dataset = access.competition, access.competition.scoring.dataset
    rows = [
        ColumnNote(competition=competition, column=name, disguise=_disguise_of(name, dataset), **note)
        for name, note in notes.items()
    ]
    for row in rows:
        try:
            validate(row)
        except Refusal as refusal:
            raise Invalid(f"{quote(row.column)}: {refusal}", "dictionary") from None
    with locked(competition):
        replaced = [note.pk for note in competition.column_notes.all() if note.column in notes]
        competition.column_notes.filter(pk__in=replaced).delete()
        ColumnNote.objects.bulk_create(rows)


def _notes_in_force(access: Access) -> dict[str, ColumnNote]:
    """A note on the real column `y` is not one on the disguised `y`, nor is `x1` always the same column."""
    dataset = access.competition.scoring.dataset
    return {
        note.column: note
        for note in access.competition.column_notes.all()
        if note.disguise == _disguise_of(note.column, dataset)
        or (note.disguise == _ANY_DISGUISE and dataset.disguise_key)
    }


def _disguise_of(name: str, dataset: Dataset) -> str:
    if not dataset.recipe["disguise"]:
        return ""
    if not dataset.is_ready:
        return _ANY_DISGUISE
    # The key starts with the real name. The rest, such as a scale, changes with the training rows.
    return re.split(" × |: |, ", dataset.disguise_key.get(name, name))[0]


def _column_called(name: str, entries: Mapping[str, ColumnEntry]) -> str | None:
    if name in entries:
        return name
    return next((each for each in entries if each.casefold() == name.strip().casefold()), None)


def _unknown(name: str, entries: Mapping[str, ColumnEntry], dataset: Dataset) -> str:
    message = _("Students have no column {name}.", name=quote(name))
    if dataset.disguise_key:
        advice = _("The data is disguised: use the names that they see, and say nothing that gives it away.")
    elif close := get_close_matches(name, entries, 1):
        advice = _("Did you mean {name}?", name=quote(close[0]))
    else:
        advice = _("They have {names}.", names=listing(list(entries)))
    return f"{message} {advice}"


def _read(content: bytes) -> dict[str, dict[str, str]]:
    table: Table = read_table(content, DICTIONARY_LIMITS, Reading(ReadOptions(header_row=1)))
    found = {
        part: name
        for part, names in _HEADINGS.items()
        if (name := next(filter(None, map(table.find, names)), None))
    }
    if "column" not in found or len(found) < 2:
        raise Invalid(_("A dictionary's first line names its columns: column, description and unit."), "file")
    notes = {}
    for row in table.cells.select(list(found.values())).to_pylist():
        # Podium's own download has an apostrophe before what a spreadsheet would take for a formula.
        cells = {part: re.sub(r"^'(?=[=+@-])", "", row[name] or "") for part, name in found.items()}
        if column := cells.pop("column"):
            notes[column] = cells
    if not notes:
        raise Invalid(_("The dictionary names no column."), "file")
    return notes
