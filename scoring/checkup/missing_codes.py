"""Finds numbers that stand for a missing value, such as -999."""

import re
from collections.abc import Iterator

import numpy as np

from scoring.arrays import Floats
from scoring.checkup.report import Finding
from scoring.checkup.subsample import Subsample
from scoring.language import _
from scoring.preparing.source import SourceRows
from scoring.reading.wording import in_words, quote

_USUAL_CODE = re.compile(r"-?(9{2,}[5-9]?|8{2,}|7{2,})(\.9+)?")
_MAX_CODES = 4  # surveys tell "refused" from "don't know"
_MIN_VALUES = 2
_MANY_VALUES = 10
_MIN_ROWS = 3
_STEPS_APART = 3


def missing_code_findings(subsample: Subsample, source: SourceRows) -> Iterator[Finding]:
    columns = {column.name: column.numbers for column in subsample.columns if column.numeric}
    if subsample.task.is_numeric:
        columns[source.target] = subsample.y
    for name, numbers in columns.items():
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        codes = [*_codes_at_start(values, counts), *_codes_at_start(values[::-1], counts[::-1])]
        if codes and name not in (source.structure.unit_column, *source.structure.time_columns):
            others = np.setdiff1d(values, codes)
            message = _(
                "{column} runs from {low:g} to {high:g}, apart from {share:.1%} of its rows, which hold "
                "exactly {codes}. If that is a code for a missing value, add it to the missing-value codes, "
                "or students get it as a measurement.",
                column=quote(name),
                low=others[0],
                high=others[-1],
                share=counts[np.isin(values, codes)].sum() / counts.sum(),
                codes=in_words([_spelled(code) for code in codes]),
            )
            yield Finding("missing_value_code", message)


def _codes_at_start(values: Floats, counts: np.ndarray) -> Floats:
    """The first few of these ordered values, if they are spelled like codes and stand apart from the rest."""
    for size in range(min(_MAX_CODES, len(values) - _MIN_VALUES), 0, -1):
        codes, rest = values[:size], values[size:]
        are_usual = all(_USUAL_CODE.fullmatch(_spelled(code)) for code in codes)
        if not are_usual and not ((codes < np.minimum(rest[0], 0)) & (codes % 1 == 0)).all():
            continue
        gap, span = abs(rest[0] - codes[-1]), np.ptp(rest[:-_MAX_CODES] if len(rest) > _MANY_VALUES else rest)
        is_apart = gap > _STEPS_APART * np.median(np.abs(np.diff(rest[: 2 * _MANY_VALUES])))
        repeats = counts[:size].min() >= _MIN_ROWS
        if are_usual and is_apart and gap > (span / 4 if repeats else 3 * span):
            return codes
        if codes[0] < 0 and repeats:
            # Where nothing else is negative, even -1 stands out, unless it only continues a scale.
            is_heap = len(rest) > _MANY_VALUES and counts[:size].min() > 2 * counts[size : size + 3].max()
            if (rest[0] >= 0 and (is_apart or is_heap)) or (is_apart and gap > span):
                return codes
    return values[:0]


def _spelled(code: float) -> str:
    return f"{code:.15g}"
