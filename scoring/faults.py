"""How bad input is reported: the same words on the web, in the API and on the command line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from scoring.language import _

EXCERPT_LINES = 6


@dataclass(frozen=True)
class Fault:
    """One cause of a refusal. The message stands alone: cause, extent, examples and remedy."""

    code: str
    message: str


class Cell(NamedTuple):
    text: str
    is_culprit: bool = False


class Line(NamedTuple):
    number: int
    cells: list[Cell]


@dataclass(frozen=True)
class Excerpt:
    """A fault with a few lines of the sender's own file, for a page to show in place of its message."""

    fault: Fault
    cause: str
    remedy: str
    header: list[str]
    lines: list[Line]
    lines_left_out: int = 0


class Refusal(Exception):
    """Input that can't be used, with every fault that was found in it."""

    def __init__(self, *faults: Fault | Excerpt) -> None:
        super().__init__(*faults)
        self.faults = tuple(fault.fault if isinstance(fault, Excerpt) else fault for fault in faults)
        self.excerpts = [fault for fault in faults if isinstance(fault, Excerpt)]

    def __str__(self) -> str:
        return " ".join(fault.message for fault in self.faults)


@contextmanager
def refusing(faults: Sequence[Fault | Excerpt]) -> Iterator[None]:
    """Raises these faults, if any, once the block has had its chance to add others."""
    try:
        yield
    except Refusal as refusal:
        if not faults:
            raise
        raise Refusal(*faults, *refusal.args) from None
    if faults:
        raise Refusal(*faults)


def placed(file: str, text: str) -> str:
    """The text, saying once which file it is about. `file` is such as “the solution”."""
    return text if file.casefold() in text.casefold() else _("In {file}: {text}", file=file, text=text)


@contextmanager
def in_file(file: str) -> Iterator[None]:
    """Says in which file a refusal's faults lie."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(*(Fault(f.code, placed(file, f.message)) for f in refusal.faults)) from None
