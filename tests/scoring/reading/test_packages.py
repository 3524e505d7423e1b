"""The files of statistics packages, and Parquet as other programs write it."""

import gzip
import shutil
import subprocess
import sys
import uuid
from datetime import date

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import rdata
from pyarrow import parquet

from scoring.limits import MEGABYTE, TOO_LARGE, Limits
from scoring.reading import Reading, ReadOptions, read_table
from tests.scoring.reading.files import refusal_of, written, zipped

# Each of these files starts a program.
slow = pytest.mark.thorough
SURVEY = pd.DataFrame({"age": [34, 90, 51, 90], "sector": [1, 4, 5, 1], "sex": [1, 2, 2, 1]})
WORDS = {
    "age": {90: "90 or older"},
    "sector": {1: "Industry", 4: "Other", 5: "Other"},
    "sex": {1: "male", 2: "female", 9: "unknown"},
}


def columns_of(data, **options):
    return read_table(data, reading=Reading(ReadOptions(**options))).cells.to_pydict()


@pytest.fixture
def saved(tmp_path):
    def save(write, frame, **options):
        write(frame, str(tmp_path / "file"), **options)
        return (tmp_path / "file").read_bytes()

    return save


@pytest.fixture
def from_r(tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")

    def run(code):
        subprocess.run(["Rscript", "-e", f"f <- 'file'; {code}"], cwd=tmp_path, check=True)
        return (tmp_path / "file").read_bytes()

    return run


@pytest.mark.parametrize(
    "package", ["Stata", "old Stata", pytest.param("SPSS", marks=slow), pytest.param("R", marks=slow)]
)
def test_value_labels_follow_one_rule(package, saved, request):
    labels = {"column_labels": {"age": "Age in years"}, "variable_value_labels": WORDS}
    if package == "R":
        data = request.getfixturevalue("from_r")(
            "d <- data.frame(age=c(34,90,51,90), sector=c(1,4,5,1), sex=c(1L,2L,2L,1L));"
            "attributes(d$age) <- list(label='Age in years', labels=c('90 or older'=90));"
            "attr(d$sector, 'labels') <- c(Industry=1, Other=4, Other=5);"
            "attr(d$sex, 'labels') <- c(male=1L, female=2L, unknown=9L); saveRDS(d, f)"
        )
    elif package == "SPSS":
        data = saved(pyreadstat.write_sav, SURVEY, **labels)
    else:
        data = saved(pyreadstat.write_dta, SURVEY, version=15 if package == "Stata" else 12, **labels)
    table = read_table(data)
    assert table.cells.to_pydict() == {
        "age": ["34", "90", "51", "90"],
        "sector": ["Industry", "Other (4)", "Other (5)", "Industry"],
        "sex": ["male", "female", "female", "male"],
    }
    assert (table.numeric, table.labels) == ({"age"}, {"age": "Age in years"})
    assert table.value_labels == {"age": {"90": "90 or older"}}
    assert "90 or older" in table.notes[0]
    stated = columns_of(data, text_columns=("age",), number_columns=("sex",), missing_values=("sector=5",))
    assert [values[1:3] for values in stated.values()] == [
        ["90 or older", "51"],
        ["Other (4)", None],
        ["2", "2"],
    ]


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (pyreadstat.write_sav, {}),
        pytest.param(pyreadstat.write_sav, {"compress": True}, marks=slow),
        pytest.param(pyreadstat.write_por, {}, marks=slow),
        pytest.param(pyreadstat.write_xport, {"file_format_version": 5}, marks=slow),
        pytest.param(pyreadstat.write_xport, {"file_format_version": 8}, marks=slow),
    ],
)
def test_spss_and_sas_keep_dates_gaps_and_labels(saved, write, options):
    frame = pd.DataFrame({"DAY": [date(2020, 1, 31), None], "WHO": ["NA", "b"], "PAY": [None, 2.5]})
    data = saved(write, frame, column_labels={"PAY": "Hourly pay"}, **options)
    table = read_table(zipped({"readme.md": "Notes", "study.sav": data}))
    assert table.cells.to_pydict() == {"DAY": ["2020-01-31", None], "WHO": ["NA", "b"], "PAY": [None, "2.5"]}
    assert table.labels == {"PAY": "Hourly pay"}


