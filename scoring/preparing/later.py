"""Prepares a competition whose outcomes come later, from a training file and a test file."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.targets import column_named
from scoring.metrics import Metric
from scoring.preparing.cells import all_distinct, as_text
from scoring.preparing.ids import is_identifier
from scoring.preparing.own_files import prepare_files
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Progress, Recipe, no_progress
from scoring.reading import Table
from scoring.reading.wording import listing, quote
from scoring.solution import Solution, Usage


def prepare_forecast(
    train: Table, test: Table, recipe: Recipe, metric: Metric, progress: Progress = no_progress
) -> Prepared:
    """Prepares the files with training labels standing in for the outcomes, and every row private.

    So all that any row could need once its outcome comes, such as a weight, is checked now. The caller
    stores the solution `without_outcomes`.
    """
    targets = [column_named(train, name) for name in recipe.targets]
    for name in filter(None, map(test.find, targets)):
        if test.cells[name].null_count < len(test.cells):
            message = _(
                "The test file already has values for {target}. Empty that column, as outcomes that come "
                "later are supplied after publishing.",
                target=quote(name),
            )
            raise Refusal(Fault("target_in_test", message))
    test, id_column = _with_ids(train, test, recipe)
    rows = np.arange(len(test.cells))
    known = {name: train.cells[name].drop_null() for name in targets}
    if empty := [name for name, cells in known.items() if not len(cells)]:
        raise Refusal(Fault("empty_target", _("The target {target} has no values.", target=quote(empty[0]))))
    columns = [
        test.cells[id_column],
        *(cells.take(rows % len(cells)) for cells in known.values()),
        pa.repeat("Private", len(rows)),
    ]
    stand_in = Table(pa.table(columns, [id_column, *targets, "Usage"]), train.numeric & set(targets))
    return prepare_files(train, test, stand_in, recipe, metric, progress)


def without_outcomes(solution: Solution) -> Solution:
    """A row that has no outcome is ignored."""
    return replace(
        solution, y=np.full_like(solution.y, np.nan), usage=np.full_like(solution.usage, Usage.IGNORED)
    )


def evident_target(train: Table, test: Table) -> str:
    """The one column of the training file for which the test file has no values."""
    lacking = [
        name
        for name in train.names
        if (found := test.find(name)) is None or test.cells[found].null_count == len(test.cells)
    ]
    if len(lacking) != 1:
        message = _(
            "Name the target: the column that students will predict. The training file has {names}.",
            names=listing(train.names, 20),
        )
        raise Refusal(Fault("target", message))
    return lacking[0]


def _with_ids(train: Table, test: Table, recipe: Recipe) -> tuple[Table, str]:
    """The test file and its id column, which is added if it has none."""
    in_use = {name.casefold() for name in (*recipe.stated.columns, *recipe.targets)}
    free = [name for name in test.names if name.casefold() not in in_use]
    named = test.find("id")
    if named in free and (all_distinct(test.cells[named]) or not recipe.horizon):
        return test, str(named)
    for name in free:
        if (is_identifier(test, name) or name == test.names[0]) and _names_rows(name, train, test):
            return test, name
    name = "row_id" if named or train.find("id") else "id"
    # Above any row number, so that one can't pass for an id.
    first = 10 ** len(str(len(train.cells) + len(test.cells))) * 2 + 1
    ids = as_text(np.arange(first, first + len(test.cells)))
    return replace(test, cells=test.cells.add_column(0, name, ids), numeric=test.numeric | {name}), name


def _names_rows(name: str, train: Table, test: Table) -> bool:
    """Whether a column is a name for each row, and no unit, time or measurement."""
    cells, in_train = test.cells[name], train.find(name)
    if cells.null_count or not all_distinct(cells):
        return False
    if in_train is None:
        return True
    return is_identifier(test, name) and not pc.any(pc.is_in(cells, train.cells[in_train])).as_py()
