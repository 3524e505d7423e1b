"""Which submissions are clearly worse than which, by a test that a worse file can't escape.

One wild row holds a paired t statistic near 1, as it swells the gap and its standard error alike. So the
gap's largest terms are capped wherever that raises the statistic. Capping only helps the trailing file: if
it is clearly worse even so, it is clearly worse. And the best cap gives the largest t of any file that is no
worse on any row, so no rise in a loss can lower it. In a panel a file must be clearly worse both
by unit and by period, which keeps that so.
"""

import numpy as np

from scoring.arrays import Bools, Floats
from scoring.dependence import MIN_GROUPS
from scoring.metrics.metric import small_sample_factor
from scoring.uncertainty import LEVEL, RESAMPLES, Covariance, Spread

# By Markov's inequality, a mean of non-negative losses is this many times its true value 2.5% of the time
# at most, however heavy their tail.
_MARKOV_RATIO = 2 / (1 - LEVEL)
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
    has_few_groups = rivals > 1 and 0.5**covariance.groups > level / 8
    if has_few_groups and covariance.metric.has_influence:
        # Among many rivals, one wins in each of a few groups by chance, so their error bars must part too.
        # These reach one standard error: the end of a longer bar could fall as a loss rises.
        terms, count = covariance.spreads[0].terms, covariance.groups
        totals, errors = terms.sum(axis=1), terms.std(axis=1) * np.sqrt(count) * small_sample_factor(count)
        clear &= (totals - errors)[:, None] > totals + errors
    return clear | (_loss_ratios(covariance) > _MARKOV_RATIO)


def gap_p_value(covariance: Covariance) -> float:
    """The two-sided p-value for two files. It is below 5% if and only if one is `clearly_worse`."""
    floor = 0 if covariance.metric.has_influence else 2 / (RESAMPLES + 1)
    capped = max(float(_p_values(covariance, 0).min()), 2.0 ** (1 - covariance.groups), floor)
    ratio = float(_loss_ratios(covariance).max())
    return min(capped, 2 / ratio) if ratio > _MARKOV_RATIO else capped


def is_far_ahead(covariance: Covariance) -> bool:
    """Whether one of two files has so much less loss that no tail or dependence could explain it."""
    return covariance.groups >= MIN_GROUPS and bool(_loss_ratios(covariance).max() > _MARKOV_RATIO)


def _is_behind(covariance: Covariance) -> Bools:
    return (covariance.keys[:, None] > covariance.keys) & (covariance.groups > 1)


def _loss_ratios(covariance: Covariance) -> Floats:
    """[i, j] is how many times i's mean loss is j's, or 0 where that says nothing."""
    if (own := covariance.losses) is None:
        return np.zeros((len(covariance.scores),) * 2)
    rival = own
    if not covariance.metric.has_influence:  # a calibration error may be near zero by luck
        rival = np.fmax(own, np.nanmax(covariance.spreads[0].terms, axis=1))
    with np.errstate(all="ignore"):
        return np.where(_is_behind(covariance), own[:, None] / np.abs(rival), 0)


def _p_values(covariance: Covariance, enough: float) -> Floats:
    """Two-sided, at [i, j] if i is behind, and otherwise 1. One that is below `enough` may be overstated."""
    behind = _is_behind(covariance)
    if covariance.groups < MIN_GROUPS or not behind.any():
        return np.ones(behind.shape)
    found = np.zeros(behind.shape)
    for spread in covariance.spreads:
        if covariance.metric.has_influence:
            own = _capped_tests(spread, int(covariance.keys.argmin()), behind, enough)
        else:
            own = np.where(behind, _percentile_tests(spread), 1)
        np.maximum(found, own, out=found)
        behind &= found < (enough or 1)
    return found


def _capped_tests(spread: Spread, best: int, behind: Bools, enough: float) -> Floats:
    terms, inflation = spread.terms - spread.terms[best], spread.clustering.inflation
    count, totals, products = terms.shape[1], terms.sum(axis=1), terms @ terms.T
    both = np.diag(products)[:, None] + np.diag(products)
    gaps, squares, slack = totals[:, None] - totals, both - 2 * products, _CANCELLATION * both
    found = np.ones(behind.shape)
    found[behind] = _t_tests(gaps[behind], (squares + slack)[behind], count, inflation)
    # The best cap is squares / gap or lower, and no lower unless some term exceeds that.
    peaks = terms.max(axis=1)[:, None] - terms.min(axis=1)
    pairs = np.argwhere(behind & (found >= enough) & (peaks * gaps > squares - slack))
    step = max(_BATCH_CELLS // count, 1)
    for start in range(0, len(pairs), step):
        worse, better = pairs[start : start + step].T
        found[worse, better] = _t_tests(*_best_capped(terms[worse] - terms[better]), count, inflation)
    return found


def _t_tests(sums: Floats, squares: Floats, count: int, inflation: float) -> Floats:
    """Two-sided p-values of t tests from sums and sums of squares; 1 where the sum is not positive."""
    from scipy.special import betainc

    explained = np.divide(sums**2, squares * count, out=np.zeros_like(sums), where=(sums > 0) & (squares > 0))
    left = np.maximum(1 - explained, 0)
    p_values: Floats = betainc((count - 1) / 2, 0.5, left / (left + explained / inflation))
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


def _percentile_tests(spread: Spread) -> Floats:
    """From the share of resamples on which i is not behind j, widened as by Student's t for few groups."""
    from scipy.special import ndtri, stdtr

    terms, clustering = spread.terms, spread.clustering
    behind = np.array([(own > terms).sum(axis=1) for own in terms])
    defined = np.isfinite(terms).astype(np.float64)
    shares = 1 - behind / np.maximum(defined @ defined.T, 1)
    z = ndtri(shares) * np.sqrt(clustering.freedom / clustering.count / clustering.inflation)
    p_values: Floats = np.minimum(2 * stdtr(clustering.freedom, z), 1)
    return p_values