@slow
def test_spss_has_its_own_missing_values_and_the_same_limits(saved):
    frame = pd.DataFrame({"pay": [1.5, -9, 3], "age": [1, 2, 3]})
    data = saved(pyreadstat.write_sav, frame, missing_ranges={"pay": [-9]})
    assert columns_of(data)["pay"] == ["1.5", None, "3"]
    assert refusal_of(read_table, data, Limits(rows=2))[0] == [TOO_LARGE]
    assert refusal_of(read_table, data[:200])[0] == ["damaged_file"]
    bomb = saved(pyreadstat.write_sav, pd.DataFrame({"text": ["x" * 200] * 20_000}), compress=True)
    assert refusal_of(read_table, bomb, Limits(unpacked_bytes=MEGABYTE))[0] == [TOO_LARGE]


def test_an_rds_file_gives_factors_as_labels(tmp_path):
    frame = pd.DataFrame({"tree": pd.Categorical(["oak", None, "elm"]), "height": [1.5, 2, None]})
    rdata.write_rds(tmp_path / "file", frame)
    assert columns_of((tmp_path / "file").read_bytes()) == {
        "tree": ["oak", None, "elm"],
        "height": ["1.5", "2", None],
    }


@slow
@pytest.mark.parametrize("how", ["compress='xz'", "ascii=TRUE", "version=2, compress='bzip2'"])
def test_r_types(from_r, how):
    data = from_r(
        "d <- data.frame(day=as.Date('2020-01-31') + c(0, NA), ok=c(NA, TRUE), n=1:2, who=c('Al', NA),"
        "at=as.POSIXct('2020-06-01 12:30', tz='Europe/Berlin'), town=c('\\u0141\\u00f3d\\u017a', 'b'),"
        "row.names=c('Chad', 'Peru')); d$z <- matrix(c(0.5, 1)); "
        f"class(d) <- c('tbl_df', 'tbl', 'data.frame'); saveRDS(d, f, {how})"
    )
    assert list(zip(*columns_of(data).values(), strict=True)) == [
        ("Chad", "2020-01-31", None, "1", "Al", "2020-06-01 12:30:00", "Łódź", "0.5"),
        ("Peru", None, "TRUE", "2", None, "2020-06-01 12:30:00", "b", "1"),
    ]


@slow
@pytest.mark.parametrize(
    ("series", "expected"),
    [
        ("ts(5:6, c(1999, 12), frequency=12)", {"time": ["1999-12", "2000-01"], "value": ["5", "6"]}),
        ("ts(5:6, 1871)", {"time": ["1871", "1872"], "value": ["5", "6"]}),
        (
            "ts(cbind(a=1:2, b=3:4), 2008.75, frequency=4)",
            {"time": ["2008Q4", "2009Q1"], "a": ["1", "2"], "b": ["3", "4"]},
        ),
    ],
)
def test_a_series_gets_its_times(from_r, series, expected):
    assert columns_of(from_r(f"saveRDS({series}, f)")) == expected


@slow
def test_one_of_a_workspaces_tables_is_chosen_and_nothing_is_run(from_r, tmp_path):
    data = from_r(
        ".First <- function() file.create('ran'); fit <- lm(dist ~ speed, cars); n <- 1:3;"
        "save(.First, fit, n, cars, women, file=f)"
    )
    reading = Reading()
    assert refusal_of(read_table, data, reading=reading)[0] == ["several_tables"]
    assert reading.sheets == ["cars", "women"]
    assert list(columns_of(data, sheet="women")) == ["height", "weight"]
    assert not (tmp_path / "ran").exists()


