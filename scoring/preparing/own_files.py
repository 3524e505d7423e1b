"""Takes an instructor's own train, test and solution files. Only a disguise changes ids and row order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring import detection
from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal, in_file, placed
from scoring.language import _, ngettext
from scoring.matching import encode_target, solution_from_table
from scoring.matching.solutions import label_columns, solution_columns, solution_targets
from scoring.matching.targets import infer_tasks
from scoring.metrics import Metric
from scoring.preparing.assembling import assemble
from scoring.preparing.chance import permutation
from scoring.preparing.choices import resolve, row_values
from scoring.preparing.grouping import Grouping, find_structure, lack_time, require_columns
from scoring.preparing.horizon import steps_in_files
from scoring.preparing.ids import fresh_ids
from scoring.preparing.pairing import pair_ids
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Progress, Recipe, no_progress
from scoring.preparing.source import SourceRows
from scoring.preparing.splitting import board_faults, deal_boards
from scoring.preparing.writing import label_texts
from scoring.reading import Table
from scoring.reading.wording import listing, quote
from scoring.solution import Solution, Usage, has_label
from scoring.structure import Split, Structure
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
    targets = own_targets(train, test, solution, recipe)
    solution_id, in_solution = solution_targets(solution, names=_if_several(targets))
    test = _spelled_as(test, train)
    # One file alone can't tell whether a column of nothing but NA or None is a category.
    numeric = [
        name
        for each in (train, test)
        for name in each.numeric
        if each.cells[name].null_count < len(each.cells)
    ]
    train, test = train.with_gaps_in(numeric), test.with_gaps_in([*numeric, *targets])
    id_column = _id_column(test, solution, solution_id)
    recipe = resolve(recipe.predicting(targets), train, test)

    faults: list[Fault] = []
    with _gathering(faults):
        order = pair_ids(solution, solution_id, test.cells[id_column], test.line)
    with _gathering(faults, _("the training file")):
        task = infer_tasks(train, recipe.targets, id_column, metric, recipe.positive)
        train_y = encode_target(train, recipe.target, task)
        with _gathering(faults):
            hidden = _read(solution, solution_id, in_solution, task, metric)
    if faults:
        raise Refusal(*faults)

    hidden = hidden.reordered(order, test.cells[id_column].combine_chunks())
    train_rows = np.flatnonzero(has_label(train_y))
    labels = {
        target: pa.chunked_array([label_texts(hidden.of_target(index))])
        if target in train.numeric and name not in solution.numeric
        else solution.cells[name].take(order)
        for index, (target, name) in enumerate(zip(recipe.targets, in_solution, strict=True))
    }
    source = _source(train, test, labels, train_rows, task, recipe)
    grouping = _grouping(source, train, test, train_y, task, recipe)
    grouping = steps_in_files(grouping, source.test_rows) if recipe.horizon else grouping
    source = replace(source, structure=grouping.structure, units=grouping.units, periods=grouping.periods)
    tested = grouping.take(source.test_rows)
    as_given, hidden = hidden, _completed(hidden, test, tested, recipe)
    files = ((_("the training file"), train), (_("the test file"), test), (_("the solution"), solution))
    notes = [placed(file, note) for file, table in files for note in table.notes]
    if not has_usage(solution):
        is_settled = recipe.is_automatic or recipe.horizon
        chosen = tested if is_settled else tested.split_by(recipe.split.for_kind(task.kind))
        hidden, split = deal_boards(hidden, chosen, recipe, metric)
        notes += [_split_note(hidden, split)] if recipe.public_share else []
    notes += _precedence_notes(as_given, hidden, recipe, has_usage(solution))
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


def pair_files(test: Table, solution: Table, targets: Sequence[str] = ()) -> Ints:
    """For each test row, its row in the solution. Refuses files that don't belong together."""
    solution_id = solution_targets(solution, names=_if_several(targets))[0]
    ids = test.cells[_id_column(test, solution, solution_id)]
    return pair_ids(solution, solution_id, ids, test.line)


def own_targets(train: Table, test: Table, solution: Table, recipe: Recipe | None = None) -> tuple[str, ...]:
    """The targets that the recipe names, or else the solution's columns that the training file has too."""
    if recipe and recipe.target:
        return recipe.targets
    if len(named := label_columns(solution)) > 1 and all(map(train.find, named)):
        # Among several, a column called weight that only the training file has besides is one more.
        is_lacking = train.find("weight") and not test.find("weight")
        named = label_columns(solution, [solution.find("weight") or ""] if is_lacking else [])
        return tuple(filter(None, map(train.find, named)))
    return target_columns(train, test, solution)[:1]


