"""Logs that can be pasted into a bug report: they hold no label, score or token."""

import logging
import traceback
from typing import Any

from competition.core.outages import is_outage


class RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        if request := getattr(record, "request", None):
            as_logged = request.path.encode("unicode_escape").decode()
            record.message = record.message.replace(as_logged, _route_of(request))
        if record.name == "py.warnings":  # its place and kind, as its text may quote a cell
            record.message = ": ".join(record.message.split(": ")[:2])
        for error in _chain(record.exc_info[1] if record.exc_info else None):  # Celery's line quotes it
            record.message = record.message.replace(repr(error), type(error).__name__)
        return super().formatMessage(record)

    def formatException(self, exc_info: Any) -> str:
        """Where it happened and the kind of error. Its text may quote a cell or a row, so it is left out."""
        return "\nwhich led to\n".join(reversed([_described(error) for error in _chain(exc_info[1])]))


def _route_of(request: Any) -> str:
    """The pattern and not the path, which may hold a one-time link."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def _chain(error: BaseException | None) -> list[BaseException]:
    errors: list[BaseException] = []
    while error is not None and error not in errors:
        errors.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return errors


def _described(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    harmless = is_outage(error) or isinstance(error, OSError | ImportError | NameError | AttributeError)
    return f"Traceback:\n{frames}{type(error).__name__}{f': {error}' if harmless else ''}"
