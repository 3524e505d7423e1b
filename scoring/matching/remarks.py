"""Notes on valid predictions that are probably not what the student meant. None depends on a test label."""

from collections.abc import Iterator

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.task import Kind, Needs, Task


def remarks(values: Floats, task: Task, needs: Needs) -> Iterator[str]:
    if len(values) < 2:
        return
    low, high = values.min(axis=0), values.max(axis=0)
    if np.array_equal(low, high):
        yield _(
            "Every row has the same prediction (a constant), so the file can't tell one row from another."
        )
    elif needs is Needs.SCORE and (low < 0 or high > 1):
        yield _(
            "Some predictions are outside 0–1. Their order is all that this metric needs, but calibration "
            "can be shown only for probabilities."
        )
    elif needs in (Needs.SCORE, Needs.PROBABILITY) and ((values == 0) | (values == 1)).all():
        yield _(
            "Every prediction is a hard 0/1 label. Probabilities usually score better: use predict_proba in "
            'Python or type = "response" in R.'
        )
    if task.kind is not Kind.REGRESSION or not task.train_range:
        return
    causes = []
    if _look_like_logs(values, task.train_range):
        causes.append(_("They look like logs of the target; if so, transform them back with exp()."))
    if _look_like_thousands(values, task.train_range):
        causes.append(
            _(
                "If {low:.3f} is meant as {meant:.0f}, write it without a thousands separator.",
                low=low,
                meant=low * 1000,
            )
        )
    if causes:
        span = _(
            "The predictions run from {low:.3g} to {high:.3g}, far below the target's range.",
            low=low,
            high=high,
        )
        yield " ".join([span, *causes])


def _look_like_thousands(values: Floats, train_range: tuple[float, float]) -> bool:
    least, most = train_range
    if values.max() >= 1000 or most < 1000:
        return False
    middle, scaled = np.median(values), values * 1000
    is_small = 1 <= middle < most / 100 and least <= middle * 1000 <= most
    return bool(
        is_small and np.allclose(scaled, np.rint(scaled), rtol=1e-12) and (np.rint(scaled) % 10).any()
    )


def _look_like_logs(values: Floats, train_range: tuple[float, float]) -> bool:
    least, most = train_range
    if least < 0 or most < 20 or not 0 < values.max() <= np.log(most) + 1:
        return False
    # Counts that start at 0 have means as small as logs, unless their range is very wide.
    middle = np.median(values)
    return bool(middle > np.log1p(least) - 1 and (middle < least or (most > 1000 and middle > 1)))
