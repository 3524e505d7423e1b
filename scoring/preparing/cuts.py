"""Cuts the rows in two at a time that the instructor typed."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from scoring import detection  # as a module, since it reads columns with this package's help
from scoring.arrays import Bools, Ints
from scoring.detection import calendar
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading import Table
from scoring.reading.wording import listing, quote

_MILLISECOND = 1 / 86_400_000  # in days, whose fractions are not exact


def is_from(table: Table, columns: tuple[str, ...], rows: Ints, start: str) -> Bools:
    """Whether each row's time is `start` or later. A year or month stands for its first day."""
    for cuts in (_cuts_as_spelled, _cuts_by_calendar):
        found = [
            later for later in cuts(table, columns, rows, start.strip()) if later.any() and not later.all()
        ]
        if found and all(np.array_equal(found[0], other) for other in found[1:]):
            return found[0]
    message = _(
        "{start} doesn't cut the rows in two at one clear time. Choose a time within those of {columns}, "
        "spelled like {example}.",
        start=quote(start),
        columns=listing(columns),
        example=quote(" ".join(table.cells[name][rows[len(rows) // 2]].as_py() for name in columns)),
    )
    raise Refusal(Fault("test_from", message))


def _cuts_as_spelled(table: Table, columns: tuple[str, ...], rows: Ints, start: str) -> list[Bools]:
    """Reads `start` as one more row, so that the column settles whether the day or the month comes first."""
    parts = re.split(r"[-/,\s]+", start, maxsplit=len(columns) - 1) if len(columns) > 1 else [start]
    known = table.cells.select(columns[: len(parts)]).take(rows)
    with suppress(Refusal, pa.ArrowInvalid):
        extra = pa.table([[part] for part in parts], schema=known.schema)
        both = Table(pa.concat_tables([known, extra]), table.numeric)
        periods = detection.period_codes(both, both.names, np.arange(len(rows) + 1))
        return [periods[:-1] >= periods[-1]]
    return []


def _cuts_by_calendar(table: Table, columns: tuple[str, ...], rows: Ints, start: str) -> list[Bools]:
    """One cut for each day that `start` can mean."""
    if not start or (days := detection.start_days(table, columns, rows)) is None:
        return []
    firsts = calendar.readings_of_text(pa.array([start]))
    if re.fullmatch(r"[0-9]{4,8}(\.[0-9]+)?", start):
        firsts = [] if (first := calendar.days_of_numbers(np.array([float(start)]))) is None else [first]
    return [days >= first[0] - _MILLISECOND for first in firsts]
