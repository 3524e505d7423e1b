import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from scoring.faults import Refusal
from scoring.matching import SubmissionSpec
from scoring.predictions import read_predictions
from scoring.shapes import shape_for
from scoring.task import Kind, Needs, Task
from tests.scoring.reading.files import refusal_of

IDS = ("99999", "100000", "100001")
WAGE = Task(Kind.REGRESSION, "id", "y", train_range=(50, 9000))
CLAIM = Task(Kind.BINARY, "id", "y", ("0", "1"))
PET = Task(Kind.BINARY, "id", "y", ("cat", "dog"))
MODE = Task(Kind.MULTICLASS, "id", "y", ("bus", "car", "on foot"))


def read(text, task=WAGE, needs=Needs.NUMBER, ids=IDS):
    return read_predictions(
        text.encode(),
        SubmissionSpec(task, pa.array(ids), pa.array(["11", "12", "14"])),
        shape_for(needs, task),
    )


def file_of(*cells, header="id,y", ids=IDS):
    return "\n".join([header, *(f"{id_},{cell}" for id_, cell in zip(ids, cells, strict=True))]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        "y,id\n300,100001\n1250.5,99999\n80.25,100000\n",
        " ID , .pred\n99999,1250.5\n100000,80.25\n100001,300",
        "key,guess,model\n99999,1250.5,ols\n100000,80.25,ols\n100001,300,ols\n",
        "99999,1250.5\n100000,80.25\n100001,300\n",
        "99999;1250,5\n100000;80,25\n100001;300\n",
        "0,99999,1250.5\n1,100000,80.25\n2,100001,300\n",
        ",0,1\n0,99999.0,1250.5\n1,100000.0,80.25\n2,100001.0,300.0\n",
        ",0\n99999,1250.5\n100000,80.25\n100001,300\n",
        '"x"\n"99999" 1250.5\n"100000" 80.25\n"100001" 300\n',
        '"id" "y"\n"7" 99999 1250,5\n"8" 1e+05 80,25\n"9" 100001 300\n',
        '"id","y"\n"7",99999,1250.5\n"8",1e+05,80.25\n"9",100001,300\n',
        "# id y\n9.999900000000000000e+04 1.2505e+03\n1.000000000e+05 8.025e+01\n1.00001e+05 3e+02\n",
        "   9.9999000e+04   1.2505e+03\r\n   1.0000000e+05   8.025e+01\r\n   1.0000100e+05   3.0e+02\r\n",
        "id;y\n99.999;1.250,50 €\n100.000;80,25 €\n100.001;300,00 €\n",
        "Author,Ada\nRows,3\nid,y\n99999,1250.5\n100000,80.25\n100001,300\n",
        "id,age,y\n99999,31,1250.5\n100000,45,80.25\n100001,52,300\n",
        file_of("[1250.5]", "tensor(80.2500)", "np.float64(300.0)"),
        file_of('"tensor([1250.5], grad_fn=<AddBackward0>)"', "80.25f0", '"array([300.], dtype=float32)"'),
    ],
)
def test_other_spellings_give_the_clean_values(text):
    assert read(text).values.tolist() == [1250.5, 80.25, 300]


def test_a_clean_file_has_no_notes_and_a_repaired_one_says_what_was_done():
    assert read(file_of(100, 200, 300)).notes == ()
    notes = " ".join(read("id;y\n99999;100,5\n1e+05;200\n100001;300\n").notes)
    assert "“1e+05” as “100000”" in notes
    assert "decimal commas" in notes


