"""Takes a solution that has no ids: its rows go by a key, or else by the test file's order."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.matching.id_faults import counts_rows
from scoring.matching.ids import as_cells
from scoring.matching.row_keys import RowKeys
from scoring.matching.solutions import is_extra, solution_targets
from scoring.preparing.cells import all_distinct
from scoring.preparing.ids import is_identifier, with_id_column
from scoring.preparing.keyed import match_table
from scoring.preparing.later import evident_target
from scoring.preparing.own_files import pair_files
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.bare_column import NO_HEADER
from scoring.reading.wording import listing
from scoring.solution import Solution


class Lined(NamedTuple):
    """A solution's labels and extras, in the order of the test rows."""

    labels: Table
    is_by_order: bool = False


class OwnFiles(NamedTuple):
    """A test file and a solution that share an id column."""

    test: Table
    solution: Table
    is_by_order: bool = False


def with_shared_ids(train: Table, test: Table, solution: Table, recipe: Recipe) -> OwnFiles:
    """The files as they are if the solution has ids. Otherwise it gets the test file's, or both new ones."""
    targets = implied_targets(train, test, solution, recipe)
    features = {name for name in test.names if train.find(name) not in (None, *targets)}
    labels = without_features_named_as_extras(solution, features)
    if not targets or not (lined := lined_up(labels, test, targets, recipe.stated.columns)):
        return OwnFiles(test, solution)
    test, id_column = with_id_column(train, test, recipe.predicting(targets), may_repeat=True)
    return OwnFiles(test, lined.labels.with_first(id_column, test.cells[id_column]), lined.is_by_order)


def implied_targets(train: Table, test: Table, solution: Table, recipe: Recipe | None = None) -> list[str]:
    """The targets, as the training file names them, if the solution lacks ids. Otherwise none."""
    named = [train.find(name) or name for name in recipe.targets] if recipe and recipe.target else []
    lacking = [name for name in train.names if not test.has_values(name)]
    labels = [own for name in solution.names if (own := train.find(name)) in lacking and own]
    # The test file may have lost an id that both others have.
    targets = named or [name for name in labels if not is_identifier(train, name) and name.casefold() != "id"]
    if not named and len(targets) == len(_named(solution, targets)) == 2 and _looks_like_ids(solution):
        targets = targets[1:]
    if _has_ids(solution, test, targets):
        return []
    shared = _shared(solution, test, targets)
    if not targets and len(lacking) != 1 and shared and train.find(shared[-1]):
        return [str(train.find(shared[-1]))] if shared[-1] == _named(solution, ())[-1] else []
    return targets or [evident_target(train, test)]


def lined_up(
    solution: Table, test: Table, targets: Sequence[str], stated: Sequence[str] = ()
) -> Lined | None:
    """None for a solution with ids. A single target may have any name, and gets its own."""
    if _has_ids(solution, test, targets):
        return None
    shared = _shared(solution, test, targets)
    is_wide = not any(map(solution.find, targets)) and len(_named(solution, targets)) > len(shared) + 1
    columns = test.without(filter(None, map(test.find, targets)))
    if not is_wide:
        columns = columns.without(name for name in columns.names if not solution.find(name))
    if (shared or is_wide) and (keyed := match_table(solution, RowKeys(columns, stated), targets)):
        return Lined(_as_labels(keyed.in_test_order(), test, targets))
    if solution.names == [NO_HEADER] and len(solution.cells) == len(test.cells) + 1:
        # The name that pandas gives a bare column.
        solution = solution.take(np.arange(solution.cells[NO_HEADER][0].as_py() == "0", len(solution.cells)))
    _require_same_rows(solution, test, shared)
    solution = solution.without(solution.names[:1] if _is_numbered(solution, test, targets) else ())
    note = _("It has no ids, so its rows were matched to the test file's by their order.")
    return Lined(_as_labels(replace(solution, notes=(*solution.notes, note)), test, targets), True)


def without_features_named_as_extras(labelled: Table, features: Container[str]) -> Table:
    """Where labels come beside the data's own columns, a feature called `weight` must not weigh the rows."""
    own = [name for name in labelled.names if name in features]
    return labelled if all(map(is_extra, own)) else labelled.without(filter(is_extra, own))


