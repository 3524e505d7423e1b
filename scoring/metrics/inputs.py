"""What a metric may need of each test row besides its label, and what makes that unusable."""

from collections.abc import Iterator, Sequence

import numpy as np

from scoring.faults import Fault
from scoring.language import _, ngettext
from scoring.reading.wording import quote
from scoring.solution import Part

# The mean of |y(t) − y(t − m)| over the training rows of the row's series, and the mean of its square.
SCALE, SQUARED_SCALE = "scale", "squared_scale"
SERIES = "series"  # a number that is equal for the rows of one series
SERIES_INPUTS = (SCALE, SQUARED_SCALE, SERIES)
# Stands for the scale of a series that has several training rows in one period.
REPEATED_PERIODS = -1.0
INPUT_PREFIX = "input:"  # of their columns in a solution file

_COLUMN = "column:"
_SMALLEST_SCALE = 1e-90  # dividing by less could overflow


def column_input(name: str) -> str:
    """The input that holds this column of the test rows."""
    return _COLUMN + name


def columns_among(inputs: Sequence[str]) -> list[str]:
    return [name.removeprefix(_COLUMN) for name in inputs if name.startswith(_COLUMN)]


def variable_names(inputs: Sequence[str]) -> list[str]:
    """What a metric's code calls its inputs."""
    return [f"column{place}" if name.startswith(_COLUMN) else name for place, name in enumerate(inputs, 1)]


def input_faults(part: Part, inputs: Sequence[str], metric: str) -> Iterator[Fault]:
    counts = slice(None) if part.weights is None else part.weights > 0
    for name in columns_among(inputs):
        if (values := part.inputs.get(column_input(name))) is None:
            message = _(
                "The test rows have no column of numbers called {name}. In a formula, the target is y.",
                name=quote(name),
            )
            yield Fault("no_such_column", message)
        elif count := int(np.count_nonzero(~np.isfinite(values[counts]))):
            message = ngettext(
                "{metric} needs {name}, which is missing in {count} row. Fill it in.",
                "{metric} needs {name}, which is missing in {count:,} rows. Fill it in.",
                count,
                metric=metric,
                name=quote(name),
            )
            yield Fault("missing_input", message)
    if not (scales := [name for name in inputs if name in (SCALE, SQUARED_SCALE)]):
        return
    if scales[0] not in part.inputs:
        message = _(
            "{metric} measures a miss against the changes of its series in the training rows, so it needs "
            "their order in time. Name the time column and hand it out, or choose another metric.",
            metric=metric,
        )
        yield Fault("no_time", message)
        return
    scale = part.inputs[scales[0]][counts]
    causes = {
        "repeated_periods": (
            scale == REPEATED_PERIODS,
            _("has several training rows in one period. Name the column that tells the series apart"),
        ),
        "short_series": (
            np.isnan(scale),
            _("has no two training rows a season apart. Shorten the season length or leave such series out"),
        ),
        "constant_series": (
            (scale >= 0) & (scale < _SMALLEST_SCALE),
            _("never changes from one season to the next in the training rows. Leave such series out"),
        ),
    }
    for code, (is_so, cause) in causes.items():
        if len(rows := part.rows[counts][is_so.reshape(len(scale), -1).any(axis=1)]):
            message = ngettext(
                "{metric} is undefined in {count} row (line {line} of the test file), whose series {cause}, "
                "or choose another metric.",
                "{metric} is undefined in {count:,} rows (such as line {line} of the test file), whose "
                "series {cause}, or choose another metric.",
                len(rows),
                line=rows[0] + 2,
                metric=metric,
                cause=cause,
            )
            yield Fault(code, message)
