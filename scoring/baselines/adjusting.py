"""Moves a model's predictions towards what a metric rewards, where no model minimises that metric."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.shapes import Rule

_LEVELS = np.linspace(0.02, 0.98, 25)
_MIN_GAIN = 0.005  # as a share of the score; less may be chance


def best_adjustment(y: Floats, fitted: Floats, badness: Callable[[Floats], float]) -> tuple[Rule, str]:
    """The best shift or factor among the quantiles of the errors, with a few words; or else no change."""
    options: list[tuple[Rule, str]] = [
        (partial(np.add, shift), _("shifted by {shift:.3g} to suit the metric", shift=shift))
        for shift in np.quantile(y - fitted, _LEVELS)
    ]
    if (is_positive := fitted > 0).any():
        options += [
            (partial(np.multiply, factor), _("times {factor:.3g} to suit the metric", factor=factor))
            for factor in np.quantile(y[is_positive] / fitted[is_positive], _LEVELS)
        ]
    scores, plain = [badness(rule(fitted)) for rule, _words in options], badness(fitted)
    if min(scores) + _MIN_GAIN * abs(min(scores)) < plain:
        return options[int(np.argmin(scores))]
    return np.asarray, ""
