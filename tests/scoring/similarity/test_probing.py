import numpy as np
import pytest

from scoring.shapes import shape_for
from scoring.similarity import Sign, find_probing
from scoring.task import Needs
from tests.scoring.similarity.classroom import (
    NUMBERS,
    ROWS,
    TEST,
    THREE,
    TWO,
    entries,
    honest,
    noise,
    signs,
    softmax,
)

SPIKES = np.eye(6, ROWS)


def check(files, task=NUMBERS, needs=Needs.NUMBER):
    return find_probing(entries(files, [9] * len(files)), TEST, shape_for(needs, task))


def test_an_ordinary_history_with_slips_is_not_flagged():
    sample, mean, unsorted = np.zeros(ROWS), np.full(ROWS, 2.5), honest(1)[::-1]
    files = [sample, sample, mean, *[unsorted] * 5, honest(1), honest(1), honest(1).clip(0, 4.6), honest(2)]
    assert check(files) == []


def test_changing_one_row_at_a_time():
    (finding,) = check([honest(0), *(honest(0) + SPIKES)])
    assert finding.sign is Sign.FEW_ROWS_CHANGED
    assert finding.submissions == tuple(range(101, 107))
    assert finding.evidence == {"files": 6, "most_rows_changed": 2}


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ([np.full(ROWS, value / 3) for value in range(4)], Sign.CONSTANTS),
        ([noise(seed) for seed in range(6)], Sign.RANDOM_FILES),
        ([honest(row) + 1e6 * SPIKES[row] for row in range(2)], Sign.EXTREME_VALUES),
    ],
)
def test_each_pattern_of_probing_is_found(files, sign):
    assert signs(check(files)) == [(sign, (9,))]


def test_random_labels_are_flagged_and_a_moving_cut_off_is_not():
    assert signs(check([(noise(seed) > 0) * 1.0 for seed in range(6)], TWO, Needs.LABEL)) == [
        (Sign.RANDOM_FILES, (9,))
    ]
    assert check([(honest(0) > cut) * 1.0 for cut in np.linspace(2.5, 3, 10)], TWO, Needs.LABEL) == []


def test_rows_of_class_probabilities():
    files = [np.where(spike[:, None], [1, 0, 0], softmax(honest(0))) for spike in SPIKES]
    assert signs(check(files, THREE, Needs.PROBABILITY)) == [(Sign.FEW_ROWS_CHANGED, (9,))]


def test_each_team_is_judged_on_its_own_files():
    assert (
        find_probing(entries([noise(seed) for seed in range(8)]), TEST, shape_for(Needs.NUMBER, NUMBERS))
        == []
    )


def test_clips_and_ways_to_fill_gaps_are_no_probes_but_moved_blocks_are():
    own, block = honest(0), np.arange(ROWS) // 60
    assert check([own.clip(*np.quantile(own, [q, 1 - q])) for q in (0, 0.001, 0.002, 0.004)]) == []
    assert check([np.where(block == 0, filler, own) for filler in (0, 2, 2.5, 3)]) == []
    assert signs(check([own + (block == one) for one in range(-1, 3)])) == [(Sign.FEW_ROWS_CHANGED, (9,))]


def test_flat_and_seasonal_forecasts_and_new_models_for_single_series_are_no_probes():
    def found(files, **structure):
        return find_probing(
            entries(files, [9] * len(files)), TEST, shape_for(Needs.NUMBER, NUMBERS), **structure
        )

    time = np.arange(ROWS)
    flat, seasonal = [np.full(ROWS, 1.0 + k) for k in range(5)], [np.sin(time / k) for k in range(1, 6)]
    assert found([*flat, *seasonal], periods=time) == []
    tuned = [np.where(time // 10 < count, honest(1), honest(0)) for count in range(5)]
    assert found(tuned, units=time // 10, periods=time % 10) == [] != found(tuned)
