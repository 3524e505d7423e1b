"""Finds the column, or the columns, that hold a submission's predictions."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.class_names import class_columns, class_named
from scoring.matching.id_column import column_title, columns_named, is_row_index
from scoring.matching.id_faults import counts_rows
from scoring.matching.labels import Classes, name_key
from scoring.matching.values import DISTRIBUTION, as_bare_numbers, unwrap
from scoring.reading.grid import PROBE, Cells, Grid, matches
from scoring.reading.numbers import number_share
from scoring.reading.spelling import INDEX_NAME
from scoring.reading.wording import in_words, listing, quote
from scoring.task import Task

_PREDICTION_NAME = re.compile(r"pred|prob|hat$|score|fitted|forecast|estimate|target|label", re.IGNORECASE)
_POINT_FORECASTS = ("mean", "median", "point", "pointforecast")


class PredictionColumns(NamedTuple):
    columns: list[int]  # in the order of the shape's
    notes: Sequence[str] = ()


def named_columns(grid: Grid, others: list[int], names: Sequence[str]) -> PredictionColumns:
    found = {name: [index for index in columns_named(grid, name) if index in others] for name in names}
    if lacking := [name for name, columns in found.items() if len(columns) != 1]:
        message = _("The file needs exactly one column for each of these: {names}.", names=listing(lacking))
        raise Refusal(Fault("missing_columns", message))
    return PredictionColumns([columns[0] for columns in found.values()])


def number_column(grid: Grid, others: list[int], task: Task) -> PredictionColumns:
    def is_readable(index: int, probe: Cells) -> bool:
        if number_share(as_bare_numbers(probe)) >= 0.5:
            return True
        return bool(_PREDICTION_NAME.search(grid.header[index])) and _are_labels(probe, task)

    name = quote(task.target_column)
    if_none = _("The file has no column of predictions. Add one named {name} that holds numbers.", name=name)
    choice = _one_column(grid, _point_forecasts(grid, others) or others, task, is_readable, if_none)
    [column] = choice.columns
    if choice.notes and class_named(grid.header[column], task) == 0 and grid.header[column] != "0":
        raise _negative_class(grid, column, task)
    return choice


def label_column(grid: Grid, others: list[int], task: Task) -> PredictionColumns:
    if_none = _(
        "The file has no column of predictions. Add one named {name} that holds class labels "
        "({classes}), not probabilities.",
        name=quote(task.target_column),
        classes=listing(task.classes),
    )
    return _one_column(grid, others, task, lambda index, probe: _are_labels(probe, task), if_none)


def has_both_classes(grid: Grid, id_column: int, task: Task) -> bool:
    """Whether a file for two classes has a column for each, and none named after the target."""
    if not task.is_binary or len(grid.header) < 3:
        return False
    others = other_columns(grid, id_column)
    is_named = any(index in others for index in columns_named(grid, task.target_column))
    return not is_named and len(class_columns(grid, others, task)) == 2


def notes_on_others(grid: Grid, id_column: int, columns: list[int]) -> list[str]:
    """What became of the remaining columns. Refuses one that seems to hold the predictions' decimals."""
    if columns[-1] + 1 != id_column:
        _check_not_cut(grid, columns[-1])
    ignored = sorted(set(range(len(grid.header))) - {id_column, *columns})
    if ignored == [0] and not grid.header[0]:
        return [_("The unnamed first column holds row names or an index, and was ignored.")]
    return [_("Other columns were ignored: {columns}.", columns=_titles(grid, ignored))] if ignored else []


def other_columns(grid: Grid, id_column: int) -> list[int]:
    """All but the ids, copies of them and row names."""
    ids = grid.columns[id_column]
    others = [index for index in range(len(grid.columns)) if index != id_column]
    if len(others) == 1:
        return [] if _is_row_names(grid, others[0], id_column) else others
    return [i for i in others if not (_is_row_names(grid, i, id_column) or grid.columns[i].equals(ids))]


def _is_row_names(grid: Grid, index: int, id_column: int) -> bool:
    if any(grid.header):
        return (index < id_column and bool(INDEX_NAME.fullmatch(grid.header[index]))) or is_row_index(
            grid, index
        )
    return len(grid) > 2 and counts_rows(grid.columns[index])


