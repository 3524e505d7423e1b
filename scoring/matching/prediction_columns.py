"""Finds the column, or the columns, that hold a submission's predictions."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.bounds import has_class_columns
from scoring.matching.id_column import column_title, columns_named, is_row_index
from scoring.matching.id_faults import counts_rows
from scoring.matching.labels import Classes
from scoring.matching.values import as_bare_numbers
from scoring.matching.wrappers import unwrap
from scoring.reading.grid import PROBE, Grid, matches
from scoring.reading.numbers import number_share
from scoring.reading.spelling import INDEX_NAME
from scoring.reading.wording import in_words, listing, quote
from scoring.task import Kind, Needs, Task

_PREDICTION_NAME = re.compile(r"pred|prob|hat$|score|fitted|forecast|estimate|target|label", re.IGNORECASE)
_CLASS_PREFIXES = [r"\.?pred(iction|icted)?", r"prob(a|s|ability)?", "pr", "p", "class", "x"]


@dataclass(frozen=True)
class Choice:
    columns: list[int]  # one, or one for each class in the task's order
    notes: tuple[str, ...] = ()


def find_predictions(grid: Grid, id_column: int, task: Task, needs: Needs) -> Choice:
    others = _other_columns(grid, id_column)
    named = [index for index in columns_named(grid, task.target_column) if index in others]
    by_class = _class_columns(
        grid, [i for i in others if i not in named or task.kind is Kind.MULTICLASS], task
    )
    has_all_classes = bool(task.classes) and len(by_class) == len(task.classes)
    notes = []
    if has_class_columns(task, needs) or (has_all_classes and not named and needs is not Needs.LABEL):
        if not has_all_classes:
            raise _no_class_columns(task, by_class)
        columns = [by_class[index] for index in range(len(task.classes))]
        if task.kind is Kind.BINARY:
            notes.append(
                _(
                    "The probability of class {positive} was taken from its column.",
                    positive=quote(task.positive),
                )
            )
    elif named:
        _check_named(grid, named, others, task)
        columns = named[:1]
    else:
        columns = [_only_candidate(grid, others, task, needs)]
        if needs is not Needs.LABEL and by_class.get(0) == columns[0] and grid.header[columns[0]] != "0":
            raise _negative_class(grid, columns[0], task)
        notes.append(_("The predictions were taken from {columns}.", columns=column_title(grid, columns[0])))
    if columns[-1] + 1 != id_column:
        _check_not_cut(grid, columns[-1])
    ignored = sorted(set(range(len(grid.header))) - {id_column, *columns})
    if ignored == [0] and not grid.header[0]:
        notes.append(_("The unnamed first column holds row names or an index, and was ignored."))
    elif ignored:
        notes.append(_("Other columns were ignored: {columns}.", columns=_titles(grid, ignored)))
    return Choice(columns, tuple(notes))


def _other_columns(grid: Grid, id_column: int) -> list[int]:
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


def _class_columns(grid: Grid, others: list[int], task: Task) -> dict[int, int]:
    """For each class that exactly one header names, as in `yes`, `prob_1` or `.pred_no`, its column."""
    if not task.classes or not others:
        return {}
    classes = Classes(task.classes)
    prefix = re.compile(
        rf"(?:{'|'.join([re.escape(task.target_column), *_CLASS_PREFIXES])})[ _.:=(\[]*", re.I
    )
    found: dict[int, list[int]] = {}
    for index in others:
        name = grid.header[index]
        label = classes.find(name)
        if label is None and (start := prefix.match(name)):
            label = classes.find(name[start.end() :].rstrip(")]"))
        for gap in " -":  # R turns these into points in a column's name.
            label = classes.find(name.replace(".", gap)) if label is None else label
        if label is not None:
            found.setdefault(label, []).append(index)
    return {label: columns[0] for label, columns in found.items() if len(columns) == 1}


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


def _only_candidate(grid: Grid, others: list[int], task: Task, needs: Needs) -> int:
    if len(others) == 1:
        return others[0]
    readable = [index for index in others if _is_readable(grid, index, task, needs)]
    likely = [index for index in others if _PREDICTION_NAME.search(grid.header[index])]
    # A broken column of predictions must not hand its place to a sound column of something else.
    broken = [index for index in others if np.isnan(number_share(grid.columns[index]))]
    candidates = readable if set(readable) & set(likely) else sorted({*readable, *likely, *broken})
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise _several(grid, candidates, task)
    name = quote(task.target_column)
    message = (
        _(
            "The file has no column of predictions. Add one named {name} that holds class labels "
            "({classes}), not probabilities.",
            name=name,
            classes=listing(task.classes),
        )
        if needs is Needs.LABEL
        else _("The file has no column of predictions. Add one named {name} that holds numbers.", name=name)
    )
    raise Refusal(Fault("no_prediction_column", message))


def _is_readable(grid: Grid, index: int, task: Task, needs: Needs) -> bool:
    probe = unwrap(grid.columns[index].drop_null()[:PROBE])
    if needs is not Needs.LABEL and number_share(as_bare_numbers(probe)) >= 0.5:
        return True
    if needs is not Needs.LABEL and not _PREDICTION_NAME.search(grid.header[index]):
        return False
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


def _no_class_columns(task: Task, found: dict[int, int]) -> Refusal:
    lacking = [label for index, label in enumerate(task.classes) if index not in found]
    message = _(
        "This metric needs one column of probabilities for each class, named after it. There is none, or "
        "more than one, for {lacking}.",
        lacking=listing(lacking),
    )
    return Refusal(Fault("missing_class_columns", message))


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
