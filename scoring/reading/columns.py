"""A column of a statistics package's file, and its labels on their way through Arrow."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa


class TypedColumn(NamedTuple):
    name: str
    values: pa.Array
    label: str = ""
    value_labels: Mapping[Any, str | None] | None = None


def as_batch(columns: Sequence[TypedColumn]) -> pa.RecordBatch:
    def field(column: TypedColumn) -> pa.Field:
        pairs = [[code, label] for code, label in (column.value_labels or {}).items() if label]
        metadata = {"podium": json.dumps([column.label or "", pairs], default=lambda code: code.item())}
        return pa.field(column.name, column.values.type, metadata=metadata)

    return pa.record_batch([column.values for column in columns], pa.schema(map(field, columns)))


def labels_of(field: pa.Field) -> tuple[str, dict[str, str]]:
    """The column's label, and its values' labels by their codes as text."""
    label, pairs = json.loads((field.metadata or {}).get(b"podium", '["", []]'))
    return label.strip(), {
        code.strip() if isinstance(code, str) else f"{code:.15g}": text.strip()
        for code, text in pairs
        if code is not None and text.strip()
    }