def _if_several(targets: Sequence[str]) -> Sequence[str]:
    """A solution's one target may have any name."""
    return targets if len(targets) > 1 else ()


def target_columns(train: Table, test: Table, solution: Table) -> tuple[str, str]:
    """The target's name in the training file and in the solution.

    In the first it is as in the solution, or else the one column that the test file lacks.
    """
    named = solution_columns(solution)[1]
    only_in_train = [name for name in train.names if test.find(name) is None]
    return train.find(named) or (only_in_train[0] if len(only_in_train) == 1 else named), named


def has_usage(solution: Table, id_name: str = "id") -> bool:
    if not (usage := solution.find("usage")) or usage not in solution.numeric:
        return bool(usage)
    target = solution_columns(solution, id_name)[1] if len(label_columns(solution)) < 2 else None
    return usage != target


def disguised_order(seed: int, count: int) -> Ints:
    """For each test row under a disguise, its row in the test file."""
    return permutation(seed, "order/test", count)


def align_solution(table: Table, current: Solution, metric: Metric) -> Solution:
    """A corrected solution in the current order. Usage, weights and truth stay unless the file has them."""
    names = _if_several(current.task.target_columns)
    id_column, targets = solution_targets(table, current.task.id_column, names)
    order = pair_ids(table, id_column, current.ids)
    if not has_usage(table, current.task.id_column):
        usage = pa.array([usage.name for usage in Usage]).take(current.usage[np.argsort(order)])
        table = replace(table, cells=table.cells.append_column("Usage", usage))
    new = _read(table, id_column, targets, current.task, metric).reordered(order, current.ids)
    new = replace(
        new,
        weights=current.weights if new.weights is None else new.weights,
        truth=current.truth if new.truth is None else new.truth,
        units=current.units,
        periods=current.periods,
        steps=current.steps,
        inputs=current.inputs,
    )
    if faults := list(board_faults(new, metric)):
        raise Refusal(*faults)
    return new


