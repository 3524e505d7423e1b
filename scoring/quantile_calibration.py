"""How often the outcomes fell below predicted quantiles."""

import numpy as np

from scoring.calibration import BINS, Bin
from scoring.metrics import Sample
from scoring.metrics.quantiles import as_matrix


def share_below(sample: Sample, levels: tuple[float, ...], place: int) -> float:
    """Outcomes that equal the quantile count as far as they bring the share nearer to its level.

    Otherwise the true quantiles of a count would look miscalibrated.
    """
    quantile = as_matrix(sample.p)[:, place]
    below, up_to = (
        sample.mean(np.float64(1) * is_so) for is_so in (sample.y < quantile, sample.y <= quantile)
    )
    return min(max(levels[place], below), up_to)


def level_bins(sample: Sample, levels: tuple[float, ...], min_rows: int) -> list[Bin]:
    """Levels against their shares: no more figures than a reliability diagram of these rows would have."""
    rows = sample.size if sample.part.weights is None else int(np.count_nonzero(sample.part.weights))
    if (most := min(BINS, rows // min_rows)) < 2:
        return []
    return [
        Bin(levels[place], share_below(sample, levels, place), rows)
        for place in spread_places(len(levels), most)
    ]


def spread_places(count: int, most: int) -> list[int]:
    """Evenly spread places, with the first and the last."""
    return [round(place) for place in np.linspace(0, count - 1, min(count, most)).tolist()]