def corrected_labels(table: Table, test: Table, current: Solution, stated: Sequence[str]) -> Lined | None:
    """A corrected solution in the order of `test`. None leaves it to be matched by the ids in force."""
    targets = current.task.target_columns
    name, ids = table.find(current.task.id_column), as_cells(current.ids)
    is_renumbered = name and (own := test.find(name)) and not test.cells[own].equals(ids)
    if name and not is_renumbered and pc.any(pc.is_in(table.cells[name], ids)).as_py():
        return None
    if lined := lined_up(table, test, targets, stated):
        return lined
    try:
        order = pair_files(test, table, targets)
    except Refusal:
        return None
    id_column = solution_targets(table, names=targets if targets[1:] else ())[0]
    return Lined(table.take(order).without([id_column]))


def _named(solution: Table, targets: Sequence[str]) -> list[str]:
    """Its columns but for the extras. A target may be called weight."""
    own = set(map(solution.find, targets))
    return [name for name in solution.names if name in own or not is_extra(name)]


def _shared(solution: Table, test: Table, targets: Sequence[str]) -> list[str]:
    own = set(map(solution.find, targets))
    return [name for name in _named(solution, ()) if name not in own and test.has_values(name)]


def _has_ids(solution: Table, test: Table, targets: Sequence[str]) -> bool:
    """Whether it is in Kaggle's form, rightly or not: one column names the rows, and the rest are labels."""
    named, shared = _named(solution, targets), _shared(solution, test, targets)
    others = [name for name in named if name not in set(map(solution.find, targets))]
    if len(named) < 2 and len(solution.names) > 1 and not set(solution.names) - {*named} <= _usage(solution):
        return bool(shared)
    if len(named) < 2 or not others or _is_numbered(solution, test, targets):
        return False
    if len(shared) > 1:
        return shared == named and (len(named) == 2 or all_distinct(test.cells[test.find(named[0])]))
    # An id that repeats throughout is a unit or a time, beside a column for each series or rows in order.
    cells = test.cells[test.find(shared[0])] if shared else None
    if cells is not None and 2 * len(pc.unique(cells)) <= len(cells):
        return False
    return len(named) == 2 or len(others) == 1 or not targets or any(map(solution.find, targets))


def _looks_like_ids(table: Table) -> bool:
    """Whether the first column is text, or whole numbers in a run, that differ in every row."""
    name = table.names[0]
    is_run = name not in table.numeric or np.ptp(table.numbers(name)) == len(table.cells) - 1
    return bool(is_run) and all_distinct(table.cells[name])


def _usage(solution: Table) -> set[str | None]:
    return {solution.find("usage")}


def _is_numbered(solution: Table, test: Table, targets: Sequence[str]) -> bool:
    """Whether its first column only counts the rows, of a test file with no ids."""
    first = solution.names[0]
    if len(_named(solution, targets)) < 2 or first in map(solution.find, targets) or test.find(first):
        return False
    cells = solution.cells[first]
    has_own = test.find("id") or pc.all(pc.is_in(cells, test.cells.column(0))).as_py()
    return not has_own and counts_rows(cells)


def _require_same_rows(solution: Table, test: Table, shared: list[str]) -> None:
    if any(not solution.cells[name].equals(test.cells[test.find(name)]) for name in shared):
        message = _(
            "The solution shares {columns} with the test file, but several test rows are alike in those, and "
            "its rows are not the test file's in order. Add an id, or the rest of the key, to both files.",
            columns=listing(shared),
        )
        raise Refusal(Fault("repeated_ids", message))
    if len(solution.cells) != len(test.cells):
        message = _(
            "The solution has no ids, so it needs the test file's rows in their order. But it has {count:,} "
            "rows, and the test file has {wanted:,}. Empty lines don't count.",
            count=len(solution.cells),
            wanted=len(test.cells),
        )
        raise Refusal(Fault("missing_ids", message))


def _as_labels(table: Table, test: Table, targets: Sequence[str]) -> Table:
    table = table.without(_shared(table, test, targets))
    named = _named(table, targets)
    if len(targets) > 1 or len(named) != 1:
        return table
    cells: pa.Table = table.cells.rename_columns([targets[0] if n in named else n for n in table.names])
    return replace(
        table, cells=cells, numeric=table.numeric | {targets[0] for n in named if n in table.numeric}
    )
