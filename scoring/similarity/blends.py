"""Files that are a weighted average of two or three others.

Averaging leaves an exact linear relation, which separate fits don't. Each file is regressed on those that
came before it, so a relation is found when its last file arrives. The signs then tell which is the average.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.shapes import Shape
from scoring.similarity.files import DistinctFile, levelled, sample_rows, unit

MAX_SOURCES = 3
# What the sources leave unexplained, as a share of what is left without any one of them.
MAX_REMAINDER = 0.1
# Closer files are versions of one model, and a setting between two others looks like their average.
_SAME_MODEL = 0.999
_SEARCH_ROWS = 500
_SEARCH_STEPS = 8
_EXACT = 1e-11


@dataclass(frozen=True)
class Blend:
    """Files are known by their place in the list, which is in order of arrival."""

    file: int
    weights: dict[int, float]  # by source; they sum to one
    scale: str  # what was averaged, in words
    remainder: float


def find_blends(files: Sequence[DistinctFile], shape: Shape, series: Ints | None) -> list[Blend]:
    if shape.is_label:
        return []
    found: dict[int, Blend] = {}
    for scale, averages, parts in _scales(files, shape, series):
        part_units = np.array([unit(values) for values in parts])
        units = part_units if averages is parts else np.array([unit(values) for values in averages])
        gram = part_units @ part_units.T
        cross = gram if averages is parts else units @ part_units.T
        is_source = np.diag(gram) > 0
        is_source[list(found)] = False
        for index in range(2, len(files)):
            sources = _search(cross[index, :index], gram, is_source[:index])
            if not 2 <= len(sources) <= MAX_SOURCES:
                continue
            members = {*sources, index}
            for file in sorted(members - found.keys(), reverse=True):
                others = sorted(members - {file})
                if gram[np.ix_(others, others)][np.triu_indices(len(others), 1)].max() > _SAME_MODEL:
                    continue
                if fit := _fit(averages[file], parts[others]):
                    found[file] = Blend(file, dict(zip(others, fit[0], strict=True)), scale, fit[1])
                    is_source[file] = False
                    break
    return [found[index] for index in sorted(found)]


def _scales(
    files: Sequence[DistinctFile], shape: Shape, series: Ints | None
) -> Iterator[tuple[str, Floats, Floats]]:
    """For each way to average: every file as it would be as the average, and as one of the sources."""
    from scipy.special import logit

    rows = sample_rows(len(files[0].values), _SEARCH_ROWS)
    values = [file.values[rows] for file in files]
    plain = np.array([shape.one_per_row(each) for each in values])
    even = levelled(plain, None if series is None else series[rows])
    yield _("predictions"), even, even
    if shape.task.is_binary:
        logits = logit(plain.clip(1e-6, 1 - 1e-6))
        yield _("logits"), logits, logits
        yield _("ranks"), plain, np.array([file.ranks[rows] for file in files if file.ranks is not None])
    if sum(each.min() > 0 for each in values) > 2:
        logs = np.array([shape.one_per_row(np.log(each.clip(1e-12))) for each in values])
        yield _("logarithms"), logs, logs


def _search(correlations: Floats, gram: Floats, is_source: np.ndarray) -> list[int]:
    """The files that the fit can't do without, by forward selection on correlations and then pruning."""
    count = len(correlations)
    left, lengths, remainder = correlations.copy(), is_source * 1.0, 1.0
    factors, chosen, remainders = np.empty((_SEARCH_STEPS, count)), [], [1.0]
    for step in range(_SEARCH_STEPS):
        gains = np.divide(left * left, lengths, out=np.zeros(count), where=lengths > 1e-9)
        best = int(gains.argmax())
        if not gains[best] or remainder < _EXACT:
            break
        length = np.sqrt(lengths[best])
        factors[step] = factor = (gram[best, :count] - factors[:step, best] @ factors[:step]) / length
        left -= factor * (left[best] / length)
        lengths -= factor * factor
        remainders.append(remainder := remainder - gains[best])
        chosen.append(best)
    floor = max(remainder, _EXACT) / MAX_REMAINDER**2
    if len(chosen) < 2 or remainders[1] < floor:
        return []
    while len(chosen) > 1:
        inverse = np.linalg.pinv(gram[np.ix_(chosen, chosen)], hermitian=True)
        losses = (inverse @ correlations[chosen]) ** 2 / np.diag(inverse)
        if losses.min() >= floor / 2:
            break
        del chosen[losses.argmin()]
    return chosen


def _fit(average: Floats, sources: Floats) -> tuple[list[float], float] | None:
    """The weights and the remainder, if the weights are positive and the fit needs every source."""

    def regress(on: Floats) -> tuple[Floats, Floats]:
        x, y = (on - on.mean(axis=1, keepdims=True)).T, average - average.mean()
        weights = np.linalg.lstsq(x, y)[0]
        errors = y - x @ weights
        # By the typical row too, as a few large series would otherwise decide alone.
        return weights, np.array([errors.std(), np.median(np.abs(errors - np.median(errors)))])

    weights, errors = regress(sources)
    without = np.min([regress(np.delete(sources, index, axis=0))[1] for index in range(len(sources))], axis=0)
    if weights.min() <= 0 or not (errors <= MAX_REMAINDER * without + 1e-12 * average.std()).all():
        return None
    return (weights / weights.sum()).tolist(), float(errors[0] / max(without[0], 1e-300))