def _point_forecasts(grid: Grid, others: list[int]) -> list[int]:
    """The columns such as `.mean` beside one of distributions, to which R's fable gives the target's name."""
    points = [index for index in others if name_key(grid.header[index]) in _POINT_FORECASTS]
    probes = (unwrap(grid.columns[index][:PROBE]) for index in others)
    return points if points and any(matches(probe, DISTRIBUTION).any() for probe in probes) else []


def _check_named(grid: Grid, named: list[int], others: list[int], task: Task) -> None:
    """The target's name settles the matter, unless it is used twice or heads the sample's constant."""
    cells = grid.columns[named[0]]
    rivals = [index for index in named[1:] if not grid.columns[index].equals(cells)]
    likely = [index for index in others if index not in named and _PREDICTION_NAME.search(grid.header[index])]
    if likely and len(pc.unique(cells)) == 1:
        rivals += [index for index in likely if len(pc.unique(grid.columns[index])) > 1]
    if rivals:
        raise _several(grid, [named[0], *rivals], task)


def _check_not_cut(grid: Grid, column: int) -> None:
    """A trailing comma in the header makes room for the decimals of 0,25 as a column of their own."""
    if grid.separator != "," or grid.header[-1] or not grid.header[column]:
        return
    whole, rest = (cells[:PROBE].drop_null() for cells in grid.columns[column : column + 2])
    if matches(whole, "-?[0-9]+").all() and matches(rest, r"[0-9]+|[0-9]{3}\.[0-9]+").all():
        message = _(
            "The rows have more cells than the header on line {header_line} has names, so commas may have "
            "cut the numbers in {columns} in two. Write numbers with a decimal point and no thousands "
            "separator, and give every column a name.",
            header_line=grid.header_line,
            columns=column_title(grid, column),
        )
        raise Refusal(Fault("ragged_rows", message))


def _one_column(
    grid: Grid, others: list[int], task: Task, is_readable: Callable[[int, Cells], bool], if_none: str
) -> PredictionColumns:
    """The column named after the target, or else the only one that could be meant, with a note."""
    if named := [index for index in columns_named(grid, task.target_column) if index in others]:
        _check_named(grid, named, others, task)
        return PredictionColumns(named[:1])
    candidates = others
    if len(others) > 1:
        readable = [i for i in others if is_readable(i, unwrap(grid.columns[i].drop_null()[:PROBE]))]
        likely = [index for index in others if _PREDICTION_NAME.search(grid.header[index])]
        # A broken column of predictions must not hand its place to a sound column of something else.
        broken = [index for index in others if np.isnan(number_share(grid.columns[index]))]
        candidates = readable if set(readable) & set(likely) else sorted({*readable, *likely, *broken})
    if len(candidates) != 1:
        raise (
            _several(grid, candidates, task)
            if candidates
            else Refusal(Fault("no_prediction_column", if_none))
        )
    title = column_title(grid, candidates[0])
    return PredictionColumns(candidates, [_("The predictions were taken from {columns}.", columns=title)])


def _are_labels(probe: Cells, task: Task) -> bool:
    return bool(len(probe) and np.mean(Classes(task.classes).encode(probe) >= 0) >= 0.5)


def _titles(grid: Grid, columns: list[int]) -> str:
    return in_words([column_title(grid, index) for index in columns[:8]], len(columns))


def _several(grid: Grid, columns: list[int], task: Task) -> Refusal:
    message = _(
        "Several columns could be the prediction: {columns}. Keep only the one that you mean, and name it "
        "{target_column}.",
        columns=_titles(grid, columns),
        target_column=quote(task.target_column),
    )
    return Refusal(Fault("several_predictions", message))


def _negative_class(grid: Grid, column: int, task: Task) -> Refusal:
    message = _(
        "The header {columns} names the class {classes}, but predictions are for {positive}. Send those, "
        "headed {target_column}.",
        columns=column_title(grid, column),
        classes=quote(task.classes[0]),
        positive=quote(task.positive),
        target_column=quote(task.target_column),
    )
    return Refusal(Fault("wrong_class", message))
