"""Tests whether one file is another with noise added.

Two honest models each miss the truth in their own way, so the features and the rest of the class
help to predict either one from the other. A copy knows nothing that its source doesn't, so nothing
helps; but the same things do help to predict the source from its noisy copy.
"""

from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.similarity.files import unit
from scoring.similarity.plain import Terms

MAX_F = 2.0
_MAX_T = 3.5
_MIN_ASYMMETRY = 6.0
_TINY_GAP = 0.12
_MAX_FEATURES = 30
_ROWS_PER_CONTROL = 8


@dataclass(frozen=True)
class NoiseTest:
    f: float  # for the features and the class, in predicting the copy given the source
    forward_t: float  # the same for their single most telling combination
    reverse_t: float  # and with the two files exchanged
    relative_gap: float  # how far the copy is from the source, over how far the source is from the class

    @property
    def shows_direction(self) -> bool:
        return self.reverse_t - max(self.forward_t, 0) >= _MIN_ASYMMETRY


def noise_test(copy: Floats, source: Floats, others: Floats, terms: Terms) -> NoiseTest | None:
    """The statistics if they point to a copy. `others` are other teams' predictions, the closest first."""
    most = max(len(copy) // _ROWS_PER_CONTROL, 1)
    others, curve = others[:most], _curve(source)
    errors, own = _residuals(copy, curve), _own_part(source, others, terms, most)
    forward = _robust_t(errors, _residuals(source - own, curve))
    if abs(forward) > _MAX_T:
        return None
    # A twin of the source among the others predicts it outright, which would pass for asymmetry.
    further, back = others[others @ source < copy @ source], _curve(copy)
    expected = copy - _own_part(copy, further, terms, most)
    reverse = _robust_t(_residuals(source, back), _residuals(expected, back))
    controls = np.vstack([curve, others, terms.basis[1 : min(most, _MAX_FEATURES)]])
    remaining = max(np.sum(_residuals(copy, controls) ** 2), 1e-30)
    added, freedom = max(len(controls) - len(curve), 1), max(len(copy) - len(controls), 1)
    f = (errors @ errors - remaining) / added / (remaining / freedom)
    gap = np.linalg.norm(errors) / (np.linalg.norm(own) + 1e-12)
    test = NoiseTest(float(f), forward, reverse, float(gap))
    # In a small test set nothing is significant, so a low F alone would flag honest pairs.
    return test if test.f < MAX_F and (test.shows_direction or gap < _TINY_GAP) else None


def _own_part(values: Floats, others: Floats, terms: Terms, most: int) -> Floats:
    """What neither the features nor the other teams predict."""
    smooth = values - terms.residuals(values, min(most, terms.additive))
    return _residuals(values, np.vstack([smooth, others]))


def _robust_t(first: Floats, second: Floats) -> float:
    products = first * second
    return float(products.sum() / (np.linalg.norm(products) + 1e-30))


def _curve(values: Floats) -> Floats:
    """A cubic basis, so that noise on top of a change of scale is still seen as noise."""
    square = values * values
    return np.array([np.full(len(values), len(values) ** -0.5), values, unit(square), unit(square * values)])


def _residuals(values: Floats, controls: Floats) -> Floats:
    cross = controls @ controls.T + 1e-11 * np.eye(len(controls))
    return np.asarray(values - np.linalg.solve(cross, controls @ values) @ controls)