@contextmanager
def _gathering(faults: list[Fault], file: str = "") -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        said = set() if file else {fault.code for fault in faults}
        faults += [
            Fault(f.code, placed(file, f.message) if file else f.message)
            for f in refusal.faults
            if f.code not in said
        ]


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
    if is_dealt and recipe.split_column:
        yield _(
            "The solution's Usage column says which rows are public. {column} serves the standard errors.",
            column=quote(recipe.split_column),
        )
    for column, before, after in (
        (recipe.weight_column, given.weights, used.weights),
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
    order = disguised_order(seed, len(source.test_rows))
    train_rows = source.train_rows[permutation(seed, "order/train", len(source.train_rows))]
    source = replace(source, train_rows=train_rows, test_rows=source.test_rows[order])
    train_ids, test_ids = fresh_ids(seed, source.train_rows, source.test_rows)
    solution = replace(solution.reordered(order, test_ids), task=solution.task.renamed("id"))
    return source, solution, train_ids


def _spelled_as(test: Table, train: Table) -> Table:
    """The test file with its columns in the training file's upper and lower case."""
    names = {name: train.find(name) or name for name in test.names}
    if len(set(names.values())) < len(names):
        return test
    cells = test.cells.rename_columns(list(names.values()))
    return replace(test, cells=cells, numeric=frozenset(names[name] for name in test.numeric))


def _read(table: Table, id_column: str, targets: Sequence[str], task: Task, metric: Metric) -> Solution:
    as_named = task.renamed(id_column, targets)
    return replace(solution_from_table(table, metric, task=as_named), task=task)


def _grouping(
    source: SourceRows, train: Table, test: Table, train_y: Floats, task: Task, recipe: Recipe
) -> Grouping:
    """The structure of both files. Only the training file is searched, so no test label has a say."""
    skip = {name for name in train.names if name not in test.names} | ({task.id_column} & train.numeric)
    structure = find_structure(train, train_y, task.kind, recipe, skip)
    structure = structure.renamed({name: name for name in test.names})
    if not recipe.is_automatic:
        require_columns(structure, test)
    if recipe.exposure_column:
        with in_file(_("the training file")):
            exposure = Recipe(0, recipe.target, exposure_column=recipe.exposure_column)
            row_values(train, resolve(exposure, train, train), task.kind, source.train_rows)

    # A clone may lack the column that its rows were split by.
    is_known = recipe.made and recipe.is_automatic and structure.split.needs_column
    both = Table(source.cells, source.numeric)
    with suppress(Refusal):  # the training file may lack the times, or spell them otherwise
        grouping = _group_both(both, structure, source, recipe)
        return grouping if is_known else grouping.split_by(_split_seen(grouping, source, task))
    structure = replace(structure, time_columns=recipe.stated.time_columns)
    if not is_known:
        structure = replace(structure, split=Split.ROWS.for_kind(task.kind))
    with in_file(_("the test file")):
        tested = Grouping.of(test, structure, np.arange(len(test.cells)))
    unknown = np.full(len(train.cells), -1)
    units, periods = (
        c if c is None else np.concatenate([unknown, c]) for c in (tested.units, tested.periods)
    )
    return Grouping(structure, units, periods)


def _group_both(both: Table, structure: Structure, source: SourceRows, recipe: Recipe) -> Grouping:
    """A few rows may lack their time. They count as the earliest of their file."""
    rows = np.concatenate([source.train_rows, source.test_rows])
    files = [(part, lack_time(both, structure, part)) for part in (source.train_rows, source.test_rows)]
    if recipe.split_column or not 0 < max(gaps.mean() for _part, gaps in files) <= 2 * detection.MAX_GAPS:
        return Grouping.of(both, structure, rows)
    periods = np.asarray(Grouping.of(both, structure, rows[~lack_time(both, structure, rows)]).periods)
    for part, gaps in files:
        periods[part[gaps]] = periods[part[~gaps]].min()
    return Grouping(structure, Grouping.of(both, replace(structure, time_columns=()), rows).units, periods)


def _split_seen(grouping: Grouping, source: SourceRows, task: Task) -> Split:
    """What sets the instructor's test rows apart: later periods of each unit, new units, or neither."""
    train, test = grouping.take(source.train_rows), grouping.take(source.test_rows)
    if train.periods is not None and test.periods is not None and test.periods.min() > train.periods.max():
        return Split.TIME
    if train.units is not None and test.units is not None:
        if not np.isin(test.units, train.units).any():
            return Split.GROUP
        if train.periods is not None and test.periods is not None:
            last = np.full(max(train.units.max(), test.units.max()) + 1, -1)
            np.maximum.at(last, train.units, train.periods)
            if (test.periods > last[test.units]).all():
                return Split.TIME
    return Split.ROWS.for_kind(task.kind)


def _completed(solution: Solution, test: Table, tested: Grouping, recipe: Recipe) -> Solution:
    """Adds what the recipe takes from the test file."""
    if recipe.truth_column not in test.names:
        recipe = replace(recipe, truth_column="")
    with in_file(_("the test file")):
        scored = np.flatnonzero(solution.usage != Usage.IGNORED)
        weights, truth = row_values(test, recipe, solution.task.kind, scored)
    return replace(
        solution,
        weights=solution.weights if weights is None else weights,
        truth=solution.truth if truth is None else truth,
        units=tested.units if solution.units is None else solution.units,
        periods=tested.periods if solution.periods is None else solution.periods,
        steps=tested.steps,
    )


def _source(
    train: Table,
    test: Table,
    labels: dict[str, pa.ChunkedArray],
    train_rows: Ints,
    task: Task,
    recipe: Recipe,
) -> SourceRows:
    """The training rows with the test rows below them, labelled from the solution."""
    withheld = {*recipe.drop, recipe.truth_column, task.id_column}
    below = test.cells
    for target, values in labels.items():
        if target in test.names:
            if below[target].null_count == len(below):
                withheld.add(target)
            below = below.drop_columns(target)
        below = below.append_column(target, values)
    cells = pa.concat_tables([train.cells, below], promote_options="default")
    text = {
        name
        for table in (train, test)
        for name in table.names
        if name not in table.numeric and table.cells[name].null_count < len(table.cells)
        if table is train or name not in labels
    }
    return SourceRows(
        cells=cells,
        numeric=frozenset(cells.column_names) - text,
        target=recipe.target,
        more_targets=recipe.more_targets,
        train_rows=train_rows,
        test_rows=np.arange(len(train.cells), len(cells)),
        train_columns=tuple(name for name in train.names if name in labels or name not in withheld),
        test_columns=tuple(name for name in test.names if name not in withheld),
        structure=Structure(),
        own_files=True,
        unlabelled=len(train.cells) - len(train_rows),
    )