@slow
@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("x <- list(); for (i in 1:6000) x <- list(x)", TOO_LARGE),
        ("x <- structure(list(a=1:2e9), class='data.frame', row.names=c(NA, -2e9L))", TOO_LARGE),
        ("x <- data.frame(a=numeric(1e6))", TOO_LARGE),
        ("x <- data.frame(a=factor(rep(strrep('x', 1e5), 1e4)))", TOO_LARGE),
        ("x <- data.frame(a=1:2); x$b <- list(1, 2:3)", "array_in_cell"),
        ("x <- function() 1", "not_a_table"),
    ],
)
def test_r_objects_that_are_refused(from_r, code, fault):
    data = from_r(f"{code}; saveRDS(x, f)")
    assert refusal_of(read_table, data, Limits(unpacked_bytes=4 * MEGABYTE))[0] == [fault]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"% A long preface\n" * 400 + b"\n@RELATION loans\n@attribute a numeric\n@data\n1\n", "ARFF"),
        (b"# Monash\n@relation M3\n@attribute name string\n@frequency monthly\n@data\nT1:1,2\n", ".tsf"),
        (gzip.compress(b'<?xml version="1.0"?>\n<!DOCTYPE gretldata>\n<gretldata name="a">'), "gretl"),
        (b"New MicroTSP Workfile" + bytes(200), "EViews"),
        (b"**COMPRESSED** **COMPRESSED** LIB CONTROL", "SAS"),
        (bytes(12) + b"\xc2\xea\x81\x63" + bytes(200), "SAS"),
        (b"SQLite format 3\x00" + bytes(200), "SQLite"),
        (b"1 1:0.5 3:2\n-1 2:1 4:1e-3\n", "LIBSVM"),
        (b'structure(list(a = 1:2), class = "data.frame")\n', "dput"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_format_that_is_not_read_is_named(data, name):
    codes, message = refusal_of(read_table, data)
    assert codes == ["not_a_table"]
    assert name in message


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_parquet_text_in_any_encoding(encoding):
    table = pa.table({"crop": ["rye", None, "oats"], "n": ["1", "2", "3"]})
    data = written(
        lambda file: parquet.write_table(table, file, use_dictionary=False, column_encoding=encoding)
    )
    assert columns_of(data) == table.to_pydict()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.PeriodIndex(["2008Q4", None], freq="Q"), ["2008Q4", None]),
        (pd.period_range("1969-12", periods=2, freq="M"), ["1969-12", "1970-01"]),
        (pd.period_range("2020-01-01", periods=2, freq="W"), ["2020-01-05", "2020-01-12"]),
        (pd.period_range("1999", periods=2, freq="Y"), ["1999", "2000"]),
        (pd.interval_range(0, 2), ["(0, 1]", "(1, 2]"]),
        (pd.to_timedelta(["3 days", "12 hours"]), ["3", "0.5"]),
    ],
)
def test_parquet_gives_what_pandas_codes_stand_for(values, expected):
    frame = pd.DataFrame({"when": values, "y": [1, 2]})
    for each in (frame, frame.set_index("when")):
        assert columns_of(written(each.to_parquet))["when"] == expected


@slow
def test_parquet_periods_in_a_process_that_has_not_met_them():
    data = written(
        pd.DataFrame({"q": pd.period_range("2008Q1", periods=2, freq="Q"), "y": [1, 2]}).to_parquet
    )
    code = "import sys, scoring.reading as r; print(r.read_table(sys.stdin.buffer.read()).cells['q'][0])"
    assert subprocess.check_output([sys.executable, "-c", code], input=data).strip() == b"2008Q1"


def test_parquet_uuids():
    key = uuid.UUID(int=2**127 + 11)
    table = pa.table({"id": pa.array([key.bytes], pa.uuid()), "y": [1]})
    assert columns_of(written(lambda file: parquet.write_table(table, file)))["id"] == [str(key)]


@slow
def test_a_file_is_parsed_once_for_the_steps_that_read_it(tmp_path, monkeypatch):
    pyreadstat.write_sav(SURVEY, tmp_path / "survey.sav")
    content = (tmp_path / "survey.sav").read_bytes()
    first = read_table(content)
    monkeypatch.delattr(subprocess, "run")
    assert read_table(content).cells == first.cells
