"""Whether two files hold the same predictions, however each was rounded or saved. No label takes part."""

import numpy as np

from scoring.arrays import Floats

# Programs that save in single precision, or solve the same model by another routine, differ by far less.
NOISE_SHARE_OF_SPREAD = 1e-3
SINGLE_PRECISION = 2.0**-23
# Finely graded predictions don't agree by chance, so a few edited rows don't make them new.
MANY_VALUES = 100
MIN_SHARE_OF_ROWS = 0.9
# A larger shift or stretch makes another model, with another score.
MAX_NUDGE_SHARE_OF_SPREAD = 0.25
_MAX_DIGITS = 7
_SAMPLE_ROWS = 5000


def are_same_predictions(first: Floats, second: Floats, *, only_order_counts: bool = False) -> bool:
    """True if they differ only by noise, rounded or cut-off digits, a nudge, or a few edited rows."""
    if first.shape != second.shape:
        return False
    # A sample first, as it tells most files apart and an upload may be compared with dozens.
    every = len(first) // _SAMPLE_ROWS
    if every > 1 and not _are_same(first[::every].ravel(), second[::every].ravel(), only_order_counts):
        return False
    return _are_same(first.ravel(), second.ravel(), only_order_counts)


def _are_same(first: Floats, second: Floats, only_order_counts: bool) -> bool:
    if _agree(first, second):
        return True
    if min(len(np.unique(values)) for values in (first, second)) < MANY_VALUES:
        return False
    if only_order_counts:
        return bool((np.diff(second[np.lexsort((second, first))]) >= 0).all())
    with np.errstate(all="ignore"):
        moved_back = (second - second.mean()) * (first.std() / second.std()) + first.mean()
        is_nudge = np.std(first) * MAX_NUDGE_SHARE_OF_SPREAD > np.abs(moved_back - second).mean()
    return bool(is_nudge) and _agree(first, moved_back)


def _agree(first: Floats, second: Floats) -> bool:
    with np.errstate(all="ignore"):
        gaps = np.abs(first - second)
        spread = min(np.median(np.abs(values - np.median(values))) for values in (first, second))
        noise = NOISE_SHARE_OF_SPREAD * spread + SINGLE_PRECISION * np.abs(first)
        if (gaps <= noise).all():
            return True
        coarse, fine = sorted((first, second), key=lambda values: len(np.unique(values)))
        levels, counts = np.unique(coarse, return_counts=True)
        if len(levels) < 3:  # a constant is a rounding of almost anything
            return False
        step = _rounding_step(coarse)
        # A little over half a step, as the finer file may be rounded too.
        to_nearest = gaps <= 0.55 * step + noise
        in_reach = (gaps <= step + noise) & (_rounding_step(fine) < step / 2)
        directions = (coarse <= fine, coarse >= fine, np.abs(coarse) <= np.abs(fine))  # down, up, to zero
        roundings = [to_nearest, *(in_reach & direction for direction in directions)]
    if len(levels) < MANY_VALUES:
        return any(rows.all() for rows in roundings)
    telling = coarse != levels[counts.argmax()]
    return any(rows[telling].mean() >= MIN_SHARE_OF_ROWS for rows in roundings)


def _rounding_step(values: Floats) -> Floats:
    """The unit of each value's last digit, by the decimals or significant digits that all of them fit."""
    sizes = np.where(values == 0, 0.0, 10.0 ** np.floor(np.log10(np.abs(values))))
    step = np.zeros(len(values))
    for first_digit in (np.full(len(values), sizes.max()), sizes):
        for digits in range(_MAX_DIGITS):
            unit = first_digit / 10**digits
            multiples = np.nan_to_num(values / unit)
            if np.allclose(multiples, multiples.round(), rtol=1e-12, atol=0):
                step = np.maximum(step, unit)
                break
    return step
