"""Reading an instructor's files with the options that they stated, each of which is used or refused."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any, TypeVar

from django.conf import settings

from competition.core.file_usage import hold_file
from competition.core.storage import open_stored
from competition.hosting.models import Dataset
from competition.hosting.plan import Plan, Source
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import Limits
from scoring.preparing import Recipe
from scoring.reading import Reading, ReadOptions, Table, peek_table, read_table
from scoring.reading.bare_column import read_labels
from scoring.reading.options import READ_SETTINGS
from scoring.reading.wording import listing, quote

Readings = Mapping[str, Reading]
Options = TypeVar("Options", bound=ReadOptions)


def leading_role(sources: Mapping[str, Source]) -> str:
    """The file that is previewed, and whose lines the options count."""
    return "train" if "train" in sources else next(iter(sources))


def readings_of(sources: Mapping[str, Source], options: ReadOptions) -> dict[str, Reading]:
    """A reading for each file. The others take a stated line only where it is like the leading file's."""
    role, first = leading_role(sources), Reading(options.reading)
    return {role: first} | {other: Reading(first.options, first.frame) for other in sources if other != role}


def read_sources(
    sources: Mapping[str, Source],
    limits: Limits,
    read: Callable[[bytes, Limits, Reading], Table] = read_table,
    readings: Readings | None = None,
) -> dict[str, Table]:
    """Refuses with the faults of all the files at once, each under its file's name."""
    tables, faults = {}, list[Fault]()
    for role, reading in (readings or readings_of(sources, ReadOptions())).items():
        source = sources[role]
        try:
            own = partial(read_labels, read=read) if role == "solution" else read
            tables[role] = own(_up_to(source, limits.upload_bytes + 1), limits, reading)
            reading.descriptions = _descriptions(tables[role])
        except Refusal as refusal:
            for fault in refusal.faults:
                hint = _("Or name it as the “sheet”.") if readings and fault.code == "several_tables" else ""
                faults.append(Fault(fault.code, f"{source['filename']}: {fault.message} {hint}".rstrip()))
    if faults:
        raise Refusal(*faults)
    return tables


def _descriptions(table: Table) -> dict[str, str]:
    """Each column's label, and what its codes stand for."""
    found = {}
    for name in table.labels.keys() | table.value_labels.keys():
        codes = ", ".join(f"{code} = {label}" for code, label in table.value_labels.get(name, {}).items())
        text = ": ".join(filter(None, [table.labels.get(name), codes])).replace("\0", "")
        found[name] = shorten(text, 500, placeholder=" …")
    return found


def read_source(dataset: Dataset, role: str) -> Table:
    """One of a competition's own files, as it was read for preparing."""
    readings = readings_of(dataset.sources, Recipe.from_json(dataset.recipe))
    needed = {each: readings[each] for each in (leading_role(dataset.sources), role)}
    return read_sources(dataset.sources, settings.LIMITS, readings=needed)[role]


def later_reading(dataset: Dataset) -> Reading:
    """For outcomes or a corrected solution, whose targets have the missing-value codes of the first files."""
    recipe = Recipe.from_json(dataset.recipe)
    codes = [
        code if "=" in code else f"{target}={code}"
        for code in recipe.missing_values
        for target in dataset.task.target_columns
    ]
    options = replace(recipe.reading, missing_values=tuple(codes), legacy_reading=False)
    return Reading(options, like=set())


def _up_to(source: Source, size: int) -> bytes:
    hold_file(source["key"])  # a new row may be about to name it, while the one that did is deleted
    with open_stored(source["key"]) as file:
        return file.read(size)


def require_read_as_stated(plan: Plan, readings: Readings) -> None:
    """Refuses an option that was just chosen and had no effect on any file."""
    if faults := [fault for fault in unused_options(readings) if fault.code not in plan.carried_over]:
        raise Refusal(*faults)


def unused_options(readings: Readings) -> Iterator[Fault]:
    used, first = _used(readings), next(iter(readings.values()))
    sheets = list(dict.fromkeys(name for each in readings.values() for name in each.sheets))
    for name, value in first.options.choices_made():
        if (name, value) in used:
            continue
        if name == "sheet" and sheets:
            message = _(
                "There is no sheet {name}. Choose from {sheets}.",
                name=quote(value),
                sheets=listing(sheets, 30),
            )
        elif name == "sheet":
            message = _(
                "There is only one table, and it is not named {name}. Leave the sheet out.", name=quote(value)
            )
        elif name == "encoding":
            message = _("This format says itself how its text is encoded. Leave the encoding out.")
        elif name == "date_order":
            message = _("The order is for columns that are read as dates. Name those, or leave it out.")
        elif name == "missing_values":
            message = _(
                "No cell holds the missing-value code {code}. Correct it, or leave it out.", code=quote(value)
            )
        elif purpose := READ_SETTINGS[name].purpose:
            message = _("There is no column {name} {purpose}.", name=quote(value), purpose=purpose)
        elif not first.first_lines:
            message = _(
                "Only text files and workbooks have lines to choose. Leave out the header row and "
                "rows to skip."
            )
        elif name == "header_row":
            message = _("Line {line} holds nothing, so it can't be the header row.", line=value)
        else:
            message = _(
                "There is no line {line} to skip. It must be in the file, and below a chosen header row.",
                line=value,
            )
        yield Fault(name, message)


def only_used(options: Options, readings: Readings, *names: str) -> Options:
    """Without the options that had no effect: any of them, or only those of these names."""
    used, left = _used(readings), dict[str, Any]()
    for name in names or READ_SETTINGS:
        value = getattr(options, name)
        if isinstance(value, tuple):
            left[name] = tuple(item for item in value if (name, item) in used)
        elif (name, value) not in used:
            left[name] = READ_SETTINGS[name].default
    return replace(options, **left)


def for_other_files(old: Plan, sources: Mapping[str, Source]) -> ReadOptions:
    """An earlier plan's options, as far as they suit other files.

    A line's number means nothing in another file, where skipping it could lose a row of data. So it is kept
    only if that line is like the old file's.
    """
    options = replace(old.recipe.reading, legacy_reading=False)
    if options.header_row is None and not options.skip_rows and not options.encoding:
        return options
    read = read_table if any(row < 0 for row in options.skip_rows) else peek_table
    before, role = Reading(options), leading_role(sources)
    after = {role: Reading(options, before.frame)}
    with suppress(Refusal):
        read_sources(old.sources, settings.LIMITS, read, {leading_role(old.sources): before})
        read_sources(sources, settings.LIMITS, read, after)
    suited = only_used(options, after, "header_row", "skip_rows", "encoding")
    return replace(suited, header_row=0) if options.header_row == 0 else suited


def _used(readings: Readings) -> set[tuple[str, object]]:
    return {choice for reading in readings.values() for choice in reading.used}
