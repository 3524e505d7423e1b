"""Says what is wrong with a submission's ids, and what probably caused it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Excerpt, Fault
from scoring.language import _, ngettext
from scoring.matching.bounds import excerpt
from scoring.matching.ids import ABSENT, IdMatch, SubmissionSpec, as_cells, match_ids, number_key
from scoring.reading.grid import PROBE, Cells, Grid, matches
from scoring.reading.wording import EXAMPLES, listing, on_lines, quote
from scoring.reading.zones import first_offsets

# Under another name, the id column is looked for among this many columns.
SEARCHED_COLUMNS = 20
_COPY_IDS = _("Copy the ids from the test file, and leave out any other rows.")
# Stata's default type, the 4-byte float, holds whole numbers exactly only up to here.
_MAX_FLOAT_ID = 2**24


def id_faults(
    grid: Grid, column: int, match: IdMatch, form: SubmissionSpec, *, may_repeat: bool = False
) -> Iterator[Fault | Excerpt]:
    if len(unknown := np.flatnonzero(match.positions == ABSENT)):
        yield _unknown(grid, column, unknown, form)
    if not may_repeat and len(repeated := np.flatnonzero(match.counts > 1)):
        yield _repeated(grid, column, repeated, match, form)
    if len(missing := np.flatnonzero(match.counts == 0)):
        yield _missing(grid, missing, form)


def _unknown(grid: Grid, column: int, rows: Ints, form: SubmissionSpec) -> Excerpt:
    if form.key:
        cause = ngettext(
            "{count} row is not in the test file, by its {key}",
            "{count:,} rows are not in the test file, by their {key}",
            len(rows),
            key=listing(form.key),
        )
        remedy = _("Copy {key} from the test file, and leave out any other rows.", key=listing(form.key))
    else:
        cause = ngettext(
            "{count} row has an id that is not in the test file",
            "{count:,} rows have ids that are not in the test file",
            len(rows),
        )
        remedy = likely_cause(grid.columns[column], rows, form) or _misplaced(grid, column, form) or _COPY_IDS
    fault = Fault("unknown_ids", f"{cause}: {grid.examples(column, rows)}. {remedy}")
    return excerpt(grid, fault, f"{cause}.", remedy, rows, lambda row: [column])


def _repeated(grid: Grid, column: int, repeated: Ints, match: IdMatch, form: SubmissionSpec) -> Excerpt:
    places = [
        _(
            "{id} on {lines}",
            id=quote(form.ids[int(place)]),
            lines=on_lines(grid.lines[match.positions == place]),
        )
        for place in repeated[:EXAMPLES]
    ]
    rows = np.flatnonzero(np.isin(match.positions, repeated))
    rows = rows[np.argsort(match.positions[rows], kind="stable")]
    if form.key:
        cause = ngettext("{count} test row is repeated", "{count:,} test rows are repeated", len(repeated))
        remedy = _("Give each test row one line; a merge or an appended file can add more.")
    else:
        cause = ngettext("{count} id is repeated", "{count:,} ids are repeated", len(repeated))
        remedy = _lost_digits(grid.columns[column], rows) or _(
            "Give each id one row; a merge or an appended file can add more."
        )
    fault = Fault("repeated_ids", f"{cause}: {'; '.join(places)}. {remedy}")
    return excerpt(grid, fault, f"{cause}.", remedy, rows, lambda row: [column])


def _missing(grid: Grid, missing: Ints, form: SubmissionSpec) -> Fault:
    examples = listing(form.ids.take(missing[:EXAMPLES]).to_pylist(), total=len(missing))
    if form.key:
        cause = ngettext(
            "{count} test row is missing, out of {total:,}: {keys}.",
            "{count:,} test rows are missing, out of {total:,}: {keys}.",
            len(missing),
            total=len(form.ids),
            keys=examples,
        )
    else:
        cause = ngettext(
            "{count} test id is missing, out of {total:,}: {ids}.",
            "{count:,} test ids are missing, out of {total:,}: {ids}.",
            len(missing),
            total=len(form.ids),
            ids=examples,
        )
    remedy = (
        _(
            "Every row of the test file needs a prediction, also one with missing values, which many models "
            "drop."
        )
        if len(grid) < len(form.ids)
        else _("Every row of the test file needs a prediction.")
    )
    return Fault("missing_ids", f"{cause} {remedy}")


def holds_ids(cells: Cells, form: SubmissionSpec) -> bool:
    probe = cells[:PROBE]
    return match_ids(probe, form.known).found * 2 >= max(min(len(probe), len(form.ids)), 1)


def _misplaced(grid: Grid, column: int, form: SubmissionSpec) -> str | None:
    if holds_ids(grid.columns[column], form):
        return None
    for name, cells in zip(grid.header[:SEARCHED_COLUMNS], grid.columns, strict=False):
        if name and holds_ids(cells, form):
            return _(
                "The test ids are under {name}, so the columns seem to be swapped: put each under its own "
                "heading.",
                name=quote(name),
            )
    return None


def likely_cause(cells: Cells, unknown: Ints, form: SubmissionSpec) -> str | None:
    probe = cells.take(unknown[:PROBE])
    in_training = (
        form.train_ids is not None
        and pc.all(pc.is_in(number_key(probe), number_key(as_cells(form.train_ids)))).as_py()
    )
    if in_training and len(cells) != len(form.ids):
        return _("These are ids of the training file: predict for the test file.")
    if len(cells) > 1 and counts_rows(cells):
        return _(
            "These are row numbers, {cells} to {cells_2}, not ids: take the column {id_column} from the "
            "test file.",
            cells=cells[0],
            cells_2=cells[-1],
            id_column=quote(form.task.id_column),
        )
    if in_training:
        return _("These are ids of the training file: take the ids from the test file.")
    if any(len(first_offsets(side)) for side in (probe, as_cells(form.ids[:PROBE]))):
        return _(
            "These times may be in another time zone than the test file's, such as {example}, or have lost "
            "their offset from UTC. Read that column as text, and write it back unchanged.",
            example=quote(form.ids[0]),
        )
    return _lost_digits(cells, unknown)


def counts_rows(cells: Cells) -> bool:
    """Whether the cells run 0, 1, 2, … or 1, 2, 3, …"""
    if not len(cells) or (first := cells[0].as_py()) not in ("0", "1"):
        return False
    parts = (cells[:PROBE], cells)
    return all(part.equals(as_cells(pa.array(np.arange(len(part)) + int(first)))) for part in parts)


def _lost_digits(cells: Cells, rows: Ints) -> str | None:
    probe = cells.take(rows[:PROBE])
    if matches(probe, r"[0-9]{16,}(\.0*)?|[0-9][.,][0-9]+[eE]\+?(0?[7-9]|[1-9][0-9])").any() or _are_floats(
        probe
    ):
        return _(
            "The ids seem to have lost digits by being stored as numbers. Read that column as text: "
            'colClasses = "character" in R, dtype=str in pandas, stringcols() in Stata, or Text in Excel.'
        )
    return None


def _are_floats(cells: Cells) -> bool:
    if len(cells) < EXAMPLES or not matches(cells, "[0-9]{8,15}").all():
        return False
    values = cells.cast(pa.float64()).to_numpy()
    return bool((values > _MAX_FLOAT_ID).all() and (values.astype(np.float32) == values).all())
