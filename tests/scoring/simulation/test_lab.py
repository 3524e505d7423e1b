import numpy as np
import pytest

from scoring.faults import Refusal
from scoring.reading import read_table
from scoring.simulation import GENERATORS, decompose, generate, make_lab, read_lab_predictions
from scoring.simulation.catalogue import columns_csv

LAB = make_lab("curve", 100, 1.0, seed=7)
FITS = np.random.default_rng(0).normal(size=(500, 20))


def answer(ids=LAB.ids, fits=FITS, **extra):
    return columns_csv({**extra, "id": ids, **{f"V{index}": fit for index, fit in enumerate(fits.T)}})


def polynomial_fits(lab, degree):
    sets = [read_table(file) for name, file in lab.files().items() if name.startswith("train")]
    fits = [np.polyfit(table.numbers("x"), table.numbers("y"), degree) for table in sets]
    return np.column_stack([np.polyval(fit, lab.x["x"]) for fit in fits])


@pytest.mark.parametrize("bias", [0, 0.5])
def test_a_planted_bias_and_variance_are_recovered(bias):
    result = decompose(LAB, LAB.truth[:, None] + bias + 2 * FITS)
    assert result.variance == pytest.approx(4, rel=0.03)
    assert result.squared_bias == pytest.approx(bias**2, abs=0.05)
    assert result.expected_mse == pytest.approx(np.mean((bias + 2 * FITS) ** 2) + 1)


def test_least_squares_has_the_textbook_variance_and_a_line_has_its_known_bias():
    lab = make_lab("curve", 400, 2.0, seed=8)
    right, line = (decompose(lab, polynomial_fits(lab, degree)) for degree in (6, 1))
    assert right.variance == pytest.approx(2.0**2 * 7 / 400, rel=0.25)
    assert abs(right.squared_bias) < 0.01
    best_line = np.polyval(np.polyfit(lab.x["x"], lab.truth, 1), lab.x["x"])
    assert line.squared_bias == pytest.approx(np.mean((best_line - lab.truth) ** 2), rel=0.05)
    assert line.variance < right.variance
    assert line.noise == 4


def test_the_chart_runs_along_the_one_feature():
    chart = decompose(LAB, LAB.x["x"][:, None] + np.arange(20)).chart
    assert chart.x == sorted(chart.x)
    assert chart.fits[3] == pytest.approx(np.add(chart.x, 3))
    assert chart.mean == pytest.approx(np.add(chart.x, 9.5))


def test_identical_columns_get_a_note():
    assert "Fit each training set" in decompose(LAB, FITS[:, [0] * 20]).notes[0]


@pytest.mark.parametrize("name", GENERATORS)
def test_the_files_differ_hide_the_truth_and_include_a_valid_sample(name):
    lab = make_lab(name, 50, 1.0, seed=5)
    files, columns = lab.files(), list(GENERATORS[name].columns)
    assert len(set(files.values())) == 22
    assert read_table(files["train_20.csv"]).names == columns
    assert read_table(files["test.csv"]).names == ["id", *columns[:-1]]
    assert read_lab_predictions(files["sample_submission.csv"], lab).shape == (500, 20)
    assert lab.formula != generate(name, rows=500, seed=5).formula


def test_rows_are_matched_by_id_past_row_numbers_and_features():
    rows = np.random.default_rng(1).permutation(500)
    file = answer(LAB.ids[rows], FITS[rows], X=np.arange(1, 501), x=LAB.x["x"][rows])
    assert np.array_equal(read_lab_predictions(file.replace(b",", b";").replace(b".", b","), LAB), FITS)
    assert np.array_equal(read_lab_predictions(file, LAB), FITS)


@pytest.mark.parametrize(
    ("file", "code", "words"),
    [
        (answer(fits=FITS[:, :19]), "wrong_columns", "19 columns"),
        (answer(LAB.ids[1:], FITS[1:]), "missing_ids", "missing"),
        (answer(np.arange(1, 501)), "missing_ids", "row numbers"),
        (answer(fits=np.where(FITS[2, 4] == FITS, np.nan, FITS)), "missing_values", "“V4”.*line 4"),
        (answer(fits=np.where(FITS[2, 4] == FITS, np.inf, FITS)), "infinite_values", "“V4”.*line 4"),
    ],
    ids=["columns", "ids", "row numbers", "gap", "infinity"],
)
def test_a_faulty_file_of_lab_predictions_is_refused(file, code, words):
    with pytest.raises(Refusal, match=words) as refusal:
        read_lab_predictions(file, LAB)
    assert code in [fault.code for fault in refusal.value.faults]
