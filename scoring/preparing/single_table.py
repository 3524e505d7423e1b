"""Splits one table into a training file, a test file and a solution."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scoring import detection
from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching import encode_target, infer_task
from scoring.matching.labels import UNKNOWN, Classes
from scoring.matching.targets import infer_tasks
from scoring.metrics import Metric
from scoring.preparing.assembling import assemble
from scoring.preparing.chance import permutation
from scoring.preparing.choices import resolve, row_values
from scoring.preparing.cuts import is_from
from scoring.preparing.grouping import Grouping, find_structure, lack_time, require_columns
from scoring.preparing.horizon import hold_out, with_series
from scoring.preparing.ids import fresh_ids, is_identifier
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Progress, Recipe, no_progress
from scoring.preparing.source import SourceRows
from scoring.preparing.splitting import deal, deal_boards, is_well_split
from scoring.reading import Table
from scoring.reading.wording import listing, quote
from scoring.solution import Solution, Usage, has_label
from scoring.structure import Split, Structure
from scoring.task import Task

_MIN_ROWS = 5
_TRAIN, _PUBLIC = 0, 1


class _Division(NamedTuple):
    structure: Structure
    train_rows: Ints
    test_rows: Ints
    train_ids: pa.Array
    train_y: Floats
    solution: Solution
    notes: list[str]


def prepare_table(table: Table, recipe: Recipe, metric: Metric, progress: Progress = no_progress) -> Prepared:
    """Raises Refusal for what leaves nothing to prepare. Lesser troubles are for the check-up to find."""
    progress(0.0, _("Splitting the rows"))
    named = (recipe.unit_column, recipe.time_column, recipe.split_column, *recipe.drop)
    table = detection.with_order_columns(table, (*named, *(recipe.made.columns if recipe.made else ())))
    recipe = resolve(recipe, table, table)
    whole = infer_tasks(table, recipe.targets, "id", metric, recipe.positive)
    y = encode_target(table, recipe.target, whole)
    rows = _labelled_rows(y, whole.target_column)
    weights, truth = row_values(table, recipe, whole.kind, rows)
    unlabelled = len(y) - len(rows)
    # Under a split by row, a column made of the file's order would only show students each row's neighbours.
    in_order = recipe.is_automatic or recipe.cuts_time or recipe.split.needs_column
    structure = find_structure(table, y, whole.kind, recipe, in_order=in_order)
    table = detection.with_order_columns(table, structure.columns)
    structure = with_series(table, structure, y, recipe)
    structure, rows, undated = _dated_rows(table, structure, rows, recipe)
    require_columns(structure, table)
    if structure.horizon:
        grouping, rows, too_short = hold_out(table, structure, rows, recipe)
        undated += too_short
    else:
        grouping = Grouping.of(table, structure, rows)
    whole = whole.renamed(_id_column(recipe, structure))

    def divide(split: Split) -> _Division:
        chosen = grouping.split_by(split)
        parts = np.full(len(y), -1)
        parts[rows] = _parts(table, rows, y[rows], whole, chosen.take(rows), recipe)
        shuffled = rows[permutation(recipe.seed, "order", len(rows))]
        train_rows, test_rows = shuffled[parts[shuffled] == _TRAIN], shuffled[parts[shuffled] != _TRAIN]

        pairs = zip(whole.each, metric.each, strict=True)
        task = Task.joined([_training_task(table, train_rows, *pair) for pair in pairs])
        labels = _labels(table, task, whole, y)
        train_ids, test_ids = fresh_ids(recipe.seed, train_rows, test_rows)
        tested = chosen.take(test_rows)
        solution = Solution(
            task,
            test_ids,
            labels[test_rows],
            np.where(parts[test_rows] == _PUBLIC, Usage.PUBLIC, Usage.PRIVATE).astype(np.int8),
            weights=_at(weights, test_rows),
            truth=_at(truth, test_rows),
            units=tested.units,
            periods=tested.periods,
            steps=tested.steps,
        )
        notes = []
        if _deals_boards_apart(split, recipe):
            solution, boards = deal_boards(solution, tested, recipe, metric)
            notes = [_boards_note(boards)] if boards is not split else []
        return _Division(
            chosen.structure, train_rows, test_rows, train_ids, labels[train_rows], solution, notes
        )

    def first_that_works(*splits: Split) -> _Division:
        for split in splits[:-1]:
            with suppress(Refusal):
                solution = (division := divide(split)).solution
                has_all_classes = np.isnan(solution.y).sum() == np.isnan(y[division.test_rows]).sum()
                if has_all_classes and is_well_split(solution, metric):
                    return division
        return divide(splits[-1])

    made = first_that_works(*grouping.splits(whole.kind) if recipe.is_automatic else [structure.split])
    columns, notes = _columns(table, recipe, structure)
    if made.structure.split is not structure.split:
        notes.append(
            _(
                "The usual split for such data, by {split}, would leave too few rows or classes to train on "
                "or to score, so Podium chose another.",
                split=structure.split.word,
            )
        )
    source = SourceRows(
        cells=table.cells,
        numeric=table.numeric,
        target=recipe.target,
        more_targets=recipe.more_targets,
        train_rows=made.train_rows,
        test_rows=made.test_rows,
        train_columns=columns,
        test_columns=tuple(name for name in columns if name not in recipe.targets),
        structure=made.structure,
        units=grouping.units,
        periods=grouping.periods,
        unlabelled=unlabelled,
    )
    notes = [*table.notes, *undated, *notes, *made.notes]
    return assemble(source, made.solution, made.train_ids, made.train_y, notes, recipe, progress)


def _id_column(recipe: Recipe, structure: Structure) -> str:
    """The target, the unit and the time keep their names, except in the splits that release 0.1.0 had."""
    is_early = recipe.split is Split.ROWS or recipe.split_column
    found = () if is_early else (*structure.unit_columns, *structure.time_columns)
    kept = (*recipe.targets, recipe.unit_column, recipe.time_column, *found)
    return "row_id" if "id" in map(str.casefold, kept) else "id"


def _deals_boards_apart(split: Split, recipe: Recipe) -> bool:
    """Whether the test rows are set aside first. A `split_column` gets its three parts in one go."""
    return split.needs_column and (recipe.cuts_time or not recipe.split_column)


def _parts(table: Table, rows: Ints, y: Floats, task: Task, grouping: Grouping, recipe: Recipe) -> Ints:
    """Each row's part: train, then public and private, or else all the test rows as one."""
    if grouping.steps is not None:
        return (grouping.steps > 0).astype(np.int64)
    if recipe.test_from:
        return is_from(table, grouping.structure.time_columns, rows, recipe.test_from).astype(np.int64)
    test_share = 1 - recipe.train_share
    tests = [test_share * recipe.public_share, test_share * (1 - recipe.public_share)]
    if _deals_boards_apart(grouping.structure.split, recipe):
        tests = [test_share]
    return deal(y, task.kind, grouping, [recipe.train_share, *tests], recipe.seed)


