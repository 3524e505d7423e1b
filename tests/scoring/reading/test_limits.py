import gzip
import tracemalloc

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from scoring.limits import MEGABYTE, TOO_LARGE, Limits
from scoring.reading import peek_table, read_table
from tests.scoring.reading.files import refusal_of, workbook, written, zipped

LIMITS = Limits(upload_bytes=3 * MEGABYTE, unpacked_bytes=4 * MEGABYTE, rows=50, columns=5)
FORMATS = {
    "CSV": lambda frame: frame.to_csv(index=False).encode(),
    "Parquet": lambda frame: written(frame.to_parquet),
    "Stata": lambda frame: written(frame.to_stata, write_index=False),
    "workbook": lambda frame: workbook(data=[list(frame), *frame.to_numpy().tolist()]),
}


def frame_of(rows, columns):
    return pd.DataFrame({f"x{index}": range(rows) for index in range(columns)})


def assert_too_large(data, words):
    codes, message = refusal_of(read_table, data, LIMITS)
    assert codes == [TOO_LARGE]
    assert words in message


@pytest.mark.parametrize("name", FORMATS)
def test_rows_and_columns_are_limited_exactly(name):
    write = FORMATS[name]
    assert read_table(write(frame_of(50, 5)), LIMITS).cells.shape == (50, 5)
    assert_too_large(write(frame_of(51, 5)), "more rows than the limit of 50")
    assert_too_large(write(frame_of(50, 6)), "more columns than the limit of 5")


def test_the_upload_is_limited():
    assert_too_large(b"x" * (LIMITS.upload_bytes + 1), "3 MB")


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})], ids=["gzip", "zip"])
def test_a_bomb_is_refused_without_being_unpacked(pack):
    bomb = zipped({"inner": pack(b"1,2\n" * 10 * MEGABYTE)})
    tracemalloc.start()
    try:
        assert_too_large(bomb, "4 MB")
        assert tracemalloc.get_traced_memory()[1] < 3 * LIMITS.unpacked_bytes
    finally:
        tracemalloc.stop()


def test_archives_nest_only_so_deep():
    data = b"a,b\n1,2\n"
    for _ in range(5):
        data = gzip.compress(data)
    assert_too_large(data, "nested")


def test_a_workbook_with_a_far_cell_is_refused():
    assert_too_large(workbook(data={"A1": "id", "XFD1048576": 1}), "range of cells")


def test_a_long_text_stored_once_in_parquet_counts_for_every_cell():
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 40), pa.array(["x" * MEGABYTE]))
    assert_too_large(written(lambda file: parquet.write_table(pa.table({"x": column}), file)), "4 MB")


def test_very_wide_lines_are_refused():
    assert_too_large(b"a," * 100_000, "columns")
    assert_too_large(b"a," * MEGABYTE, "1 MB")
    assert_too_large(b"a,b\n" + b"1,2\n" * 40 + b"3," + b"x" * (5 * MEGABYTE // 2) + b"\n", "1 MB")


def test_a_peek_counts_the_rows_that_it_does_not_read():
    file = b"a,b\n" + b"1,2\n" * 1_200_000
    assert refusal_of(peek_table, file, Limits(rows=1_100_000))[0] == [TOO_LARGE]
    assert len(peek_table(file.replace(b"\n", b"\n\n"), Limits(rows=1_200_000)).cells) == 1000
