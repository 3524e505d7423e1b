"""Splits one table into a training file, a test file and a solution."""

from dataclasses import replace

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching import encode_target, infer_task
from scoring.matching.labels import UNKNOWN, Classes
from scoring.metrics import Metric
from scoring.preparing.assembling import assemble
from scoring.preparing.chance import permutation
from scoring.preparing.choices import resolve, row_values
from scoring.preparing.ids import fresh_ids, is_identifier
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Progress, Recipe, no_progress
from scoring.preparing.source import SourceRows
from scoring.preparing.splitting import deal
from scoring.reading import Table
from scoring.reading.wording import listing, quote
from scoring.solution import Solution, Usage
from scoring.task import Task

_MIN_ROWS = 5
_TRAIN, _PUBLIC = 0, 1


def prepare_table(table: Table, recipe: Recipe, metric: Metric, progress: Progress = no_progress) -> Prepared:
    """Raises Refusal for what leaves nothing to prepare. Lesser troubles are for the check-up to find."""
    progress(0.0, _("Splitting the rows"))
    recipe = resolve(recipe, table, table)
    id_column = "row_id" if recipe.target.casefold() == "id" else "id"
    whole = infer_task(table, recipe.target, id_column, metric, recipe.positive)
    y = encode_target(table, recipe.target, whole)
    rows = _labelled_rows(y, recipe.target)
    weights, blocks, truth = row_values(table, recipe, whole.kind, rows, rows)

    test_share = 1 - recipe.train_share
    shares = (recipe.train_share, test_share * recipe.public_share, test_share * (1 - recipe.public_share))
    parts = np.full(len(y), -1)
    parts[rows] = deal(y[rows], whole.kind, _at(blocks, rows), shares, recipe)
    shuffled = rows[permutation(recipe.seed, "order", len(rows))]
    train_rows, test_rows = shuffled[parts[shuffled] == _TRAIN], shuffled[parts[shuffled] != _TRAIN]

    task = _training_task(table, train_rows, whole, metric)
    if task.classes != whole.classes:
        y = Classes(task.classes).encode(table.cells[recipe.target])
        y = np.where(y == UNKNOWN, np.nan, y)
    train_ids, test_ids = fresh_ids(recipe.seed, train_rows, test_rows)
    usage = np.where(parts[test_rows] == _PUBLIC, Usage.PUBLIC, Usage.PRIVATE).astype(np.int8)
    solution = Solution(
        task,
        test_ids,
        y[test_rows],
        usage,
        weights=_at(weights, test_rows),
        blocks=_at(blocks, test_rows),
        truth=_at(truth, test_rows),
    )

    columns, notes = _columns(table, recipe)
    source = SourceRows(
        cells=table.cells,
        numeric=table.numeric,
        target=recipe.target,
        train_rows=train_rows,
        test_rows=test_rows,
        train_columns=columns,
        test_columns=tuple(name for name in columns if name != recipe.target),
        structure=recipe.structure,
        blocks=blocks,
        unlabelled=len(y) - len(rows),
    )
    return assemble(source, solution, train_ids, y[train_rows], [*table.notes, *notes], recipe, progress)


def _labelled_rows(y: Floats, target: str) -> Ints:
    rows = np.flatnonzero(~np.isnan(y))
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


def _training_task(table: Table, train_rows: Ints, whole: Task, metric: Metric) -> Task:
    """Students see the task, so its classes and range come from the training rows alone."""
    target = whole.target_column
    labels = replace(table, cells=table.cells.select([target]).take(train_rows))
    try:
        return infer_task(labels, target, whole.id_column, metric, whole.positive)
    except Refusal as refusal:
        message = _(
            "This split leaves only one class of {target} in the training rows. Choose a stratified split "
            "or a larger training share.",
            target=quote(target),
        )
        raise Refusal(Fault("one_class", message)) from refusal


def _columns(table: Table, recipe: Recipe) -> tuple[tuple[str, ...], list[str]]:
    """The columns to hand out, and notes on those held back."""
    names = [name for name in table.names if name not in (*recipe.drop, recipe.truth_column)]
    in_use = (recipe.target, *recipe.structure.columns)
    identifiers = [name for name in names if name not in in_use and is_identifier(table, name)]
    note = _(
        "Not handed out: {identifiers}. A column that identifies the rows would show their first order or "
        "let students look them up, so the rows have new ids. If it is a feature, rename it.",
        identifiers=listing(identifiers),
    )
    return tuple(name for name in names if name not in identifiers), [note] if identifiers else []


def _at(values: np.ndarray | None, rows: Ints) -> np.ndarray | None:
    return None if values is None else values[rows]
