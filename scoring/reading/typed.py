"""Reads the formats whose columns have types into a grid of text: Parquet, Stata, R, SPSS and SAS."""

import hashlib
import io
import json
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, Limits
from scoring.reading.child import run_parser
from scoring.reading.columns import TypedColumn, as_batch, labels_of
from scoring.reading.formats import Format, damaged, empty, not_a_table
from scoring.reading.grid import Cells, Grid, tidy
from scoring.reading.options import Reading, listed_encoding
from scoring.reading.sizes import check_shape, check_unpacked
from scoring.reading.value_labels import with_labels
from scoring.reading.wording import listing, quote

_BATCH_ROWS = 1 << 16
_BATCH_CELLS = 1 << 21
_MAX_RECENT = 8
_MAX_RECENT_BYTES = 4 * MEGABYTE
_recent: dict[object, tuple[list[str], list[str], bytes]] = {}


def read_typed(data: bytes, found: Format, limits: Limits, rows: int | None, reading: Reading) -> Grid:
    notes: list[str] = []
    if found is Format.PARQUET:
        batches = _parquet_batches(data, limits, rows, notes)
    elif found is Format.STATA:
        batches = _stata_batches(data, limits, rows)
    else:
        batches = _package_batches(data, found, limits, rows, reading, notes)
    try:
        return _grid(batches, limits, rows, reading).noting(*dict.fromkeys(notes))
    except Refusal:
        raise
    except Exception as error:  # No library says what it raises on a damaged file, and it varies widely.
        raise damaged(found) from error


def _grid(batches: Iterable[pa.RecordBatch], limits: Limits, rows: int | None, reading: Reading) -> Grid:
    texts: list[list[Cells]] = []
    schema = pa.schema([])
    size = length = 0
    for batch in batches:
        schema, length = batch.schema, length + batch.num_rows
        check_shape(length, len(schema), limits)
        _check_flat(schema)
        size += sum(map(_decoded_size, batch.columns))
        check_unpacked(size, limits)
        texts.append([tidy(pa.chunked_array([_text(column)])) for column in batch.columns])
        if rows and length >= rows:
            break
    if not schema or not length:
        raise empty(_("The table is empty."))
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
        for parts in zip(*texts, strict=True)
    ]
    grid = Grid([name.strip() for name in schema.names], columns, np.arange(2, length + 2))
    return with_labels(grid, list(map(labels_of, schema)), limits, reading)


def _check_flat(schema: pa.Schema) -> None:
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        message = _(
            "Each cell of {nested} holds a list or array. Write one value in each cell.",
            nested=listing(nested),
        )
        raise Refusal(Fault("array_in_cell", message))


def _package_batches(
    data: bytes, found: Format, limits: Limits, rows: int | None, reading: Reading, notes: list[str]
) -> Iterator[pa.RecordBatch]:
    sheet, encoding = reading.options.sheet, reading.options.encoding
    arguments = limits.unpacked_bytes, rows or limits.rows + 1, found, sheet, listed_encoding(encoding) or ""
    tables, names, stream = _exported(data, found, arguments)
    reading.choose_sheet(names)
    if found is not Format.SPSS_PORTABLE:
        reading.used.add(("encoding", encoding))
    if not tables:
        raise not_a_table(_("an R object with no data frame, matrix or series in it"))
    if len(tables) > 1:
        message = _(
            "The R file holds several tables: {tables}. Keep only the one that you mean.",
            tables=listing(tables),
        )
        raise Refusal(Fault("several_tables", message))
    if len(names) > 1:
        notes.append(_("Of the R file's tables, {name} was read.", name=quote(tables[0])))
    batch = pa.ipc.open_stream(stream).read_next_batch()
    batch.validate(full=True)
    yield batch


def _exported(
    data: bytes, found: Format, arguments: tuple[object, ...]
) -> tuple[list[str], list[str], bytes]:
    """The parser's answer. The last few are kept, as each step of creating a competition asks again."""
    key = hashlib.sha256(data).digest(), arguments
    if not (answer := _recent.get(key)):
        answer = run_parser(str(Path(__file__).with_name("package_export.py")), data, found, *arguments)
        if len(answer[2]) <= _MAX_RECENT_BYTES:
            _recent[key] = answer
            for old in list(_recent)[:-_MAX_RECENT]:
                _recent.pop(old, None)
    return answer


