"""Runs a parser that may crash or run away as a program of its own, under a time limit."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from scoring.language import _
from scoring.reading.formats import Format, damaged
from scoring.reading.sheet_export import TOO_LARGE_STATUS
from scoring.reading.sizes import too_large

_SECONDS = 120
_OUT_OF_ROOM = re.compile(rb"memory allocation|allocate memory|Cell limit exceeded")
_ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(
        filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")])
    ),
    # Threads and Arrow's own allocator reserve memory that they never use, which would count against the cap.
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def run_parser(
    program: str, data: bytes, found: Format, *arguments: object
) -> tuple[list[str], list[str], bytes]:
    """The tables that could be meant, all the sheets, and what the program wrote after naming those."""
    is_workbook = found is Format.WORKBOOK
    remedy = (
        _("Delete stray cells far from the table, or save the sheet as CSV.")
        if is_workbook
        else _("Save the table alone, or as CSV.")
    )
    try:
        export = subprocess.run(
            [sys.executable, "-P", program, json.dumps(arguments)],
            input=data,
            capture_output=True,
            timeout=_SECONDS,
            env=os.environ | _ENVIRONMENT,
        )
    except subprocess.TimeoutExpired as error:
        raise too_large(
            _("The file takes more than {seconds} seconds to open.", seconds=_SECONDS), remedy
        ) from error
    if export.returncode == TOO_LARGE_STATUS or _OUT_OF_ROOM.search(export.stderr):
        cause = (
            _("The workbook's range of cells is too large to open within the limit.")
            if is_workbook
            else _("What the file holds is too large, or nested too deeply, to open within the limit.")
        )
        raise too_large(cause, remedy)
    if export.returncode:
        raise damaged(found)
    summary, output = export.stdout.split(b"\n", 1)
    tables, sheets = json.loads(summary)
    return tables, sheets, output
