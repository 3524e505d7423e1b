"""For `podium score`: the series' scales and a formula's columns, from the files that are given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.inputs import StudentFiles, columns_of, find_inputs, training_inputs
from scoring.language import _
from scoring.matching import encode_target
from scoring.matching.row_keys import RowKeys, key_labels
from scoring.matching.solutions import is_extra, unsound_ids
from scoring.matching.targets import column_named
from scoring.metrics import Metric
from scoring.metrics.inputs import SCALE, SERIES, SERIES_INPUTS, SQUARED_SCALE, columns_among
from scoring.preparing import Recipe
from scoring.preparing.grouping import find_structure
from scoring.preparing.ids import is_identifier
from scoring.preparing.own_files import pair_files
from scoring.preparing.recipe import RECIPE_SETTINGS
from scoring.preparing.without_ids import lined_up
from scoring.reading import Table
from scoring.reading.wording import listing
from scoring.settings import faults_in
from scoring.solution import Solution
from scoring.structure import Structure

KEY_COLUMN = "(row key)"


@dataclass(frozen=True)
class Context:
    """What is given beside the solution. The test rows' columns may be in the solution or the test file."""

    train: Table | None = None
    test: Table | None = None
    unit_column: str = ""
    time_column: str = ""
    season_length: int | None = None

    def keyed(self, solution: Table, header: Sequence[str], targets: Sequence[str]) -> tuple[Table, RowKeys]:
        """The solution, with an id in place of its key if it has one; and what a submission may be keyed by.

        A key is the unit and time, and as many as it takes of the leading columns that the submission has.
        """
        stated = [name for name in (self.unit_column, self.time_column) if name]
        names = [name for name in solution.names if not is_extra(name)]
        free = [name for name in names if name not in map(solution.find, (*stated, *targets))]
        free.sort(key=lambda name: name != solution.find("id"))  # so that the last is the label
        shared = {solution.find(name) for name in header}
        leading = [name for name in (free if targets else free[:-1]) if name in shared or not stated]
        keys = RowKeys(solution, stated, skip=set(solution.names) - set(leading))
        if len(names) > 2 and not _has_ids(solution, free):
            key = keys.key_among(keys.names)
            if key is None and stated and len(keys.stated) == len(stated):
                whole = key_labels([solution.cells[name] for name in keys.names])
                raise Refusal(*unsound_ids(whole, _("solution"), solution.line))
            if key:
                keys = RowKeys(solution, key.names, skip=solution.names)
                return solution.with_first(KEY_COLUMN, key.labels), keys
        return solution, RowKeys(solution, stated, skip=solution.names)

    def keys_in_test(self, solution: Table, metrics: Sequence[Metric]) -> RowKeys | None:
        """The test file's columns, in the solution's order."""
        test = self._test_rows(solution, metrics)
        return RowKeys(test, (self.unit_column, self.time_column), skip=["id"]) if test else None

    def _test_rows(self, solution: Table, metrics: Sequence[Metric]) -> Table | None:
        if self.test is None:
            return None
        if KEY_COLUMN not in solution.names:
            return self.test.take(np.argsort(pair_files(self.test, self.labels_of(solution, metrics))))
        places = pa.array(np.arange(len(solution.cells))).cast(pa.string())
        numbered = solution.without([KEY_COLUMN]).with_first(KEY_COLUMN, places)
        lined = lined_up(numbered, self.test, [KEY_COLUMN], (self.unit_column, self.time_column))
        return lined and self.test.take(np.argsort(lined.labels.numbers(KEY_COLUMN)))

    def labels_of(self, solution: Table, metrics: Sequence[Metric]) -> Table:
        """The solution without the columns that only describe its rows, as long as an id is left."""
        named = [*columns_among(_wanted(metrics)), self.unit_column, self.time_column]
        for name in dict.fromkeys(filter(None, map(solution.find, filter(None, named)))):
            if not is_extra(name) and sum(not is_extra(each) for each in solution.names) > 2:
                solution = replace(solution, cells=solution.cells.drop_columns(name))
        return solution

    def supply(
        self, solution: Solution, table: Table, metrics: Sequence[Metric]
    ) -> tuple[Solution, list[str]]:
        """The solution, which was read from `table`, with its metrics' inputs; and notes."""
        wanted, notes = _wanted(metrics), []
        files = [table]
        if in_order := self._test_rows(table, metrics):
            files.insert(0, in_order)

        def test(names: Sequence[str]) -> pa.Table:
            found = {name: file.cells[own] for file in files for name in names if (own := file.find(name))}
            return pa.table(found)

        given = StudentFiles(test, test, lambda: solution.y, table.numeric, Structure())
        if self.train and (scaled := [each for each in metrics if set(each.inputs) & set(SERIES_INPUTS)]):
            given = replace(self._training(self.train, solution), test=test)
            units = given.structure.unit_columns
            if len(test(units).columns) < len(units):
                _require_same_scales(solution, self.train, given, scaled)
            if self.season_length is None:
                note = _(
                    "The season length is {length}. Give another with --season-length.",
                    length=given.structure.season_length,
                )
                notes.append(note)
        inputs = {**solution.inputs, **find_inputs(wanted, given, len(solution.y))}
        if not self.train and set(SERIES_INPUTS) & set(wanted) - inputs.keys():
            message = _("A scaled metric needs the training file. Give --train, with its --time-column.")
            raise Refusal(Fault("no_training_file", message))
        return replace(solution, inputs=inputs), notes

    def _training(self, train: Table, solution: Solution) -> StudentFiles:
        """What the options leave out is found as the site finds it."""
        if faults := list(faults_in(RECIPE_SETTINGS, {"season_length": self.season_length})):
            raise Refusal(*faults)
        task = solution.task
        unit, time = (name and column_named(train, name) for name in (self.unit_column, self.time_column))
        others = [name for name in train.names if name not in (unit, time, train.find(task.id_column))]
        target = others[0] if len(others) == 1 else column_named(train, task.target_columns[0])
        y = encode_target(train, target, task)
        recipe = Recipe(0, target, unit_column=unit, time_column=time, season_length=self.season_length)
        recipe = replace(recipe, more_targets=tuple(column_named(train, n) for n in task.target_columns[1:]))
        structure = recipe.stated
        if not (time and self.season_length and unit):
            first = y.reshape(len(y), -1)[:, 0]
            structure = find_structure(train, first, task.each[0].kind, recipe)
        return StudentFiles(columns_of(train), columns_of(train), lambda: y, train.numeric, structure)


