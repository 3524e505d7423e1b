"""Takes an instructor's own train, test and solution files. Only a disguise changes ids and row order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching import encode_target, infer_task, solution_from_table
from scoring.matching.solutions import solution_columns
from scoring.metrics import Metric
from scoring.preparing.assembling import assemble
from scoring.preparing.chance import permutation
from scoring.preparing.choices import resolve, row_values
from scoring.preparing.ids import fresh_ids
from scoring.preparing.pairing import pair_ids
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Progress, Recipe, Split, no_progress
from scoring.preparing.source import SourceRows
from scoring.preparing.splitting import deal
from scoring.preparing.writing import label_texts
from scoring.reading import Table
from scoring.reading.wording import listing, quote
from scoring.solution import Solution, Usage
from scoring.task import Task


def prepare_files(
    train: Table,
    test: Table,
    solution: Table,
    recipe: Recipe,
    metric: Metric,
    progress: Progress = no_progress,
) -> Prepared:
    """Raises Refusal for what leaves nothing to prepare. Lesser troubles are for the check-up to find."""
    progress(0.0, _("Matching the solution to the test file"))
    solution_id, solution_target = solution_columns(solution)
    test = _spelled_as(test, train)
    id_column = _id_column(test, solution, solution_id)
    target = recipe.target or target_columns(train, test, solution)[0]
    recipe = resolve(replace(recipe, target=target), train, test)

    faults: list[Fault] = []
    with _gathering(faults):
        order = pair_ids(solution, solution_id, test.cells[id_column], test.line)
    with _gathering(faults, _in_training_file):
        task = infer_task(train, recipe.target, id_column, metric, recipe.positive)
        train_y = encode_target(train, recipe.target, task)
        with _gathering(faults):
            hidden = _read(solution, solution_id, solution_target, task, metric)
    if faults:
        raise Refusal(*faults)

    hidden = hidden.reordered(order, test.cells[id_column].combine_chunks())
    as_given, hidden = hidden, _completed(hidden, test, recipe, has_usage(solution))
    files = ((_in_training_file, train), (_in_test_file, test), (_in_solution, solution))
    notes = [placed(note) for placed, table in files for note in table.notes]
    if not has_usage(solution):
        notes.append(_split_note(hidden, recipe.split.for_kind(task.kind)))
    notes += _precedence_notes(as_given, hidden, recipe, has_usage(solution))

    train_rows = np.flatnonzero(~np.isnan(train_y))
    labels = solution.cells[solution_target].take(order)
    if recipe.target in train.numeric and solution_target not in solution.numeric:
        labels = pa.chunked_array([label_texts(hidden)])
    source = _source(train, test, labels, train_rows, task, recipe)
    notes += [
        _(
            "{name} holds numbers in one file but some text in the other, so it counts as text.",
            name=quote(name),
        )
        for name in source.features
        if name not in source.numeric and name in train.numeric ^ test.numeric
    ]
    train_ids = train.cells[id_column].take(train_rows).combine_chunks() if id_column in train.names else None
    key = {}
    if recipe.disguise:
        source, hidden, train_ids = _renumbered(source, hidden, recipe.seed)
        key[hidden.task.id_column] = _("New numbers in place of {name}, on shuffled rows", name=id_column)
    prepared = assemble(source, hidden, train_ids, train_y[source.train_rows], notes, recipe, progress)
    return replace(prepared, disguise_key=key | prepared.disguise_key)


def pair_files(test: Table, solution: Table) -> Ints:
    """For each test row, its row in the solution. Refuses files that don't belong together."""
    solution_id = solution_columns(solution)[0]
    ids = test.cells[_id_column(test, solution, solution_id)]
    return pair_ids(solution, solution_id, ids, test.line)


def target_columns(train: Table, test: Table, solution: Table) -> tuple[str, str]:
    """The target's name in the training file and in the solution.

    In the first it is as in the solution, or else the one column that the test file lacks.
    """
    named = solution_columns(solution)[1]
    only_in_train = [name for name in train.names if test.find(name) is None]
    return train.find(named) or (only_in_train[0] if len(only_in_train) == 1 else named), named