@pytest.mark.parametrize(
    ("ids", "typed"),
    [
        (("007", "012", "0"), ("7", "12", "0")),
        (("007", "7", "NA"), ("007", "7", "NA")),
        (("1234567890123456789", "1234567890123456788", "-5"),) * 2,
        (("0013_01", "1301", "Ab"), ("0013_01", "1301.0", "AB")),
        (("2024-01-02", "2024-02-01", "2024-01-13"), ("02/01/2024", "01/02/2024", "13/01/2024")),
        (("2024-01-02", "2024-02-01", "2024-01-13"), ("1/2/24", "2/1/24", "1/13/24")),
        (("02/01/2024", "01/02/2024", "13/01/2024"), ("01/02/2024", "02/01/2024", "01/13/2024")),
        (("2024-01-02", "2024-02-01", "2024-01-13"), ("02jan2024", "01feb2024", "13jan2024")),
        (("2024-01-02", "2024-02-01", "2024-01-13"), ("45293", "45323", "45304")),
        (
            ("2024-01-02 13:00:00", "2024-01-02 01:00:00", "2024-01-03"),
            ("1/2/2024 1:00 PM", "1/2/2024 1:00 AM", "1/3/2024"),
        ),
    ],
)
def test_ids_match_in_the_one_spelling_that_fits(ids, typed):
    assert read(file_of(3, 2, 1, ids=typed[::-1]), ids=ids).values.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("ids", "typed", "codes", "words"),
    [
        (
            IDS,
            ("99999", "99999", "5"),
            ["unknown_ids", "repeated_ids", "missing_ids"],
            "“99999” on lines 2 and 3",
        ),
        (IDS, ("0", "1", "2"), ["unknown_ids", "missing_ids"], "row numbers"),
        (IDS, ("11", "12", "14"), ["unknown_ids", "missing_ids"], "training file"),
        (IDS, ("99999", "", "100001"), ["unknown_ids", "missing_ids"], "an empty cell on line 3"),
        (("007", "7", "8"), ("7", "7", "8"), ["repeated_ids", "missing_ids"], "“007”"),
        (("0013_01", "2", "3"), ("1301", "2", "3"), ["unknown_ids", "missing_ids"], "“1301”"),
        (
            ("1234567890123456789", "2", "3"),
            ("1.23457E+18", "2", "3"),
            ["unknown_ids", "missing_ids"],
            "lost digits",
        ),
        (
            ("2024-01-02", "2024-02-01", "2024-03-03"),
            ("1/2/2024", "2/1/2024", "3/3/2024"),
            ["ambiguous_ids"],
            "two ways",
        ),
    ],
)
def test_bad_ids_are_refused(ids, typed, codes, words):
    found, message = refusal_of(read, file_of(1, 2, 3, ids=typed), ids=ids)
    assert found == codes
    assert words in message


def test_row_numbers_never_pass_for_ids():
    assert refusal_of(read, '"","x"\n"1",5\n"2",6\n"3",7\n', ids=("3", "1", "2"))[0] == ["no_id_column"]


@pytest.mark.parametrize(
    ("text", "task", "needs", "values"),
    [
        (file_of("TRUE", "no", "1.0"), CLAIM, Needs.LABEL, [1, 0, 1]),
        (file_of("Dog", "['cat']", "dog"), PET, Needs.LABEL, [1, 0, 1]),
        (file_of("dog", "cat", "dog"), PET, Needs.SCORE, [1, 0, 1]),
        (file_of(1, 2, 1), Task(Kind.BINARY, "id", "y", ("2", "1")), Needs.SCORE, [1, 0, 1]),
        (file_of("25%", "50%", "100%"), CLAIM, Needs.PROBABILITY, [0.25, 0.5, 1]),
        (
            file_of(".25,.75", ".5,.5", "1,0", header="id,.pred_dog,.pred_cat"),
            PET,
            Needs.SCORE,
            [0.25, 0.5, 1],
        ),
        (
            file_of(".5,.3,.2", "1,0,0", "0,1,0", header="id,on.foot,bus,Car"),
            MODE,
            Needs.PROBABILITY,
            [[0.3, 0.2, 0.5], [0, 0, 1], [1, 0, 0]],
        ),
    ],
)
def test_labels_and_probabilities(text, task, needs, values):
    assert read(text, task, needs).values.tolist() == values


