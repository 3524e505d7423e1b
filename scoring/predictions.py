"""Reads a submission, checks every row alike, and lines the predictions up with the test ids."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.faults import Excerpt, Fault, Refusal, refusing
from scoring.language import _
from scoring.limits import DEFAULT_LIMITS, Limits
from scoring.matching.bounds import excerpt
from scoring.matching.id_column import columns_named, find_ids
from scoring.matching.id_faults import id_faults
from scoring.matching.ids import IdMatch, SubmissionSpec, match_ids
from scoring.matching.long_form import LongForm
from scoring.matching.row_keys import KeysLoader, RowKeys
from scoring.matching.wide_form import long_layout
from scoring.reading.formats import empty
from scoring.reading.grid import Grid
from scoring.reading.margins import repeated_header, repeated_header_rows
from scoring.reading.pipeline import read_grid
from scoring.reading.spelling import is_number
from scoring.reading.wording import EXAMPLES
from scoring.shapes import Shape

_MAX_FAULTS = 12


@dataclass(frozen=True, eq=False)
class Predictions:
    values: Floats  # in the order of the form's ids; see `Shape`
    notes: tuple[str, ...] = ()


def read_predictions(
    data: bytes,
    form: SubmissionSpec,
    shape: Shape,
    limits: Limits = DEFAULT_LIMITS,
    load_keys: KeysLoader | None = None,
) -> Predictions:
    """Raises Refusal with every fault that the file has."""
    grid = read_grid(data, limits, names=("id", form.task.id_column.casefold()), keep_faults=True)
    with refusing(grid.faults):
        return _from_grid(grid, form, shape, load_keys)


def _from_grid(grid: Grid, form: SubmissionSpec, shape: Shape, load_keys: KeysLoader | None) -> Predictions:
    if not len(grid) and not any(map(is_number, grid.header)):
        raise empty(_("The file is empty apart from its first line."))
    if load_keys and not columns_named(grid, form.task.id_column) and (keys := load_keys(grid.header)):
        try:
            if read := _read_by_key(long_layout(grid, keys, shape.columns), keys, form, shape):
                return read
        except Refusal:
            with suppress(Refusal):  # the ids may be there under another name
                return _read_by_ids(grid, form, shape)
            raise
    return _read_by_ids(grid, form, shape)


def _read_by_ids(grid: Grid, form: SubmissionSpec, shape: Shape) -> Predictions:
    if long := shape.long_form(grid):
        grid = long.grid
    try:
        grid, id_column, match = find_ids(grid, form)
    except Refusal as refusal:
        raise Refusal(*_beside_first_lines(grid, refusal)) from None
    return _read(grid, id_column, match, form, shape, long)


def _read_by_key(grid: Grid, keys: RowKeys, form: SubmissionSpec, shape: Shape) -> Predictions | None:
    long = shape.long_form(grid)
    if not (rows := keys.match(long.grid if long else grid)):
        return None
    # Only a fault needs the keys spelled out, which takes as long as matching them.
    if long or rows.match.is_whole:
        with suppress(Refusal):
            return _read(rows.grid(rows.given[0]), 0, rows.match, form, shape, long)
    by_key = SubmissionSpec(form.task, rows.key.labels, key=tuple(rows.key.names))
    return _read(rows.grid(rows.labels()), 0, rows.match, by_key, shape, long)


def _read(
    grid: Grid, id_column: int, match: IdMatch, form: SubmissionSpec, shape: Shape, long: LongForm | None
) -> Predictions:
    if long:
        read = long.read(grid, id_column, match, form, shape.breaches)
        return _with_notes(read.values, shape, [*grid.notes, *read.notes])
    faults: list[Fault | Excerpt] = []
    if not match.is_whole:
        if len(rows := repeated_header_rows(grid)):
            fault, everywhere = repeated_header(grid, rows), range(len(grid.columns))
            faults.append(excerpt(grid, fault, "", fault.message, rows, lambda row: everywhere))
            grid = grid.keeping(~np.isin(np.arange(len(grid)), rows))
            match = match_ids(grid.columns[id_column], form.known)
        faults += id_faults(grid, id_column, match, form)
    try:
        read = shape.read(grid, id_column)
    except Refusal as refusal:
        raise Refusal(*faults, *_beside_first_lines(grid, refusal)) from None
    if faults := [*faults, *read.excerpts]:
        raise Refusal(*faults[:_MAX_FAULTS])

    values = np.empty(read.values.shape)
    # With each row as one item, which NumPy moves several times faster than a row of items.
    row = np.dtype((np.void, values[0].nbytes))
    values.view(row).ravel()[match.positions] = (
        np.ascontiguousarray(read.values, np.float64).view(row).ravel()
    )
    return _with_notes(values, shape, [*grid.notes, match.note, *read.notes])


def _with_notes(values: Floats, shape: Shape, notes: list[str | None]) -> Predictions:
    return Predictions(values, tuple(dict.fromkeys(filter(None, [*notes, *_remarks(values, shape)]))))


def _beside_first_lines(grid: Grid, refusal: Refusal) -> list[Excerpt]:
    """For a fault in the columns, which no single line has."""
    rows = np.arange(min(len(grid), EXAMPLES))
    return [excerpt(grid, fault, "", fault.message, rows, lambda row: []) for fault in refusal.faults]


def _remarks(values: Floats, shape: Shape) -> Iterator[str]:
    """Notes on valid predictions that are probably not what the student meant. None rests on a test label."""
    if len(values) < 2:
        return
    if shape.task.targets:
        for own, columns in zip(shape.each, shape.split(values), strict=True):
            yield from map(own.task.about, filter(None, _remarks(columns, own)))
        return
    if np.array_equal(values[1:], values[:-1]):
        yield _(
            "Every row has the same prediction (a constant), so the file can't tell one row from another."
        )
    else:
        yield shape.remark(values)
    task = shape.task
    if not task.is_numeric or not task.train_range:
        return
    low, high, causes = values.min(), values.max(), []
    if _look_like_logs(values, task.train_range):
        causes.append(_("They look like logs of the target; if so, transform them back with exp()."))
    if _look_like_thousands(values, task.train_range):
        causes.append(
            _(
                "If {low:.3f} is meant as {meant:.0f}, write it without a thousands separator.",
                low=low,
                meant=low * 1000,
            )
        )
    if causes:
        span = _(
            "The predictions run from {low:.3g} to {high:.3g}, far below the target's range.",
            low=low,
            high=high,
        )
        yield " ".join([span, *causes])


def _look_like_thousands(values: Floats, train_range: tuple[float, float]) -> bool:
    least, most = train_range
    if values.max() >= 1000 or most < 1000:
        return False
    middle, scaled = np.median(values), values * 1000
    is_small = 1 <= middle < most / 100 and least <= middle * 1000 <= most
    return bool(
        is_small and np.allclose(scaled, np.rint(scaled), rtol=1e-12) and (np.rint(scaled) % 10).any()
    )


def _look_like_logs(values: Floats, train_range: tuple[float, float]) -> bool:
    least, most = train_range
    if least < 0 or most < 20 or not 0 < values.max() <= np.log(most) + 1:
        return False
    # Counts that start at 0 have means as small as logs, unless their range is very wide.
    middle = np.median(values)
    return bool(middle > np.log1p(least) - 1 and (middle < least or (most > 1000 and middle > 1)))
