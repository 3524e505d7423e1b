"""Refusals of input that is past a limit."""

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE, Limits

MAX_LINE_LENGTH = 1 << 20
_REMEDY = _("Send a smaller file, or ask the administrator to raise the limit.")


def check_upload(size: int, limits: Limits) -> None:
    if size > limits.upload_bytes:
        raise too_large(
            _("The file is larger than the limit of {size:,g} MB.", size=limits.upload_bytes / MEGABYTE)
        )


def check_unpacked(size: int, limits: Limits) -> None:
    if size > limits.unpacked_bytes:
        raise too_large_unpacked(limits)


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if rows > limits.rows:
        raise too_large(_("The table has more rows than the limit of {rows:,}.", rows=limits.rows))
    if columns > limits.columns:
        raise too_large(
            _("The table has more columns than the limit of {columns:,}.", columns=limits.columns)
        )
    # As text, a cell takes at least a character and a separator.
    check_unpacked(2 * rows * columns, limits)


def too_large_unpacked(limits: Limits) -> Refusal:
    return too_large(
        _(
            "Unpacked, the file is larger than the limit of {size:,g} MB.",
            size=limits.unpacked_bytes / MEGABYTE,
        )
    )


def row_too_long() -> Refusal:
    remedy = _("Look for a whole array in one cell or line, or a quotation mark that is never closed.")
    return too_large(_("A row is longer than the limit of 1 MB."), remedy)


def too_large(cause: str, remedy: str = _REMEDY) -> Refusal:
    return Refusal(Fault(TOO_LARGE, f"{cause} {remedy}"))
