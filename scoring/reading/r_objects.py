"""Finds the tables among the objects of an .rds or .RData file.

The file is only parsed. Functions, promises and environments in it are passed over, and nothing is evaluated.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.parser import CharFlags, RObject, RObjectType, parse_data

from scoring.reading.columns import TypedColumn

_NUMBERS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL)
_VECTORS = (*_NUMBERS, RObjectType.STR)
_MARKS = {int(CharFlags.UTF8): "utf-8", int(CharFlags.LATIN1): "cp1252"}
_DEEPEST_LIST = 3
_CALENDAR_YEARS = range(1000, 3000)


class RFile:
    def __init__(self, data: bytes, encoding: str) -> None:
        is_workspace = data.startswith(b"RD")
        parsed = parse_data(data, extension=".rda" if is_workspace else ".rds")
        self.encodings = [encoding] if encoding else ["utf-8", parsed.extra.encoding or "cp1252"]
        self.objects = dict(self._pairs(parsed.object)) if is_workspace else {"value": parsed.object}

    def tables(self) -> dict[str, RObject]:
        """Data frames, series and matrices by name. Failing those, plain vectors and lists of them."""
        found = dict(each for name, value in self.objects.items() for each in self._tables_in(name, value, 0))
        return found or {name: value for name, value in self.objects.items() if self._is_plain(value)}

    def columns(self, name: str, table: RObject) -> list[TypedColumn]:
        given = self._attributes(table)
        if table.info.type is not RObjectType.VEC:
            return [*self._index(given), *self._spread(name, table, is_whole=True)]
        names = self._texts(given.get("names"))
        # The package foreign keeps a file's labels on the frame.
        labels = self._texts(given.get("variable.labels") or given.get("var.labels"))
        labels = labels if len(labels) == len(names) else [None] * len(names)
        return self._index(given) + [
            column._replace(label=column.label or label or "")
            for name, value, label in zip(names, table.value, labels, strict=True)
            for column in self._spread(name or "", value)
        ]

    def _tables_in(self, name: str, value: RObject, depth: int) -> Iterator[tuple[str, RObject]]:
        given = self._attributes(value)
        classes = self._texts(given.get("class"))
        if value.info.type in _VECTORS:
            if {"ts", "zoo"} & set(classes) or ("dim" in given and len(given["dim"].value) == 2):
                yield name, value
        elif value.info.type is RObjectType.VEC and "data.frame" in classes:
            yield name, value
        elif value.info.type is RObjectType.VEC and not classes and depth < _DEEPEST_LIST:
            names = self._texts(given.get("names")) or [""] * len(value.value)
            for place, (inner, each) in enumerate(zip(names, value.value, strict=True), 1):
                yield from self._tables_in(f"{name}${inner or place}".removeprefix("value$"), each, depth + 1)

    def _is_plain(self, value: RObject) -> bool:
        given = self._attributes(value)
        if value.info.type is not RObjectType.VEC:
            return value.info.type in _VECTORS and len(value.value) > 1 and "dim" not in given
        are_vectors = all(each.info.type in _VECTORS for each in value.value)
        return "names" in given and are_vectors and len({len(each.value) for each in value.value}) == 1

    def _index(self, given: dict[str, RObject]) -> list[TypedColumn]:
        """A series' times, or row names. Those have no heading, so they are judged as in a CSV file."""
        if "tsp" in given:
            start, end, frequency = given["tsp"].value
            times = start + np.arange(round((end - start) * frequency) + 1) / frequency
            return [TypedColumn("time", _periods(times, frequency))]
        if "index" in given and "row.names" not in given:  # a data.table's index is something else
            return [self._column("time", given["index"])]
        names = given["dimnames"].value[0] if "dimnames" in given else given.get("row.names")
        # Rows that are only numbered are stored as NA and their count.
        if names and names.info.type in _VECTORS and len(names.value):
            column = self._column("", names)
            return [] if column.values.null_count else [column]
        return []

    def _spread(self, name: str, value: RObject, *, is_whole: bool = False) -> list[TypedColumn]:
        """A vector as one column, and a matrix or an inner frame as several."""
        given = self._attributes(value)
        if "data.frame" in self._texts(given.get("class")):
            return [
                each._replace(name=f"{name}.{each.name}") for each in self.columns(name, value) if each.name
            ]
        column = self._column(name, value)
        if "dim" not in given or len(given["dim"].value) != 2:
            return [column]
        rows, width = map(int, given["dim"].value)
        names = self._texts(given["dimnames"].value[1]) if "dimnames" in given else []
        names = names or ([name] if width == 1 else [f"V{place + 1}" for place in range(width)])
        if not is_whole:
            names = [name] if width == 1 else [f"{name}.{inner}" for inner in names]
        return [
            TypedColumn(inner or "", column.values.slice(place * rows, rows))
            for place, inner in enumerate(names)
        ]

    def _column(self, name: str, value: RObject) -> TypedColumn:
        if value.info.type not in _VECTORS:
            return TypedColumn(name, pa.nulls(len(value.value), pa.list_(pa.null())))
        given, values = self._attributes(value), self._array(value)
        classes = {*self._texts(given.get("class")), *self._texts(given.get("tclass"))}
        if "factor" in classes:
            values = self._array(given["levels"]).take(
                pc.if_else(pc.less(values, 1), None, pc.subtract(values, 1))
            )
        elif "integer64" in classes:
            whole = np.ascontiguousarray(value.value, np.float64).view(np.int64)
            values = pa.array(whole, mask=whole == np.iinfo(np.int64).min)
        elif "POSIXct" in classes or "tclass" in given:  # xts counts seconds, whatever it shows
            values = _clock_times(values, next(iter(self._texts(given.get("tzone"))), None))
        elif "Date" in classes:
            values = _whole(values).cast(pa.int32()).cast(pa.date32())
        elif classes & {"yearmon", "yearqtr"}:
            values = _periods(np.asarray(value.value), 12 if "yearmon" in classes else 4)
        if "na_values" in given:
            values = pc.if_else(
                pc.is_in(values, self._array(given["na_values"]).cast(values.type)), None, values
            )
        if "na_range" in given:
            low, high = given["na_range"].value
            values = pc.if_else(
                pc.and_(pc.greater_equal(values, low), pc.less_equal(values, high)), None, values
            )
        value_labels = {}
        if (codes := given.get("labels") or given.get("value.labels")) and codes.info.type in _VECTORS:
            words = self._texts(self._attributes(codes).get("names"))
            value_labels = dict(zip(self._array(codes).to_pylist(), words, strict=False))
        return TypedColumn(name, values, next(iter(self._texts(given.get("label"))), "") or "", value_labels)

    def _array(self, vector: RObject) -> pa.Array:
        if vector.info.type is RObjectType.STR:
            return pa.array(self._texts(vector), pa.string())
        values = np.ma.getdata(vector.value)
        gaps = np.ma.getmaskarray(vector.value) | np.isnan(values)
        return pa.array(values.astype(values.dtype.newbyteorder("=")), mask=gaps)

    def _attributes(self, value: RObject) -> dict[str, RObject]:
        return dict(self._pairs(value.attributes))

    def _pairs(self, pair: RObject | None) -> Iterator[tuple[str, RObject]]:
        while pair and pair.info.type is RObjectType.LIST and pair.tag:
            symbol = pair.tag.referenced_object or pair.tag
            yield self._text(symbol.value) or "", pair.value[0]
            pair = pair.value[1]

    def _texts(self, vector: RObject | None) -> list[str | None]:
        is_text = vector and vector.info.type is RObjectType.STR
        return [self._text(each) for each in vector.value] if vector and is_text else []

    def _text(self, text: RObject) -> str | None:
        if text.value is None:
            return None
        marked = [name for flag, name in _MARKS.items() if text.info.gp & flag]
        for encoding in marked or self.encodings:
            with contextlib.suppress(UnicodeError, LookupError):
                return str(text.value.decode(encoding))
        return str(text.value.decode("cp1252", "replace"))


