"""Which submissions are clearly worse than which, by a test that a worse file can't escape.

One wild row holds a paired t statistic near 1, as it swells the gap and its standard error alike. So the
gap's largest terms are capped wherever that raises the statistic. Capping only helps the trailing file: if
it is clearly worse even so, it is clearly worse. And the best cap gives the largest t of any file that is no
worse on any row, so no rise in a loss can lower it.
"""

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.metrics import Method
from scoring.metrics.metric import small_sample_factor
from scoring.uncertainty import LEVEL, Covariance

# By Markov's inequality, a mean of non-negative losses is this many times its true value 2.5% of the time
# at most, however heavy their tail.
_MARKOV_RATIO = 2 / (1 - LEVEL)
# With fewer, one of two equal files loses on every unit more often than 5% of the time.
_MIN_UNITS = 6
# The share of two sums of squares that their difference may be out by.
_CANCELLATION = 1e-10
_BATCH_CELLS = 500_000


def clearly_worse(covariance: Covariance) -> Bools:
    """[i, j] is true if i is worse than j, at a level that holds for all of one file's comparisons at once.

    That is by Bonferroni. A critical value drawn from the files' correlations would be a little lower, but a
    team could move it by spoiling its file.
    """
    rivals = max(len(covariance.scores) - 1, 1)
    level = (1 - LEVEL) / rivals
    clear = _p_values(covariance, level) < level
    has_few_units = rivals > 1 and 0.5**covariance.units > level / 8
    if has_few_units and covariance.method is not Method.BOOTSTRAP:
        # Among many rivals, one wins on each of a few units by chance, so their error bars must part too.
        # These reach one standard error: the end of a longer bar could fall as a loss rises.
        terms, units = covariance.terms, covariance.terms.shape[1]
        totals, errors = terms.sum(axis=1), terms.std(axis=1) * np.sqrt(units) * small_sample_factor(units)
        clear &= (totals - errors)[:, None] > totals + errors
    return clear | (_loss_ratios(covariance) > _MARKOV_RATIO)


def gap_p_value(covariance: Covariance) -> float:
    """The two-sided p-value for two files. It is below 5% if and only if one is `clearly_worse`."""
    floor = 2 / (covariance.terms.shape[1] + 1) if covariance.method is Method.BOOTSTRAP else 0
    capped = max(float(_p_values(covariance, 0).min()), 2.0 ** (1 - covariance.units), floor)
    ratio = float(_loss_ratios(covariance).max())
    return min(capped, 2 / ratio) if ratio > _MARKOV_RATIO else capped


def _is_behind(covariance: Covariance) -> Bools:
    return (covariance.keys[:, None] > covariance.keys) & (covariance.units > 1)


def _loss_ratios(covariance: Covariance) -> Floats:
    """[i, j] is how many times i's mean loss is j's, or 0 where that says nothing."""
    if (own := covariance.losses) is None:
        return np.zeros(covariance.matrix.shape)
    rival = own
    if covariance.method is Method.BOOTSTRAP:  # a calibration error may be near zero by luck
        rival = np.fmax(own, np.nanmax(covariance.terms, axis=1))
    with np.errstate(all="ignore"):
        return np.where(_is_behind(covariance), own[:, None] / np.abs(rival), 0)


def _p_values(covariance: Covariance, enough: float) -> Floats:
    """Two-sided, at [i, j] if i is behind, and otherwise 1. One that is below `enough` may be overstated."""
    behind = _is_behind(covariance)
    if covariance.units < _MIN_UNITS or not behind.any():
        return np.ones(behind.shape)
    if covariance.method is Method.BOOTSTRAP:
        return np.where(behind, _percentile_tests(covariance), 1)
    terms = covariance.terms - covariance.terms[covariance.keys.argmin()]
    units, totals, products = terms.shape[1], terms.sum(axis=1), terms @ terms.T
    both = np.diag(products)[:, None] + np.diag(products)
    gaps, squares, slack = totals[:, None] - totals, both - 2 * products, _CANCELLATION * both
    found = _t_tests(np.where(behind, gaps, 0), squares + slack, units)
    # The best cap is squares / gap or lower, and no lower unless some term exceeds that.
    peaks = terms.max(axis=1)[:, None] - terms.min(axis=1)
    pairs = np.argwhere(behind & (found >= enough) & (peaks * gaps > squares - slack))
    step = max(_BATCH_CELLS // units, 1)
    for start in range(0, len(pairs), step):
        worse, better = pairs[start : start + step].T
        found[worse, better] = _t_tests(*_best_capped(terms[worse] - terms[better]), units)
    return found


def _t_tests(sums: Floats, squares: Floats, units: int) -> Floats:
    """Two-sided p-values of t tests from sums and sums of squares; 1 where the sum is not positive."""
    from scipy.special import betainc

    explained = np.divide(sums**2, squares * units, out=np.zeros_like(sums), where=(sums > 0) & (squares > 0))
    p_values: Floats = betainc((units - 1) / 2, 0.5, np.maximum(1 - explained, 0))
    return p_values


def _best_capped(terms: Floats) -> tuple[Floats, Floats]:
    """Each row's sum and sum of squares, under the cap that makes its t statistic largest.

    That cap is the sum of squares over the sum of the terms below it. Lowering the cap to that ratio, again
    and again, is Newton's method on a concave function, and ends in a few steps.
    """
    caps = terms.max(axis=1)
    active = np.flatnonzero(caps > 0)
    while len(active):
        rows = terms[active]
        rows[rows >= caps[active, None]] = 0
        sums, squares = rows.sum(axis=1), np.einsum("ij,ij->i", rows, rows)
        ratios = np.divide(squares, sums, out=np.full_like(sums, np.inf), where=sums > 0)
        binds = ratios < caps[active]
        active = active[binds]
        caps[active] = ratios[binds]
        # Once no further term is capped, the ratio stays as it is.
        active = active[(rows[binds] >= caps[active, None]).any(axis=1)]
    capped = np.minimum(terms, caps[:, None])
    return capped.sum(axis=1), np.einsum("ij,ij->i", capped, capped)


def _percentile_tests(covariance: Covariance) -> Floats:
    """From the share of resamples on which i is not behind j, widened as by Student's t for few blocks."""
    from scipy.special import ndtri, stdtr

    terms = covariance.terms
    behind = np.array([(own > terms).sum(axis=1) for own in terms])
    defined = np.isfinite(terms).astype(np.float64)
    shares = 1 - behind / np.maximum(defined @ defined.T, 1)
    z = ndtri(shares) * np.sqrt(covariance.freedom / covariance.units)
    p_values: Floats = np.minimum(2 * stdtr(covariance.freedom, z), 1)
    return p_values
