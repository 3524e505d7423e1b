"""Stacks a table that has a column for each series into the long layout, which students get."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa

from scoring import detection  # as a module, since it imports this package
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.limits import DEFAULT_LIMITS, TOO_LARGE, Limits
from scoring.preparing.choices import resolve
from scoring.preparing.recipe import Recipe
from scoring.preparing.times import periods
from scoring.reading import Table
from scoring.reading.grid import matches
from scoring.reading.wording import examples, listing, quote

SERIES_COLUMN, PERIOD_COLUMN, VALUE_COLUMN = "series", "period", "value"


def stacked(table: Table, recipe: Recipe, limits: Limits = DEFAULT_LIMITS) -> tuple[Table, Recipe]:
    """The long table and its recipe, if this recipe is for a wide one. Lines stay those of the file.

    A series runs from its first value to its last. With no time column, the rows are the periods.
    """
    if _end_apart(table, recipe):
        listed = set(map(table.find, (*recipe.targets, recipe.time_column)))
        others = [name for name in table.names if name not in listed]
        times = [] if recipe.time_column else _time_columns(table, others)
        recipe = replace(recipe.predicting(()), drop=tuple(name for name in others if name not in times))
    if not recipe.is_wide:
        return table, recipe
    times, names = _columns(table, recipe)
    known = [np.flatnonzero(table.cells[name].is_valid().to_numpy()) for name in names]
    spans = [(int(rows[0]), int(rows[-1]) + 1) for rows in known]
    if (count := sum(end - start for start, end in spans)) > limits.rows:
        message = _(
            "The series have {count:,} values in all, and the limit is {most:,}.",
            count=count,
            most=limits.rows,
        )
        raise Refusal(Fault(TOO_LARGE, message))
    rows = np.concatenate([np.arange(*span) for span in spans])
    series, value = (
        name + "_" * (name in map(str.casefold, times)) for name in (SERIES_COLUMN, VALUE_COLUMN)
    )
    values = [table.cells[name][slice(*span)] for name, span in zip(names, spans, strict=True)]
    clock = {name: table.cells[name].take(rows) for name in times}
    cells = {
        series: pa.array(names).take(np.repeat(np.arange(len(names)), [len(each) for each in values])),
        **(clock or {PERIOD_COLUMN: pa.array(rows + 1).cast(pa.string())}),
        value: pa.chunked_array([chunk for each in values for chunk in each.chunks]).combine_chunks(),
    }
    note = ngettext(
        "{count} column is a series: {names}. Students get a row for each period, with the target {value}.",
        "{count:,} columns are series: {names}. Students get a row for each series and period, with the "
        "target {value}.",
        len(names),
        names=listing(names, 4),
        value=quote(value),
    )
    notes = [note] if times else [note, _("The table has no time column, so its rows are the periods.")]
    numeric = frozenset(table.numeric & {*times} | {value} | (set() if times else {PERIOD_COLUMN}))
    long = Table(pa.table(cells), numeric, (*table.notes, *notes), lambda row: table.line(rows[row]))
    time = "" if len(times) > 1 else next(iter(times), PERIOD_COLUMN)
    return long, replace(recipe, target=value, unit_column=series, time_column=time, drop=(), keep=())


def _end_apart(table: Table, recipe: Recipe) -> bool:
    """Whether it lists targets of which one ends before the held-out rows, so that they must be series."""
    names = [name for name in map(table.find, recipe.targets) if name in table.numeric and name]
    if not (recipe.horizon and len(names) == len(recipe.targets) > 1) or recipe.unit_column:
        return False
    others = [name for name in table.names if name not in names]
    times = list(
        filter(None, [table.find(recipe.time_column)] if recipe.time_column else _time_columns(table, others))
    )
    rows = np.arange(table.cells.num_rows)
    with suppress(Refusal):
        places = detection.period_codes(table, times, rows) if times else rows
        ends = [places[table.cells[name].is_valid().to_numpy()].max(initial=0) for name in names]
        return bool(places.max() == rows[-1] and max(ends) - min(ends) >= recipe.horizon)
    return False


def _columns(table: Table, recipe: Recipe) -> tuple[list[str], list[str]]:
    """The columns of the time, and those of the series."""
    remedy = _("With a horizon and no target, each column but the time is a series.")
    if named := [name for name in recipe.columns if name not in (*recipe.drop, recipe.time_column)]:
        message = _("Name the target, or do without {names}.", names=listing(named))
        raise Refusal(Fault("target", f"{remedy} {message}"))
    taken = set(map(table.find, recipe.columns))
    if any_series := next((name for name in table.names if name not in taken), ""):
        recipe = resolve(replace(recipe, target=any_series), table, table)
    filled = [name for name in table.names if table.cells[name].null_count < table.cells.num_rows]
    names = [name for name in filled if any_series and name not in recipe.drop]
    times = [recipe.time_column] if recipe.time_column else _time_columns(table, names)
    names = [name for name in names if name not in times]
    for name in (name for name in names if name not in table.numeric):
        cells = table.cells[name]
        is_odd = cells.is_valid().to_numpy() & ~matches(cells.fill_null(""), r"[-+]?[\d.,]+([eE][-+]?\d+)?")
        message = _(
            "But {name} holds text: {examples}. Name the target, or correct or leave out that column.",
            name=quote(name),
            examples=examples(np.flatnonzero(is_odd if is_odd.any() else ~is_odd), cells, table.line),
        )
        raise Refusal(Fault("target", f"{remedy} {message}"))
    if not names:
        raise Refusal(Fault("target", f"{remedy} {_('This table has no such column.')}"))
    return times, names


def _time_columns(table: Table, names: list[str]) -> list[str]:
    """The first columns if they are named like a time; or dates; or a first column that counts evenly."""

    def is_named(name: str) -> bool:
        return detection.columns.read_column(name, table.cells[name][:2], False).named_like_time

    leading = list(takewhile(is_named, names))
    for count in range(1, len(leading) + 1):
        given = table.cells.select(leading[:count]).drop_null()
        if count == len(leading) or given.group_by(leading[:count]).aggregate([]).num_rows == len(given):
            return leading[:count]
    for name in (name for name in names if name not in table.numeric):
        with suppress(Refusal):
            periods(table, name, np.flatnonzero(table.cells[name].is_valid().to_numpy()))
            return [name]
    for name in names[:1]:
        column = detection.columns.read_column(name, table.cells[name], name in table.numeric)
        if column.values is not None and len(set(np.sign(np.diff(column.codes)))) == 1:
            gaps = np.diff(column.values if column.days is None else column.days)
            is_even = np.isclose(gaps, np.median(gaps), rtol=0 if column.days is None else 0.12)
            if is_even.mean() >= 0.75 and gaps.min() > 0.8 * np.median(gaps):
                return [name]
    return [name for name in names if is_named(name)][:1]
