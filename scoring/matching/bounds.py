"""The values that a metric can take. The bounds are fixed, so a refusal says nothing about any label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.faults import Excerpt, Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.excerpts import excerpt
from scoring.reading.grid import Grid
from scoring.reading.wording import EXAMPLES
from scoring.task import Kind, Needs, Task

# A standard error of squared errors takes fourth powers, which must stay finite when weighted and summed.
LARGEST = 1e50
SMALLEST_POSITIVE = 1e-50
# Class probabilities rounded to two decimals may each be off by this much.
_ROUNDING = 0.005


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


def has_class_columns(task: Task, needs: Needs) -> bool:
    return task.kind is Kind.MULTICLASS and needs is Needs.PROBABILITY


def check_values(values: Floats, task: Task, needs: Needs) -> None:
    """Refuses aligned predictions that a metric with these needs can't take."""
    width = (len(task.classes),) if has_class_columns(task, needs) else ()
    if values.ndim == 0 or values.shape[1:] != width:
        message = (
            _("This metric needs a probability for each class in each row.")
            if width
            else _("This metric needs one value in each row.")
        )
        raise Refusal(Fault("wrong_shape", message))

    def examples(rows: Ints) -> str:
        return ", ".join(np.array2string(values[row], threshold=6) for row in rows[:EXAMPLES])

    if found := [*gaps(np.isnan(values), _("Every row needs one.")), *breaches(values, task, needs)]:
        raise Refusal(*(breach.fault(examples) for breach in found))


def breaches(values: Floats, task: Task, needs: Needs) -> Iterator[Breach]:
    """Every broken bound. NaN breaks none: the caller knows better why a value is missing."""
    if (values > LARGEST).any() or (values < -LARGEST).any():
        yield from _overflows(values)
        values = np.where(np.abs(values) > LARGEST, np.nan, values)
    match needs:
        case Needs.NON_NEGATIVE:
            yield from if_any(
                "out_of_range",
                values < 0,
                lambda n: ngettext(
                    "{count} row has a negative prediction", "{count:,} rows have a negative prediction", n
                ),
                _("This metric needs 0 or more: raise them to 0, with pmax(p, 0) or np.maximum(p, 0)."),
            )
        case Needs.POSITIVE:
            yield from if_any(
                "out_of_range",
                values < SMALLEST_POSITIVE,
                lambda n: ngettext(
                    "{count} row has a prediction of 0 or less",
                    "{count:,} rows have a prediction of 0 or less",
                    n,
                ),
                _(
                    "This metric needs positive means (at least {low:g}); try a log link.",
                    low=SMALLEST_POSITIVE,
                ),
            )
        case Needs.PROBABILITY:
            yield from _probability_breaches(values)
        case Needs.LABEL:
            yield from if_any(
                "unknown_labels",
                ~np.isin(values, np.arange(len(task.classes))) & ~np.isnan(values),
                lambda n: ngettext(
                    "{count} row has a value that is no class",
                    "{count:,} rows have a value that is no class",
                    n,
                ),
                _("Send class labels."),
            )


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


def _overflows(values: Floats) -> Iterator[Breach]:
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
        (np.abs(values) > LARGEST) & ~infinite,
        lambda n: ngettext(
            "{count} row has a prediction so large (beyond ±{most:g}) that the score could overflow",
            "{count:,} rows have a prediction so large (beyond ±{most:g}) that the score could overflow",
            n,
            most=LARGEST,
        ),
        remedy,
    )


def _probability_breaches(values: Floats) -> Iterator[Breach]:
    outside = (values < 0) | (values > 1)
    yield from if_any(
        "out_of_range",
        outside,
        lambda n: ngettext(
            "{count} row has a prediction that is not between 0 and 1",
            "{count:,} rows have a prediction that is not between 0 and 1",
            n,
        ),
        _(
            "This metric needs probabilities, not log-odds or percentages: "
            'use predict(..., type = "response") in R or predict_proba in Python, and clip a linear model.'
        ),
    )
    if values.ndim == 2:
        off = np.abs(values.sum(axis=1) - 1) > min(_ROUNDING * values.shape[1], 0.05) + 1e-9
        yield from if_any(
            "bad_sum",
            off & ~outside.any(axis=1),
            lambda n: ngettext(
                "{count} row has class probabilities that don't add up to 1",
                "{count:,} rows have class probabilities that don't add up to 1",
                n,
            ),
            _("Divide each row by its sum."),
        )
