"""Turns a workbook (xlsx, xls, xlsb or ods) into CSV text."""

import json
import re
import subprocess
import sys

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import Limits
from scoring.reading import sheet_export
from scoring.reading.formats import Format, damaged, empty
from scoring.reading.sizes import too_large
from scoring.reading.wording import listing, quote

_SECONDS = 120
_OUT_OF_ROOM = re.compile(rb"memory allocation|Cell limit exceeded")


def workbook_text(data: bytes, limits: Limits, rows: int | None) -> tuple[bytes, list[str]]:
    """The table's sheet, or its first `rows`, and a note if other sheets were passed over."""
    arguments = [str(limits.unpacked_bytes), str(rows or sys.maxsize)]
    remedy = _("Delete stray cells far from the table, or save the sheet as CSV.")
    try:
        export = subprocess.run(
            [sys.executable, "-P", sheet_export.__file__, *arguments],
            input=data,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise too_large(
            _("The workbook takes more than {seconds} seconds to open.", seconds=_SECONDS), remedy
        ) from error
    if export.returncode == sheet_export.TOO_LARGE_STATUS or _OUT_OF_ROOM.search(export.stderr):
        raise too_large(_("The workbook's range of cells is too large to open within the limit."), remedy)
    if export.returncode:
        raise damaged(Format.WORKBOOK)
    summary, text = export.stdout.split(b"\n", 1)
    tables, others = json.loads(summary)
    if not tables:
        raise empty(_("The workbook is empty."))
    if len(tables) > 1:
        message = _(
            "The workbook has tables on several sheets: {tables}. Keep only the one that you mean.",
            tables=listing(tables),
        )
        raise Refusal(Fault("several_tables", message))
    note = _("Of the workbook's sheets, {name} was read.", name=quote(tables[0]))
    return text, [note] if others else []