def _parquet_batches(
    data: bytes, limits: Limits, rows: int | None, notes: list[str]
) -> Iterator[pa.RecordBatch]:
    from pyarrow import parquet  # slow to import

    file = parquet.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    check_shape(metadata.num_rows, metadata.num_columns, limits)
    _check_flat(pa.schema(field for field in schema if not _extension(field)[0]))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks), limits)

    # A long text stored once can stand for millions of cells. Most text is kept as a dictionary until it is
    # measured; the rest is read in batches that would fit even if every cell were as large as its column.
    # Arrow can't make a dictionary of text in either delta encoding, though this one repeats nothing.
    plain = {c.path_in_schema for c in chunks if "DELTA_LENGTH_BYTE_ARRAY" in c.encodings}
    unbounded = [
        c
        for c in chunks
        if "DELTA_BYTE_ARRAY" in c.encodings
        or c.physical_type.startswith("FIXED")
        or (c.path_in_schema in plain and any("DICTIONARY" in each for each in c.encodings))
    ]
    widest = {
        c.path_in_schema: c.total_uncompressed_size
        for c in sorted(unbounded, key=lambda c: c.total_uncompressed_size)
    }
    batch_rows = min(_batch_rows(len(schema), rows), limits.unpacked_bytes // (sum(widest.values()) + 1))
    file = parquet.ParquetFile(
        pa.BufferReader(data), read_dictionary=list({c.path_in_schema for c in chunks} - {*widest, *plain})
    )
    start = 0
    for batch in file.iter_batches(max(batch_rows, 1), use_threads=False):
        columns = [
            _as_meant(field, column, notes) for field, column in zip(schema, batch.columns, strict=True)
        ]
        yield _with_range_index(
            pa.record_batch(columns, names=schema.names), schema.pandas_metadata or {}, start
        )
        start += batch.num_rows


def _with_range_index(batch: pa.RecordBatch, pandas_metadata: dict[str, Any], start: int) -> pa.RecordBatch:
    """Adds a named index of evenly spaced integers, which pandas stores as a rule and not a column."""
    for index in pandas_metadata.get("index_columns", []):
        if isinstance(index, dict) and index["name"]:
            values = index["start"] + index["step"] * np.arange(start, start + batch.num_rows)
            batch = batch.add_column(0, str(index["name"]), pa.array(values))
    return batch


def _extension(field: pa.Field) -> tuple[str, Any]:
    """The name and details of one of pandas' own types. Arrow knows them only once pandas has told it."""
    if isinstance(field.type, pa.ExtensionType):
        name, details = field.type.extension_name, field.type.__arrow_ext_serialize__()
    else:
        given = field.metadata or {}
        name, details = (
            given.get(b"ARROW:extension:name", b"").decode(),
            given.get(b"ARROW:extension:metadata"),
        )
    return (name, json.loads(details)) if name in ("pandas.period", "pandas.interval") else ("", None)


def _as_meant(field: pa.Field, column: pa.Array, notes: list[str]) -> pa.Array:
    """A column whose stored values are only a code for periods, intervals, durations or UUIDs."""
    if field.type == pa.uuid():
        return pa.array([value and str(value) for value in column.to_pylist()], pa.string())
    name, details = _extension(field)
    column = getattr(column, "storage", column)
    if name == "pandas.period":
        import pandas as pd  # slow to import

        periods = pd.PeriodIndex.from_ordinals(column.fill_null(0).to_numpy(), freq=details["freq"])
        # A week is written as its first and last day, of which the last names it.
        texts = [text.rpartition("/")[2] for text in periods.astype(str)]
        return pa.array(texts, pa.string(), mask=column.is_null().to_numpy(zero_copy_only=False))
    if name == "pandas.interval":
        start = "[" if details["closed"] in ("left", "both") else "("
        end = "]" if details["closed"] in ("right", "both") else ")"
        left, right = map(_text, column.flatten())
        return pc.binary_join_element_wise(start, left, ", ", right, end, "")
    if pa.types.is_duration(column.type):
        notes.append(_("The durations in {column} are given in days.", column=quote(field.name)))
        in_a_day = np.timedelta64(1, "D") / np.timedelta64(1, column.type.unit)
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), in_a_day)
    return column


def _stata_batches(data: bytes, limits: Limits, rows: int | None) -> Iterator[pa.RecordBatch]:
    import pandas as pd  # slow to import

    with (
        warnings.catch_warnings(),
        pd.read_stata(io.BytesIO(data), iterator=True, convert_categoricals=False) as reader,
    ):
        warnings.simplefilter("ignore")
        labels = reader.variable_labels()
        check_shape(0, len(labels), limits)
        sets = reader.value_labels()
        # pandas has no public way to tell which set of labels a column uses.
        value_labels = dict(zip(labels, map(sets.get, reader._lbllist), strict=True))
        while True:
            try:
                frame = reader.read(_batch_rows(len(labels), rows))
            except StopIteration:
                return
            if frame.empty:
                return
            yield as_batch(
                [
                    TypedColumn(name, _from_pandas(frame[name]), labels[name], value_labels[name])
                    for name in frame
                ]
            )


def _from_pandas(column: Any) -> pa.Array:
    values = pa.array(column)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def _batch_rows(width: int, rows: int | None) -> int:
    return min(rows or _BATCH_ROWS, _BATCH_ROWS, _BATCH_CELLS // max(width, 1) + 1)


def _decoded_size(column: pa.Array) -> int:
    if not pa.types.is_dictionary(column.type):
        return int(column.nbytes)
    lengths = pc.binary_length(column.dictionary.cast(pa.string())).take(column.indices)
    return int(pc.sum(lengths, min_count=0).as_py()) + 4 * len(column)


def _text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_floating(column.type):
        # Whole numbers are written in full, where a cast would give 1e+10.
        wide = column.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 1e15))
        return pc.if_else(
            whole, wide.cast(pa.int64(), safe=False).cast(pa.string()), column.cast(pa.string())
        )
    if pa.types.is_timestamp(column.type):
        text = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
        return pc.replace_substring_regex(text, " 00:00:00$", "")
    if pa.types.is_time(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "TRUE", "FALSE")
    text = column.cast(pa.string())
    text.validate(full=True)
    return text
