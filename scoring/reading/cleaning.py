"""Turns a file into a clean table."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from scoring.faults import Fault, Refusal
from scoring.limits import DEFAULT_LIMITS, TOO_LARGE, Limits
from scoring.reading.table import Table


def read_table(data: bytes, limits: Limits = DEFAULT_LIMITS) -> Table:
    if len(data) > limits.upload_bytes:
        raise Refusal(Fault(TOO_LARGE, "The file is too large."))
    try:
        names = csv.open_csv(pa.BufferReader(data)).schema.names
        options = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        )
        cells = csv.read_csv(pa.BufferReader(data), convert_options=options)
    except pa.ArrowInvalid as error:
        raise Refusal(Fault("unreadable", f"The file can't be read as a table: {error}")) from error
    cells = cells.select([name for name in names if name])
    return Table(cells, frozenset(name for name in cells.column_names if _is_numeric(cells[name])))


def peek_table(data: bytes, limits: Limits = DEFAULT_LIMITS, rows: int = 1000) -> Table:
    table = read_table(data, limits)
    return Table(table.cells.slice(0, rows), table.numeric)


def _is_numeric(cells: pa.ChunkedArray) -> bool:
    try:
        pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return False
    return True
