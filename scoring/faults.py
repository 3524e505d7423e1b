"""How bad input is reported: the same words on the web, in the API and on the command line."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """One cause of a refusal. The message stands alone: cause, extent, examples and remedy."""

    code: str
    message: str


class Refusal(Exception):
    """Input that can't be used, with every fault that was found in it."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return " ".join(fault.message for fault in self.faults)
