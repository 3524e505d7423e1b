"""The values that a metric can take. The bounds are fixed, so a refusal says nothing about any label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Bools, Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.reading.wording import EXAMPLES, count
from scoring.task import Kind, Needs, Task

# A standard error of squared errors takes fourth powers, which must stay finite when weighted and summed.
LARGEST = 1e50
SMALLEST_POSITIVE = 1e-50
# Class probabilities rounded to two decimals may each be off by this much.
_ROUNDING = 0.005


@dataclass(frozen=True)
class Breach:
    """Rows that break one bound."""

    code: str
    rows: Ints
    cause: str
    remedy: str

    def fault(self, examples: Callable[[Ints], str]) -> Fault:
        extent = count(len(self.rows), "row has", "rows have")
        return Fault(self.code, f"{extent} {self.cause}: {examples(self.rows)}. {self.remedy}")


def has_class_columns(task: Task, needs: Needs) -> bool:
    return task.kind is Kind.MULTICLASS and needs is Needs.PROBABILITY


def check_values(values: Floats, task: Task, needs: Needs) -> None:
    """Refuses aligned predictions that a metric with these needs can't take."""
    width = (len(task.classes),) if has_class_columns(task, needs) else ()
    if values.ndim == 0 or values.shape[1:] != width:
        wanted = "a probability for each class" if width else "one value"
        raise Refusal(Fault("wrong_shape", f"This metric needs {wanted} in each row."))

    def examples(rows: Ints) -> str:
        return ", ".join(np.array2string(values[row], threshold=6) for row in rows[:EXAMPLES])

    gaps = _breach("missing_values", np.isnan(values), "no prediction", "Every row needs one.")
    if found := [*gaps, *breaches(values, task, needs)]:
        raise Refusal(*(breach.fault(examples) for breach in found))


def breaches(values: Floats, task: Task, needs: Needs) -> Iterator[Breach]:
    """Every broken bound. NaN breaks none: the caller knows better why a value is missing."""
    if (values > LARGEST).any() or (values < -LARGEST).any():
        size, infinite = np.abs(values), np.isinf(values)
        remedy = "Look for a division by zero, log(0) or exp() of a large number."
        yield from _breach("infinite_values", infinite, "an infinite prediction", remedy)
        cause = f"a prediction so large (beyond ±{LARGEST:g}) that the score could overflow"
        yield from _breach("huge_values", (size > LARGEST) & ~infinite, cause, remedy)
        values = np.where(size > LARGEST, np.nan, values)
    match needs:
        case Needs.NON_NEGATIVE:
            remedy = "This metric needs 0 or more: raise them to 0, with pmax(p, 0) or np.maximum(p, 0)."
            yield from _breach("out_of_range", values < 0, "a negative prediction", remedy)
        case Needs.POSITIVE:
            remedy = f"This metric needs positive means (at least {SMALLEST_POSITIVE:g}); try a log link."
            yield from _breach(
                "out_of_range", values < SMALLEST_POSITIVE, "a prediction of 0 or less", remedy
            )
        case Needs.PROBABILITY:
            yield from _probability_breaches(values)
        case Needs.LABEL:
            unknown = ~np.isin(values, np.arange(len(task.classes))) & ~np.isnan(values)
            yield from _breach("unknown_labels", unknown, "a value that is no class", "Send class labels.")


def _probability_breaches(values: Floats) -> Iterator[Breach]:
    outside = (values < 0) | (values > 1)
    remedy = (
        "This metric needs probabilities, not log-odds or percentages: "
        'use predict(..., type = "response") in R or predict_proba in Python, and clip a linear model.'
    )
    yield from _breach("out_of_range", outside, "a prediction that is not between 0 and 1", remedy)
    if values.ndim == 2:
        off = np.abs(values.sum(axis=1) - 1) > min(_ROUNDING * values.shape[1], 0.05) + 1e-9
        cause = "class probabilities that don't add up to 1"
        yield from _breach("bad_sum", off & ~outside.any(axis=1), cause, "Divide each row by its sum.")


def _breach(code: str, broken: Bools, cause: str, remedy: str) -> Iterator[Breach]:
    if broken.any():
        yield Breach(code, np.flatnonzero(broken.any(axis=1) if broken.ndim == 2 else broken), cause, remedy)
