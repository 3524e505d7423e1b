"""Values that break a bound, and the bounds that hold for every shape of prediction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.faults import Excerpt, Fault
from scoring.language import _, ngettext
from scoring.matching.excerpts import excerpt
from scoring.reading.grid import Grid

# A standard error of squared errors takes fourth powers, which must stay finite when weighted and summed.
MAX_MAGNITUDE = 1e50


@dataclass(frozen=True)
class Breach:
    """Values that break one bound."""

    code: str
    broken: Bools  # for each value, or for each row if its values are at fault together
    cause: Callable[[int], str]  # for a number of rows
    remedy: str

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.broken.any(axis=1) if self.broken.ndim == 2 else self.broken)

    def fault(self, examples: Callable[[Ints], str]) -> Fault:
        return Fault(self.code, f"{self.cause(len(self.rows))}: {examples(self.rows)}. {self.remedy}")

    def excerpt(self, grid: Grid, columns: list[int], examples: Callable[[Ints], str]) -> Excerpt:
        def culprits(row: int) -> list[int]:
            return list(compress(columns, np.broadcast_to(self.broken[row], len(columns))))

        cause = f"{self.cause(len(self.rows))}."
        return excerpt(grid, self.fault(examples), cause, self.remedy, self.rows, culprits)


def if_any(code: str, broken: Bools, cause: Callable[[int], str], remedy: str) -> Iterator[Breach]:
    if broken.any():
        yield Breach(code, broken, cause, remedy)


def gaps(missing: Bools, remedy: str) -> Iterator[Breach]:
    return if_any(
        "missing_values",
        missing,
        lambda n: ngettext("{count} row has no prediction", "{count:,} rows have no prediction", n),
        remedy,
    )


def overflows(values: Floats) -> Iterator[Breach]:
    infinite = np.isinf(values)
    remedy = _("Look for a division by zero, log(0) or exp() of a large number.")
    yield from if_any(
        "infinite_values",
        infinite,
        lambda n: ngettext(
            "{count} row has an infinite prediction", "{count:,} rows have an infinite prediction", n
        ),
        remedy,
    )
    yield from if_any(
        "huge_values",
        (np.abs(values) > MAX_MAGNITUDE) & ~infinite,
        lambda n: ngettext(
            "{count} row has a prediction so large (beyond ±{most:g}) that the score could overflow",
            "{count:,} rows have a prediction so large (beyond ±{most:g}) that the score could overflow",
            n,
            most=MAX_MAGNITUDE,
        ),
        remedy,
    )
