import numpy as np
import pytest
from scipy.special import expit, ndtr

from scoring.shapes import shape_for
from scoring.similarity import Sign, find_copies
from scoring.task import Needs
from tests.scoring.baselines.tables import rows_of
from tests.scoring.similarity.classroom import (
    AGE,
    LINEAR,
    NUMBERS,
    REGION,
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

CLASS = [honest(seed) for seed in range(12)]
SOURCE = CLASS[3]


def check(files, task=NUMBERS, needs=Needs.NUMBER, teams=None, rows=ROWS, **options):
    sent = entries([values[:rows] for values in files], teams)
    return find_copies(sent, rows_of(TEST, 0, rows), shape_for(needs, task), **options)


@pytest.mark.parametrize("rows", [ROWS, 200, 40, 5])
def test_honest_files_are_not_flagged_however_correlated(rows):
    assert np.corrcoef(CLASS)[0, 1] > 0.95
    assert check(CLASS, rows=rows).findings == ()


@pytest.mark.parametrize(
    ("copy", "sign"),
    [
        (SOURCE, Sign.IDENTICAL),
        (3 * SOURCE - 1, Sign.SAME_ORDER),
        (np.exp(SOURCE), Sign.SAME_ORDER),
        (SOURCE.round(2), Sign.SAME_RESIDUALS),
        (0.8 * SOURCE + 0.2 * LINEAR, Sign.SAME_RESIDUALS),
        (SOURCE + 0.01 * noise(1), Sign.ADDED_NOISE),
        (SOURCE + 0.15 * noise(1), Sign.ADDED_NOISE),
        (SOURCE * (1 + 0.02 * noise(1)), Sign.ADDED_NOISE),
        (SOURCE + (np.arange(ROWS) % 500 == 0) / 2, Sign.EDITED),
        (SOURCE + (np.arange(ROWS) % 50 == 0) * 1e40, Sign.EDITED),
    ],
)
def test_a_disguised_copy_is_caught_and_nobody_else(copy, sign):
    (finding,) = check([*CLASS, copy]).findings
    assert (finding.sign, finding.teams, finding.submissions) == (sign, (3, 12), (103, 112))
    assert finding.times[0] < finding.times[1]


@pytest.mark.parametrize("passed_on", [False, True])
def test_a_ring_of_three(passed_on):
    second = SOURCE + 0.08 * noise(1)
    third = (second if passed_on else SOURCE) + 0.08 * noise(2)
    found = {finding.teams for finding in check([*CLASS, second, third]).findings}
    assert found == {(3, 12), (12 if passed_on else 3, 13)}


@pytest.mark.parametrize("rows", [ROWS, 40])
@pytest.mark.parametrize(
    "model",
    [
        LINEAR,
        LINEAR.round(1),
        np.exp(LINEAR),
        expit(LINEAR - 4),
        expit(LINEAR - 4).round(2),
        ndtr(LINEAR - 3),
        (LINEAR / 2 - 0.8).clip(0, 1),
        LINEAR + AGE * (REGION == 2) / 40,
    ],
    ids=["ols", "rounded", "log-linear", "logit", "rounded logit", "probit", "clipped", "interaction"],
)
def test_thirty_students_with_the_same_plain_model_are_one_unflagged_group(model, rows):
    other_software = model * (1 + 1e-15 * np.sign(noise(0))) if len(np.unique(model)) == ROWS else model
    copies = check([*[model] * 20, *[other_software] * 10, *CLASS[:3]], rows=rows)
    assert copies.findings == ()
    assert [group.teams for group in copies.groups] == [tuple(range(30))]


def test_a_published_baseline_is_free_to_all():
    files = [*CLASS, SOURCE, SOURCE.round(2), 2 * SOURCE, SOURCE + 0.05 * noise(1), SOURCE + 0.05 * noise(2)]
    assert check(files).findings != ()
    assert check(files, baselines=[SOURCE]).findings == ()


def test_constants_and_a_teams_own_files_are_not_copies():
    files = [np.ones(ROWS), np.ones(ROWS), SOURCE, SOURCE, SOURCE.round(2), SOURCE + noise(1) / 20]
    assert check(files, teams=[1, 2, 3, 3, 3, 3]).findings == ()


def test_many_copies_between_two_teams_make_one_finding():
    (finding,) = check(CLASS[:3] * 2, teams=[7, 7, 7, 2, 2, 2]).findings
    assert (finding.teams, finding.evidence["matches"]) == ((7, 2), 3)


def test_probabilities_of_three_classes():
    files = [softmax(values) for values in (*CLASS, SOURCE + noise(1) / 20, LINEAR, LINEAR)]
    copies = check(files, THREE, Needs.PROBABILITY)
    assert signs(copies.findings) == [(Sign.ADDED_NOISE, (3, 12))]
    assert [group.teams for group in copies.groups] == [(13, 14)]


def test_copied_labels_are_found_also_with_some_flipped():
    files = [(values > 2.8) * 1.0 for values in (*CLASS, CLASS[5], LINEAR, LINEAR)]
    flipped = np.where(noise(1) > 1.7, 1 - files[3], files[3])
    copies = check([*files, flipped], TWO, Needs.LABEL)
    assert signs(copies.findings) == [(Sign.IDENTICAL, (5, 12)), (Sign.ADDED_NOISE, (3, 15))]
    assert [group.teams for group in copies.groups] == [(13, 14)]


@pytest.mark.parametrize("rows", [200, 400, ROWS])
def test_a_copy_does_not_cast_suspicion_on_a_lookalike_of_its_source(rows):
    first, second = SOURCE + 0.05 * noise(1), SOURCE + 0.05 * noise(2)
    files = [*CLASS[4:], first, second, first + 0.002 * noise(3)]
    assert [finding.teams for finding in check(files, rows=rows).findings] == [(8, 10)]


def test_series_of_very_different_sizes_do_not_make_all_forecasts_alike():
    series = np.arange(ROWS) // 10
    files = [(100 + values) * np.exp(2 * noise(7)[series]) for values in CLASS]
    found = check([*files, (files[2] + files[5]) / 2], series=series).findings
    assert signs(found) == [(Sign.BLEND, (2, 5, 12))]
