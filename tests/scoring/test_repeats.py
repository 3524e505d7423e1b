import numpy as np
import pytest
from scipy.special import expit, softmax

from scoring.repeats import are_same_predictions

SIGNAL, OTHER = np.random.default_rng(0).normal(size=(2, 2000))
MODELS = {
    "wages": lambda index: 600 + 200 * index,
    "skewed": lambda index: np.exp(8 + 2 * index),
    "rare events": lambda index: expit(-2.7 + 0.3 * index),
    "classes": lambda index: softmax(np.outer(index, [-1, 0, 1]), axis=1),
}


def written(pattern):
    return np.vectorize(lambda value: float(pattern % value))


def edited(values):
    return np.concatenate([values[:5][::-1], values[5:]])


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize(
    "save",
    [
        *map(written, ["%.15g", "%.7g", "%.2g", "%.4f", "%.2f"]),
        lambda values: np.trunc(values * 100) / 100,
        edited,
    ],
    ids=["R", "single", "two digits", "four decimals", "two decimals", "cut off", "edited"],
)
def test_a_file_is_known_again_and_a_close_model_is_not(model, save):
    values, close = model(SIGNAL), model(SIGNAL + 0.05 * OTHER)
    assert are_same_predictions(values, save(values))
    assert are_same_predictions(save(values), values)
    assert are_same_predictions(values.round(5), save(values))
    assert not are_same_predictions(values, save(close))


@pytest.mark.parametrize("rounded", [np.floor, np.ceil, np.trunc])
def test_numbers_of_both_signs_may_be_rounded_in_any_direction(rounded):
    assert are_same_predictions(200 * SIGNAL, rounded(200 * SIGNAL))
    assert not are_same_predictions(200 * SIGNAL + 2 * OTHER, rounded(200 * SIGNAL))


def test_a_large_file_is_judged_by_all_of_its_rows():
    values = np.random.default_rng(1).normal(size=20_000)
    assert are_same_predictions(values, values.round(1))
    assert not are_same_predictions(values, values[::-1])
    assert not are_same_predictions(values, np.where(np.arange(20_000) % 2, -values, values))


def test_labels_and_constants_must_be_equal():
    for labels in (SIGNAL > 0, np.digitize(SIGNAL, [-1, 0, 1])):
        labels = labels.astype(float)
        assert are_same_predictions(labels, labels.copy())
        assert not are_same_predictions(labels, np.concatenate([[labels[0] + 1], labels[1:]]))
    assert not are_same_predictions(np.zeros(2000), MODELS["rare events"](SIGNAL))
    assert not are_same_predictions(SIGNAL, SIGNAL[1:])


def test_rows_that_most_models_put_at_zero_prove_nothing():
    first, second = (np.where(np.arange(2000) < 150, np.abs(index), 0) for index in (SIGNAL, OTHER))
    assert not are_same_predictions(first, second)


def test_one_wild_prediction_does_not_make_all_files_alike():
    assert not are_same_predictions(np.append(SIGNAL, 1e300), np.append(OTHER, 1e300))


def test_a_small_shift_or_stretch_makes_no_new_file():
    wages = MODELS["wages"](SIGNAL)
    assert are_same_predictions(wages, wages + 5)
    assert are_same_predictions(wages, (wages * 1.02).round(2))
    assert not are_same_predictions(wages, wages + 200)


def test_where_only_the_order_counts_no_rising_transform_makes_a_new_file():
    chances, close = (MODELS["rare events"](index) for index in (SIGNAL, SIGNAL + 0.05 * OTHER))
    assert are_same_predictions(chances, np.log(chances), only_order_counts=True)
    assert not are_same_predictions(chances, np.log(chances))
    assert not are_same_predictions(chances, np.log(close), only_order_counts=True)
