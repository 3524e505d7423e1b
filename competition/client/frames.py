"""DataFrames in, predictions out. Only this module needs pandas."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .errors import problem

_REMEDY = "Pass the table that they were predicted from, as in submit(predictions, test)."


def read_table(content: bytes, numeric: set[str] | None) -> pd.DataFrame:
    """Reads a CSV file, with only empty cells missing and only `numeric` as numbers: `007` stays text.

    With None, as for an extra file, pandas tells the types.
    """
    options = {"keep_default_na": False, "na_values": [""]}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        # By default, these versions lose a float's last digits.
        options["float_precision"] = "round_trip"
    names = pd.read_csv(io.BytesIO(content), nrows=0).columns
    text = {name: str for name in names if numeric is not None and name not in numeric}
    return pd.read_csv(io.BytesIO(content), dtype=text, **options)


def predictions_csv(
    predictions: Any,
    rows: Any,
    classes: Sequence[object] | None,
    id_column: str,
    target: str,
    levels: Sequence[str] = (),
    several: Sequence[str] = (),
) -> bytes:
    """Each prediction beside its id. Wherever the pairing would be a guess, this refuses.

    `levels` name the columns of a bare matrix of quantiles, whose order is not in doubt as they must rise.
    `several` are the columns that several targets need, which a bare matrix could have in any order.
    """
    predictions, rows = _from_polars(predictions), _from_polars(rows)
    if isinstance(predictions, dict):
        has_index = any(isinstance(each, pd.Series) for each in predictions.values())
        is_indexed = isinstance(rows, pd.Series | pd.DataFrame) and not has_index
        predictions = pd.DataFrame(predictions)
        if is_indexed and len(predictions) == len(rows):
            predictions.index = rows.index
    if isinstance(predictions, pd.DataFrame) and rows is None and "output_type_id" in predictions.columns:
        if predictions.index.name is not None:
            predictions = predictions.reset_index()
        return _csv(predictions)  # a hub's long form, which may name its rows by their unit and time
    if isinstance(predictions, pd.DataFrame) and (own := _id_name(predictions, id_column)) is not None:
        ids, values = predictions[own], predictions.drop(columns=own)
    else:
        values = _as_frame(predictions)
        is_labelled = isinstance(predictions, pd.Series | pd.DataFrame)
        ids = _ids_for(values.index if is_labelled else None, len(values), rows, id_column)
    if several and classes is None and list(values.columns) == list(range(values.shape[1])):
        message = f"Name the columns, in a dict or a DataFrame, or as in classes={list(several)!r}."
        raise problem("no_targets", message)
    if levels and classes is None and list(values.columns) == list(range(values.shape[1])):
        if values.shape[1] != len(levels):
            message = (
                f"Give a column for each of {', '.join(levels)}. These predictions have {values.shape[1]}."
            )
            raise problem("wrong_columns", message)
        values = values.set_axis(list(levels), axis="columns")
    values = _named(values, classes, target).reset_index(drop=True)
    values.insert(0, id_column, np.asarray(ids), allow_duplicates=True)
    return _csv(values)


def _csv(table: pd.DataFrame) -> bytes:
    # The shortest text of a float32 reads back as another float64.
    table = table.astype({name: "float64" for name, kind in table.dtypes.items() if kind.kind == "f"})
    return str(table.to_csv(index=False)).encode()


def _from_polars(table: Any) -> Any:
    if type(table).__module__.startswith("polars") and hasattr(table, "columns"):
        return pd.DataFrame(table.to_dict(as_series=False))
    return table


def _id_name(table: pd.DataFrame, id_column: str) -> Any:
    if id_column in table.columns:
        return id_column
    return next((name for name in table.columns if str(name).casefold() == id_column.casefold()), None)


def _as_frame(predictions: Any) -> pd.DataFrame:
    if isinstance(predictions, pd.DataFrame):
        return predictions
    if isinstance(predictions, pd.Series):
        return predictions.to_frame(0)
    array = np.asarray(predictions)
    if array.ndim not in (1, 2):
        message = "Predictions must be a file's path, a DataFrame, a Series, or an array with a row for each."
        raise problem("not_predictions", message)
    return pd.DataFrame(array)


def _ids_for(index: Any, count: int, rows: Any, id_column: str) -> Any:
    """The id of each prediction. `index` is the predictions' own, if they have one."""
    is_comparable = index is not None and isinstance(rows, pd.Series | pd.DataFrame)
    is_same = is_comparable and index.equals(rows.index)
    if index is not None and not is_same and _holds_ids(index, id_column):
        return index
    if rows is None:
        raise problem("no_ids", f"These predictions don't say which row each is for. {_REMEDY}")
    ids = _ids_of(rows, id_column)
    if len(ids) != count:
        message = f"There are {count:,} predictions for {len(ids):,} rows. Were rows with gaps dropped?"
        raise problem("wrong_length", message)
    if is_comparable and not is_same:
        message = (
            "The predictions and the table have different indexes, so their order is in doubt. If they are "
            "in the same order, pass predictions.to_numpy(). To pair them by index, pass the table as "
            "test.loc[predictions.index]."
        )
        raise problem("different_index", message)
    return ids


def _holds_ids(index: Any, id_column: str) -> bool:
    """Whether an index holds ids. Unnamed integers may be row numbers, even where the ids look the same."""
    return bool(index.name == id_column or index.inferred_type == "string")


def _ids_of(rows: Any, id_column: str) -> Any:
    if not isinstance(rows, pd.DataFrame):
        if np.ndim(rows) != 1:
            raise problem("no_ids", f"The second argument must be a table or a list of ids. {_REMEDY}")
        return rows
    if (name := _id_name(rows, id_column)) is not None:
        return rows[name]
    if _holds_ids(rows.index, id_column):
        return rows.index
    raise problem(
        "no_ids", f"The table has no column {id_column!r}. Pass it as it was before you dropped that."
    )


def _named(values: pd.DataFrame, classes: Sequence[object] | None, target: str) -> pd.DataFrame:
    width = values.shape[1]
    if classes is not None and width > 1:
        if len(classes) != width:
            raise problem("wrong_classes", f"There are {width} columns for {len(classes)} classes.")
        return values.set_axis([str(label) for label in classes], axis="columns")
    if list(values.columns) != list(range(width)):
        return values
    if width != 1:
        message = f"Say which class each of the {width} columns is for, as in classes=model.classes_."
        raise problem("no_classes", message)
    return values.set_axis([target], axis="columns")