@pytest.mark.parametrize(
    ("text", "task", "needs", "codes", "words"),
    [
        (file_of("NA", "", "#DIV/0!"), WAGE, Needs.NUMBER, ["missing_values"], "“NA” on line 2"),
        (
            file_of("-Inf", "1e200", "x"),
            WAGE,
            Needs.NUMBER,
            ["not_numbers", "infinite_values", "huge_values"],
            "line 4",
        ),
        (file_of(1, -1, 0), WAGE, Needs.NON_NEGATIVE, ["out_of_range"], "“-1” on line 3"),
        (file_of(1, 2, 0), WAGE, Needs.POSITIVE, ["out_of_range"], "“0” on line 4"),
        (file_of(1, 2, "[1 2 3]"), WAGE, Needs.NUMBER, ["array_in_cell"], "line 4"),
        (file_of(1, 2, "(3)"), WAGE, Needs.NUMBER, ["not_numbers"], "“(3)”"),
        (file_of(950, '"1,250"', 3), WAGE, Needs.NUMBER, ["ambiguous_numbers"], "1.250 or 1250"),
        (
            'id,y\n99999.0,"1,001"\n100000.0,"2,500"\n100001.0,3\n',
            WAGE,
            Needs.NUMBER,
            ["ambiguous_numbers"],
            "1001",
        ),
        (file_of(1.5, '"2,5"', 3.5), WAGE, Needs.NUMBER, ["ambiguous_numbers"], "“2,5” on line 3"),
        (file_of("1,5", "2,5", "3,5", header="key,y"), WAGE, Needs.NUMBER, ["ragged_rows"], "decimal point"),
        (
            file_of("1,2", "3,4", "5,6", header="id,ols,lasso"),
            WAGE,
            Needs.NUMBER,
            ["several_predictions"],
            "lasso",
        ),
        (
            file_of("31,NA", "45,NA", "52,NA", header="id,age,pred"),
            WAGE,
            Needs.NUMBER,
            ["several_predictions"],
            "age",
        ),
        (
            file_of("0,2", "0,4", "0,6", header="id,y,pred"),
            WAGE,
            Needs.NUMBER,
            ["several_predictions"],
            "pred",
        ),
        ("id\n99999\n100000\n100001\n", WAGE, Needs.NUMBER, ["no_prediction_column"], "“y”"),
        ("y\n1.5\n2.5\n3.5\n", WAGE, Needs.NUMBER, ["no_id_column"], "“id”"),
        ("id,y\n99999,1\nid,y\n100000,2\n100001,3\n", WAGE, Needs.NUMBER, ["repeated_header"], "line 3"),
        ("id,y\n", WAGE, Needs.NUMBER, ["empty_file"], "empty"),
        (file_of(0.1, 1.2, 0.3), CLAIM, Needs.PROBABILITY, ["out_of_range"], "between 0 and 1"),
        (file_of(0.1, 0.2, 0.3), CLAIM, Needs.LABEL, ["not_labels"], "probability"),
        (file_of(1, 2, 1), CLAIM, Needs.LABEL, ["unknown_labels"], "factor codes"),
        (
            file_of("cat", "cow", "NA"),
            PET,
            Needs.LABEL,
            ["missing_values", "unknown_labels"],
            "“cat” and “dog”",
        ),
        (file_of(0.1, 0.2, 0.3, header="id,prob_cat"), PET, Needs.SCORE, ["wrong_class"], "“dog”"),
        (file_of(".1,.2", ".5,.5", "1,0", header="id,p0,p1"), CLAIM, Needs.SCORE, ["bad_sum"], "line 2"),
        (file_of("bus", "car", "bus"), MODE, Needs.PROBABILITY, ["missing_class_columns"], "“on foot”"),
    ],
)
def test_bad_values_are_refused(text, task, needs, codes, words):
    found, message = refusal_of(read, text, task, needs)
    assert found == codes
    assert words in message