def _has_ids(solution: Table, free: list[str]) -> bool:
    """Whether a column before the labels is meant to name the rows by itself, even if a few repeat."""
    if not solution.find("id") and any(len(pc.unique(solution.cells[name])) == 1 for name in free[1:-1]):
        return False  # series at one date
    names = [name for name in free[:-1] if name in (solution.find("id"), solution.names[0])]
    names += [name for name in free[:-1] if is_identifier(solution, name)]
    return any(2 * len(pc.unique(solution.cells[name])) > len(solution.cells) for name in names)


def _wanted(metrics: Sequence[Metric]) -> list[str]:
    return [name for metric in metrics for name in metric.inputs]


def _require_same_scales(
    solution: Solution, train: Table, files: StudentFiles, metrics: Sequence[Metric]
) -> None:
    """A site's solution names no series but has their scales, which do if the options give the same."""
    for metric in metrics:
        computed = training_inputs(train, files.train_y(), metric, files.structure)
        for name in {SCALE, SQUARED_SCALE, SERIES} & set(metric.inputs):
            own = solution.inputs.get(name)
            if own is None or (name != SERIES and not _occur(own, computed.get(name, np.zeros(0)))):
                message = _(
                    "The solution doesn't say which series each row is of. Add {columns} to it, or give the "
                    "test file with --test.",
                    columns=listing(files.structure.unit_columns),
                )
                raise Refusal(Fault("no_series", message))


def _occur(values: np.ndarray, among: np.ndarray) -> bool:
    return bool(np.isin(values[~np.isnan(values)].astype(np.float32), among.astype(np.float32)).all())