def has_usage(solution: Table, id_name: str = "id") -> bool:
    return solution.find("usage") not in (None, solution_columns(solution, id_name)[1])


def with_disguised_ids(solution: Table, test: Table, seed: int, ids: pa.Array) -> Table:
    """A solution for the instructor's test file, with the `ids` that the disguise gave those rows."""
    rows = pair_files(test, solution)[permutation(seed, "order/test", len(ids))]
    place = solution.names.index(name := solution_columns(solution)[0])
    return replace(solution, cells=solution.cells.set_column(place, name, ids.take(np.argsort(rows))))


def align_solution(table: Table, current: Solution, metric: Metric) -> Solution:
    """A corrected solution in the current order. Usage, weights and truth stay unless the file has them."""
    id_column, target = solution_columns(table, current.task.id_column)
    order = pair_ids(table, id_column, current.ids)
    if not has_usage(table, current.task.id_column):
        usage = pa.array([usage.name for usage in Usage]).take(current.usage[np.argsort(order)])
        table = replace(table, cells=table.cells.append_column("Usage", usage))
    new = _read(table, id_column, target, current.task, metric).reordered(order, current.ids)
    new = replace(
        new,
        weights=current.weights if new.weights is None else new.weights,
        truth=current.truth if new.truth is None else new.truth,
        blocks=current.blocks,
    )
    if faults := list(board_faults(new, metric)):
        raise Refusal(*faults)
    return new


def board_faults(solution: Solution, metric: Metric) -> Iterator[Fault]:
    """What would leave the public or the private board without scores."""
    boards = (("public", _("public"), solution.public), ("private", _("private"), solution.private))
    for code, board, part in boards:
        if not len(part.rows):
            message = _(
                "No test row is {board}. Mark some as {usage} in the solution's Usage column.",
                board=board,
                usage=code.title(),
            )
            yield Fault(f"no_{code}_rows", message)
        elif not np.isnan(part.y).any():
            for fault in metric.check_labels(part, solution.task):
                message = _("The {board} rows can't be scored. {cause}", board=board, cause=fault.message)
                yield Fault(fault.code, message)


@contextmanager
def _gathering(faults: list[Fault], placed: Callable[[str], str] | None = None) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        said = set() if placed else {fault.code for fault in faults}
        faults += [Fault(f.code, (placed or str)(f.message)) for f in refusal.faults if f.code not in said]


def _in_training_file(text: str) -> str:
    return _("In the training file: {text}", text=text)


def _in_test_file(text: str) -> str:
    return _("In the test file: {text}", text=text)


def _in_solution(text: str) -> str:
    return _("In the solution: {text}", text=text)


def _split_note(solution: Solution, split: Split) -> str:
    return ngettext(
        "The solution has no Usage column, so a {split} split made {count} row public and {private:,} "
        "private.",
        "The solution has no Usage column, so a {split} split made {count:,} rows public and {private:,} "
        "private.",
        len(solution.public.rows),
        split=split.word,
        private=len(solution.private.rows),
    )


def _precedence_notes(given: Solution, used: Solution, recipe: Recipe, is_dealt: bool) -> Iterator[str]:
    """What counts, where the solution and the recipe both have a say."""
    if is_dealt and recipe.structure.block_column:
        yield _(
            "The solution's Usage column says which rows are public. {column} serves the standard errors.",
            column=quote(recipe.structure.block_column),
        )
    for column, before, after in (
        (recipe.structure.weight_column, given.weights, used.weights),
        (recipe.truth_column, given.truth, used.truth),
    ):
        if column and after is None:
            yield _("{column} is withheld, but the test rows have no true values.", column=quote(column))
        elif before is not None and after is not None and not np.array_equal(before, after, equal_nan=True):
            yield _("{column} is used in place of the solution's own column.", column=quote(column))


