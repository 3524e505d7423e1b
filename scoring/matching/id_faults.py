"""Says what is wrong with a submission's ids, and what probably caused it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault
from scoring.matching.form import Form
from scoring.matching.ids import Match, number_key
from scoring.matching.index import ABSENT, as_cells
from scoring.reading.grid import Cells, Grid, matches
from scoring.reading.numbers import PROBE
from scoring.reading.wording import EXAMPLES, count, listing, on_lines, quote

_COPY_IDS = "Copy the ids from the test file, and leave out any other rows."
# Stata's default type, the 4-byte float, holds whole numbers exactly only up to here.
_LARGEST_FLOAT_ID = 2**24


def id_faults(grid: Grid, column: int, match: Match, form: Form) -> Iterator[Fault]:
    cells = grid.columns[column]
    if len(unknown := np.flatnonzero(match.positions == ABSENT)):
        message = (
            f"{count(len(unknown), 'row has an id that is', 'rows have ids that are')} not in the test file: "
            f"{grid.examples(column, unknown)}. {likely_cause(cells, unknown, form) or _COPY_IDS}"
        )
        yield Fault("unknown_ids", message)
    if len(repeated := np.flatnonzero(match.counts > 1)):
        places = [
            f"{quote(form.ids[int(place)])} on {on_lines(grid.lines[match.positions == place])}"
            for place in repeated[:EXAMPLES]
        ]
        rows = np.flatnonzero(np.isin(match.positions, repeated[:PROBE]))
        remedy = (
            _lost_digits(cells, rows) or "Give each id one row; a merge or an appended file can add more."
        )
        message = f"{count(len(repeated), 'id is', 'ids are')} repeated: {'; '.join(places)}. {remedy}"
        yield Fault("repeated_ids", message)
    if len(missing := np.flatnonzero(match.counts == 0)):
        shown = listing(form.ids.take(missing[:EXAMPLES]).to_pylist(), total=len(missing))
        message = (
            f"{count(len(missing), 'test id is', 'test ids are')} missing, out of {len(form.ids):,}: "
            f"{shown}. Every row of the test file needs a prediction"
        )
        dropped = (
            ", also one with missing values, which many models drop." if len(grid) < len(form.ids) else "."
        )
        yield Fault("missing_ids", message + dropped)


def likely_cause(cells: Cells, unknown: Ints, form: Form) -> str | None:
    probe = cells.take(unknown[:PROBE])
    in_training = (
        form.train_ids is not None
        and pc.all(pc.is_in(number_key(probe), number_key(as_cells(form.train_ids)))).as_py()
    )
    if in_training and len(cells) != len(form.ids):
        return "These are ids of the training file: predict for the test file."
    if len(cells) > 1 and counts_rows(cells):
        return (
            f"These are row numbers, {cells[0]} to {cells[-1]}, not ids: take the column "
            f"{quote(form.task.id_column)} from the test file."
        )
    if in_training:
        return "These are ids of the training file: take the ids from the test file."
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
        return (
            "The ids seem to have lost digits by being stored as numbers. Read that column as text: "
            'colClasses = "character" in R, dtype=str in pandas, stringcols() in Stata, or Text in Excel.'
        )
    return None


def _are_floats(cells: Cells) -> bool:
    if len(cells) < EXAMPLES or not matches(cells, "[0-9]{8,15}").all():
        return False
    values = cells.cast(pa.float64()).to_numpy()
    return bool((values > _LARGEST_FLOAT_ID).all() and (values.astype(np.float32) == values).all())
