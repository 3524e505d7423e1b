"""A program that reads a workbook from standard input and writes its table as CSV.

The workbook parser allocates every cell of a sheet's range and aborts its process when it can't, so it runs
here, apart from the server and under a cap on memory. To start quickly, this file imports nothing of Podium.

The first line of output is JSON: the names of the sheets that hold the table, and of all that are in use.
"""

import contextlib
import csv
import datetime
import io
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

TOO_LARGE_STATUS = 3
_ROOM_FOR_PYTHON = 200_000_000
# A sheet with under a fifth of the rows of the longest holds notes or a codebook.
_MINOR = 5


def export(most_bytes: int, most_rows: int, wanted: str) -> int:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = [
        workbook.get_sheet_by_name(sheet.name)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets
    longest = max((sheet.height for sheet in tables), default=0)
    tables = [sheet for sheet in tables if sheet.height * _MINOR > longest]
    tables = [sheet for sheet in sheets if sheet.name.casefold() == wanted.casefold()] or tables
    with io.TextIOWrapper(sys.stdout.buffer, "utf-8", "replace", newline="") as output:
        print(json.dumps([[sheet.name for sheet in each] for each in (tables, sheets)]), file=output)
        return _write(tables[0], output, most_bytes, most_rows) if len(tables) == 1 else 0


def _write(sheet: CalamineSheet, output: io.TextIOWrapper, most_bytes: int, most_rows: int) -> int:
    writer = csv.writer(output, lineterminator="\n")
    written = 0
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for row in islice(rows, most_rows):
        written += writer.writerow([_text(cell) for cell in row])
        if written > most_bytes:
            return TOO_LARGE_STATUS
    return 0


def _text(cell: object) -> str:
    match cell:
        case float():
            # Past 15 digits a spreadsheet has rounded the number, and the exponent shows it.
            return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else repr(cell)
        case bool():
            return str(cell).upper()
        case datetime.datetime():
            return cell.isoformat(" ")
        case CellError():
            return cell.value
    return str(cell).replace("\r\n", "\n").replace("\r", "\n")


def cap_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError, OSError):  # macOS has no such cap
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


if __name__ == "__main__":
    unpacked_bytes, rows, wanted = json.loads(sys.argv[1])
    cap_memory(2 * unpacked_bytes + _ROOM_FOR_PYTHON)
    try:
        sys.exit(export(unpacked_bytes, rows, wanted))
    except MemoryError:
        sys.exit(TOO_LARGE_STATUS)