def test_every_fault_comes_at_once_and_briefly():
    ids = [str(number) for number in range(1000, 6000)]
    text = file_of(*["z" * 300] * 5000, ids=[f"{id_}{'x' * 300}" for id_ in ids])
    codes, message = refusal_of(read, text, ids=ids)
    assert codes == ["unknown_ids", "missing_ids", "not_numbers"]
    assert len(message) < 1000


@pytest.mark.parametrize(
    ("cells", "task", "needs", "words"),
    [
        ((0, 1, 1), CLAIM, Needs.SCORE, "hard 0/1"),
        ((-2, 0.5, 3), CLAIM, Needs.SCORE, "outside 0–1"),
        ((500, 500, 500), WAGE, Needs.NUMBER, "constant"),
        ((5.5, 6.1, 7.2), WAGE, Needs.NUMBER, "logs"),
    ],
)
def test_doubtful_predictions_are_kept_as_sent_with_a_note(cells, task, needs, words):
    predictions = read(file_of(*cells), task, needs)
    assert predictions.values.tolist() == list(cells)
    assert [words in note for note in predictions.notes] == [True]


def test_small_counts_are_not_taken_for_logs():
    assert read(file_of(1.5, 2.5, 4), Task(Kind.REGRESSION, "id", "y", train_range=(0, 77))).notes == ()


def test_aligned_values_meet_the_same_bounds():
    shape_for(Needs.PROBABILITY, CLAIM).check(np.array([0.0, 1.0]))
    assert refusal_of(shape_for(Needs.PROBABILITY, CLAIM).check, np.array([np.nan, 2]))[0] == [
        "missing_values",
        "out_of_range",
    ]
    assert refusal_of(shape_for(Needs.PROBABILITY, MODE).check, np.array([0.5]))[0] == ["wrong_shape"]
    assert refusal_of(shape_for(Needs.LABEL, MODE).check, np.array([3.0]))[0] == ["unknown_labels"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    rows=st.dictionaries(st.integers(0, 10**6), st.integers(-(10**7), 10**7), min_size=2, max_size=8),
    separator=st.sampled_from([",", ";", "\t", " ", ", "]),
    marks=st.sampled_from([".,", ",.", ". ", ",\u00a0"]),
    id_format=st.sampled_from(["{}", "{:.1f}", "{:.18e}", '"{}"']),
    value_format=st.sampled_from(["{}", "{:.3f}", "{:,.3f}", "{:,.12g}", "{:.12e}"]),
    header=st.sampled_from([("id", "y"), ("ID", "pred"), ("key", "value"), None]),
    is_swapped=st.booleans(),
    has_index=st.booleans(),
    title=st.sampled_from(["", "My predictions\n\n"]),
)
def test_any_spelling_gives_the_clean_values_or_says_that_it_is_ambiguous(
    rows, separator, marks, id_format, value_format, header, is_swapped, has_index, title
):
    # Whole thousands alone, written as 1.000, are byte for byte a clean file of other values.
    assume(value_format != "{:,.12g}" or any(value % 1000 for value in rows.values()))
    # With no expected name to go by, 0,127 123.0 is also the two cells 0 and 127 123.0.
    assume(separator != " " or marks[0] == "." or header in (("id", "y"), ("ID", "pred")))

    def spell(thousandths):
        cell = value_format.format(thousandths / 1000).translate(str.maketrans(".,", marks))
        return f'"{cell}"' if separator[0] in cell else cell

    lines = [header] * bool(header) + [(id_format.format(id_), spell(value)) for id_, value in rows.items()]
    lines = [line[::-1] if is_swapped else line for line in lines]
    if has_index and header:
        lines = [(f'"{number or ""}"', *line) for number, line in enumerate(lines)]
    text = title + "\n".join(map(separator.join, lines))
    try:
        values = read(text, ids=[str(id_) for id_ in sorted(rows)]).values
    except Refusal as refusal:
        outcome = {fault.code for fault in refusal.faults}
        assert outcome <= {"ambiguous_numbers", "ambiguous_ids"}, text
    else:
        assert values.tolist() == [rows[id_] / 1000 for id_ in sorted(rows)]
