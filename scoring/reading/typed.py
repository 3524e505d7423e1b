"""Reads the formats whose columns have types, Parquet and Stata, into a grid of text."""

import io
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.limits import Limits
from scoring.reading.formats import Format, damaged, empty
from scoring.reading.grid import Cells, Grid, tidy
from scoring.reading.sizes import check_shape, check_unpacked
from scoring.reading.wording import listing

_BATCH_ROWS = 1 << 16
_BATCH_CELLS = 1 << 21


def read_typed(data: bytes, found: Format, limits: Limits, rows: int | None) -> Grid:
    batches = _parquet_batches if found is Format.PARQUET else _stata_batches
    try:
        return _grid(batches(data, limits, rows), limits, rows)
    except Refusal:
        raise
    except Exception as error:  # Neither library says what it raises on a damaged file, and it varies widely.
        raise damaged(found) from error


def _grid(batches: Iterable[pa.RecordBatch], limits: Limits, rows: int | None) -> Grid:
    texts: list[list[Cells]] = []
    names: list[str] = []
    size = length = 0
    for batch in batches:
        names, length = batch.schema.names, length + batch.num_rows
        check_shape(length, len(names), limits)
        size += sum(map(_decoded_size, batch.columns))
        check_unpacked(size, limits)
        texts.append([tidy(pa.chunked_array([_text(column)])) for column in batch.columns])
        if rows and length >= rows:
            break
    if not names or not length:
        raise empty(_("The table is empty."))
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())
        for parts in zip(*texts, strict=True)
    ]
    return Grid([name.strip() for name in names], columns, np.arange(2, length + 2))


def _parquet_batches(data: bytes, limits: Limits, rows: int | None) -> Iterator[pa.RecordBatch]:
    from pyarrow import parquet  # slow to import

    file = parquet.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    check_shape(metadata.num_rows, metadata.num_columns, limits)
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        message = _(
            "Each cell of {nested} holds a list or array. Write one value in each cell.",
            nested=listing(nested),
        )
        raise Refusal(Fault("array_in_cell", message))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks), limits)

    # A long text stored once can stand for millions of cells. Most text is kept as a dictionary until it is
    # measured; the rest is read in batches that would fit even if every cell were as large as its column.
    unbounded = [
        c for c in chunks if "DELTA_BYTE_ARRAY" in c.encodings or c.physical_type.startswith("FIXED")
    ]
    widest = {
        c.path_in_schema: c.total_uncompressed_size
        for c in sorted(unbounded, key=lambda c: c.total_uncompressed_size)
    }
    batch_rows = min(_batch_rows(len(schema), rows), limits.unpacked_bytes // (sum(widest.values()) + 1))
    file = parquet.ParquetFile(
        pa.BufferReader(data), read_dictionary=[n for n in schema.names if n not in widest]
    )
    start = 0
    for batch in file.iter_batches(max(batch_rows, 1), use_threads=False):
        yield _with_range_index(batch, schema.pandas_metadata or {}, start)
        start += batch.num_rows


def _with_range_index(batch: pa.RecordBatch, pandas_metadata: dict[str, Any], start: int) -> pa.RecordBatch:
    """Adds a named index of evenly spaced integers, which pandas stores as a rule and not a column."""
    for index in pandas_metadata.get("index_columns", []):
        if isinstance(index, dict) and index["name"]:
            values = index["start"] + index["step"] * np.arange(start, start + batch.num_rows)
            batch = batch.add_column(0, str(index["name"]), pa.array(values))
    return batch


def _stata_batches(data: bytes, limits: Limits, rows: int | None) -> Iterator[pa.RecordBatch]:
    import pandas as pd  # slow to import

    with warnings.catch_warnings(), pd.read_stata(io.BytesIO(data), iterator=True) as reader:
        warnings.simplefilter("ignore")
        width = len(reader.variable_labels())
        check_shape(0, width, limits)
        while True:
            try:
                frame = reader.read(_batch_rows(width, rows))
            except StopIteration:
                return
            if frame.empty:
                return
            yield pa.record_batch([_from_pandas(frame[name]) for name in frame], names=list(frame))


def _from_pandas(column: Any) -> pa.Array:
    if column.dtype == "category":
        # Stata may label only some of a column's values, which leaves labels and numbers mixed.
        column = column.cat.rename_categories(
            lambda label: label if isinstance(label, str) else f"{label:.15g}"
        )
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
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "TRUE", "FALSE")
    text = column.cast(pa.string())
    text.validate(full=True)
    return text
