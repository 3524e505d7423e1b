"""A program that reads an R, SPSS or SAS file from standard input and writes its table as an Arrow stream.

One parser is written in C, and the other builds whatever a file describes, so both run here, apart from the
server and under a cap on memory. The first line of output is as in `sheet_export`.
"""

import contextlib
import io
import json
import mmap
import sys
import warnings
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyreadstat

from scoring.reading.columns import TypedColumn, as_batch
from scoring.reading.formats import Format
from scoring.reading.sheet_export import TOO_LARGE_STATUS, cap_memory

_ROOM_FOR_PYTHON = 500_000_000
# A workspace is a linked list, which the parser follows by recursion.
_RECURSION_LIMIT = 5000


def r_table(data: bytes, wanted: str, encoding: str) -> tuple[list[str], list[str], list[TypedColumn]]:
    from scoring.reading.r_objects import RFile  # slow to import

    file = RFile(data, encoding)
    tables = file.tables()
    named = [name for name in tables if name.casefold() == wanted.casefold()]
    meant = [wanted] if wanted in tables else named or list(tables)
    return meant, list(tables), file.columns(meant[0], tables[meant[0]]) if len(meant) == 1 else []


def readstat_table(data: bytes, found: Format, rows: int, encoding: str) -> list[TypedColumn]:
    read = {
        Format.SPSS: pyreadstat.read_sav,
        Format.SPSS_PORTABLE: pyreadstat.read_por,
        Format.SAS: pyreadstat.read_sas7bdat,
        Format.SAS_TRANSPORT: pyreadstat.read_xport,
    }[found]
    options = {"encoding": encoding} if encoding and found is not Format.SPSS_PORTABLE else {}
    try:
        frame, about = read(io.BytesIO(data), row_limit=rows, **options)
    except UnicodeDecodeError:
        if found is not Format.SAS_TRANSPORT or encoding:
            raise
        # This format doesn't say what its encoding is.
        frame, about = read(io.BytesIO(data), row_limit=rows, encoding="windows-1252")
    return [
        TypedColumn(
            name,
            pa.array(frame[name]),
            about.column_names_to_labels.get(name) or "",
            about.variable_value_labels.get(name),
        )
        for name in frame
    ]


def export(most_bytes: int, rows: int, found: Format, wanted: str, encoding: str) -> int:
    data = sys.stdin.buffer.read()
    if found is Format.R:
        meant, names, columns = r_table(data, wanted, encoding)
    else:
        meant, names, columns = [""], [], readstat_table(data, found, rows, encoding)
    sys.stdout.buffer.write(json.dumps([meant, names]).encode() + b"\n")
    batch = as_batch(columns).slice(0, rows)
    if batch.nbytes > most_bytes:
        return TOO_LARGE_STATUS
    with pa.ipc.new_stream(sys.stdout.buffer, batch.schema) as stream:
        stream.write_batch(batch)
    return 0


def _address_space() -> int:
    """What the libraries have reserved already, which differs widely between machines."""
    with contextlib.suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    return 4 * _ROOM_FOR_PYTHON


if __name__ == "__main__":
    unpacked_bytes, most_rows, name, sheet, stated_encoding = json.loads(sys.argv[1])
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(_RECURSION_LIMIT)
    pd.options.future.infer_string = False  # so that each column is one array
    cap_memory(_address_space() + 2 * unpacked_bytes + _ROOM_FOR_PYTHON)
    try:
        sys.exit(export(unpacked_bytes, most_rows, Format(name), sheet, stated_encoding))
    except (MemoryError, RecursionError):
        sys.exit(TOO_LARGE_STATUS)