def _boards_note(split: Split) -> str:
    return _(
        "The test rows hold too few periods, units or classes to be split the same way again, so they are "
        "dealt into public and private {how}.",
        how={Split.TIME: _("by time"), Split.GROUP: _("by unit")}.get(split, _("at random")),
    )


def _labelled_rows(y: Floats, target: str) -> Ints:
    rows = np.flatnonzero(has_label(y))
    if len(rows) < _MIN_ROWS:
        message = ngettext(
            "Only {count} row has a value for {target}. A split into training, public and private rows "
            "needs at least {fewest}.",
            "Only {count:,} rows have a value for {target}. A split into training, public and private rows "
            "needs at least {fewest}.",
            len(rows),
            target=quote(target),
            fewest=_MIN_ROWS,
        )
        raise Refusal(Fault("too_few_rows", message))
    return rows


def _dated_rows(
    table: Table, structure: Structure, rows: Ints, recipe: Recipe
) -> tuple[Structure, Ints, list[str]]:
    """Leaves out the few rows that have no time, with a note, or else a time that the split doesn't need."""
    gaps = lack_time(table, structure, rows)
    if not gaps.any():
        return structure, rows, []
    if not (structure.by_time or recipe.time_column):
        return replace(structure, time_columns=()), rows, []
    if recipe.split_column or gaps.mean() > 2 * detection.MAX_GAPS:
        return structure, rows, []  # to be refused
    note = ngettext(
        "{count} row has no value for {columns} and is left out, as it has no place in time.",
        "{count:,} rows have no value for {columns} and are left out, as they have no place in time.",
        int(gaps.sum()),
        columns=listing(structure.time_columns),
    )
    return structure, rows[~gaps], [note]


def _training_task(table: Table, train_rows: Ints, whole: Task, metric: Metric) -> Task:
    """Students see the task, so its classes and range come from the training rows alone."""
    target = whole.target_column
    labels = replace(table, cells=table.cells.select([target]).take(train_rows))
    if labels.cells[target].null_count == len(train_rows):
        message = _("This split leaves no training row with a value for {target}.", target=quote(target))
        raise Refusal(Fault("empty_target", message))
    try:
        return infer_task(labels, target, whole.id_column, metric, whole.positive)
    except Refusal as refusal:
        message = _(
            "This split leaves only one class of {target} in the training rows. Choose a stratified split "
            "or a larger training share.",
            target=quote(target),
        )
        raise Refusal(Fault("one_class", message)) from refusal


def _labels(table: Table, task: Task, whole: Task, y: Floats) -> Floats:
    """`y` under the training rows' task, with NaN for a class that they lack."""
    if task.targets:
        return np.column_stack(list(map(partial(_labels, table), task.targets, whole.targets, y.T)))
    if task.classes == whole.classes:
        return y
    labels = Classes(task.classes).encode(table.cells[task.target_column])
    return np.where(labels == UNKNOWN, np.nan, labels)


def _columns(table: Table, recipe: Recipe, structure: Structure) -> tuple[tuple[str, ...], list[str]]:
    """The columns to hand out, and notes on those held back."""
    names = [name for name in table.names if name not in (*recipe.drop, recipe.truth_column)]
    in_use = (*recipe.targets, *structure.columns)
    identifiers = [name for name in names if name not in in_use and is_identifier(table, name)]
    note = _(
        "Not handed out: {identifiers}. A column that identifies the rows would show their first order or "
        "let students look them up, so the rows have new ids. If it is a feature, rename it.",
        identifiers=listing(identifiers),
    )
    return tuple(name for name in names if name not in identifiers), [note] if identifiers else []


def _at(values: np.ndarray | None, rows: Ints) -> np.ndarray | None:
    return None if values is None else values[rows]