def _id_column(test: Table, solution: Table, solution_id: str) -> str:
    """Named as in the solution, or else the first column, if it holds the solution's ids."""
    if named := test.find(solution_id) or test.find("id"):
        return named
    if 2 * pc.index_in(test.cells.column(0), solution.cells[solution_id]).null_count < len(test.cells):
        return test.names[0]
    message = _(
        "The test file needs the solution's id column, {solution_id}, but its columns are {names}. Add the "
        "ids to it.",
        solution_id=quote(solution_id),
        names=listing(test.names),
    )
    raise Refusal(Fault("no_id_column", message))


def _renumbered(source: SourceRows, solution: Solution, seed: int) -> tuple[SourceRows, Solution, pa.Array]:
    """Shuffles the rows and issues new ids, as the old ids or order would join them to the original."""
    order = permutation(seed, "order/test", len(source.test_rows))
    train_rows = source.train_rows[permutation(seed, "order/train", len(source.train_rows))]
    source = replace(source, train_rows=train_rows, test_rows=source.test_rows[order])
    train_ids, test_ids = fresh_ids(seed, source.train_rows, source.test_rows)
    solution = replace(solution.reordered(order, test_ids), task=replace(solution.task, id_column="id"))
    return source, solution, train_ids


def _spelled_as(test: Table, train: Table) -> Table:
    """The test file with its columns in the training file's upper and lower case."""
    names = {name: train.find(name) or name for name in test.names}
    if len(set(names.values())) < len(names):
        return test
    cells = test.cells.rename_columns(list(names.values()))
    return replace(test, cells=cells, numeric=frozenset(names[name] for name in test.numeric))


def _read(table: Table, id_column: str, target: str, task: Task, metric: Metric) -> Solution:
    as_named = replace(task, id_column=id_column, target_column=target)
    return replace(solution_from_table(table, metric, task=as_named), task=task)


def _completed(solution: Solution, test: Table, recipe: Recipe, is_dealt: bool) -> Solution:
    """Adds what the recipe takes from the test file, and a split if the solution came without one."""
    kind = solution.task.kind
    if recipe.truth_column not in test.names:
        recipe = replace(recipe, truth_column="")
    faults: list[Fault] = []
    with _gathering(faults, _in_test_file):
        scored = np.flatnonzero(solution.usage != Usage.IGNORED)
        weights, blocks, truth = row_values(test, recipe, kind, np.arange(len(solution.y)), scored)
    if faults:
        raise Refusal(*faults)
    shares = (recipe.public_share, 1 - recipe.public_share)
    return replace(
        solution,
        usage=solution.usage if is_dealt else deal(solution.y, kind, blocks, shares, recipe).astype(np.int8),
        weights=solution.weights if weights is None else weights,
        truth=solution.truth if truth is None else truth,
        blocks=blocks,
    )


def _source(
    train: Table, test: Table, labels: pa.ChunkedArray, train_rows: Ints, task: Task, recipe: Recipe
) -> SourceRows:
    """The training rows with the test rows below them, labelled from the solution."""
    target = recipe.target
    withheld = {*recipe.drop, recipe.truth_column, task.id_column}
    below = test.cells
    if target in test.names:
        if below[target].null_count == len(below):
            withheld.add(target)
        below = below.drop_columns(target)
    cells = pa.concat_tables([train.cells, below.append_column(target, labels)], promote_options="default")
    text = {
        name
        for table in (train, test)
        for name in table.names
        if name not in table.numeric and table.cells[name].null_count < len(table.cells)
        if table is train or name != target
    }
    return SourceRows(
        cells=cells,
        numeric=frozenset(cells.column_names) - text,
        target=target,
        train_rows=train_rows,
        test_rows=np.arange(len(train.cells), len(cells)),
        train_columns=tuple(name for name in train.names if name == target or name not in withheld),
        test_columns=tuple(name for name in test.names if name not in withheld),
        structure=recipe.structure,
        own_files=True,
        unlabelled=len(train.cells) - len(train_rows),
    )
