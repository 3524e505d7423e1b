"""Prepares a competition whose outcomes come later, from a training file and a test file."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.targets import column_named
from scoring.metrics import Metric
from scoring.preparing.ids import with_id_column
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
    test = test.with_gaps_in(targets)
    for name in filter(None, map(test.find, targets)):
        if test.cells[name].null_count < len(test.cells):
            message = _(
                "The test file already has values for {target}. Empty that column, as outcomes that come "
                "later are supplied after publishing. If these are the labels, leave the outcomes as “now”.",
                target=quote(name),
            )
            raise Refusal(Fault("target_in_test", message))
    test, id_column = with_id_column(train, test, recipe, may_repeat=bool(recipe.horizon))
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
    lacking = [name for name in train.names if not test.has_values(name)]
    if len(lacking) != 1:
        message = _(
            "Name the target: the column that students will predict. The training file has {names}.",
            names=listing(train.names, 20),
        )
        raise Refusal(Fault("target", message))
    return lacking[0]