def _whole(values: pa.Array) -> pa.Array:
    return pc.floor(pc.if_else(pc.is_finite(values), values, None).cast(pa.float64(), safe=False))


def _clock_times(seconds: pa.Array, zone: str | None) -> pa.Array:
    """As R prints them, in their own zone. With none stored, that is UTC."""
    milliseconds = _whole(pc.add(pc.multiply(seconds.cast(pa.float64()), 1000), 0.5)).cast(pa.int64())
    try:
        return pc.local_timestamp(milliseconds.cast(pa.timestamp("ms", zone or "UTC")))
    except pa.ArrowInvalid:
        return milliseconds.cast(pa.timestamp("ms"))


def _periods(times: Any, frequency: float) -> pa.Array:
    """2008Q1 and 2008-01 for quarters and months. Other times stay the numbers that R gives them."""
    known = np.isfinite(times)
    years, seasons = np.divmod(
        np.rint(np.where(known, times, 0) * frequency).astype(int), max(int(frequency), 1)
    )
    if frequency not in (4, 12) or not np.isin(years[known], _CALENDAR_YEARS).all():
        return pa.array(np.round(times, 6), mask=~known)
    pattern = "{}Q{}" if frequency == 4 else "{}-{:02}"
    return pa.array([pattern.format(*each) for each in zip(years, seasons + 1, strict=True)], mask=~known)
