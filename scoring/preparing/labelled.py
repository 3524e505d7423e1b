"""Takes the labels out of a test file that has them, to make the solution."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from scoring import detection  # as a module, since it imports this package
from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.targets import column_named
from scoring.preparing.chance import permutation
from scoring.preparing.ids import fresh_ids, is_identifier
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.wording import examples, listing, quote


def labels_taken_out(train: Table, test: Table, recipe: Recipe) -> tuple[Table, Table, Table]:
    """The training file, the test file and the solution.

    As when one table is split, the test rows are shuffled and all rows get new ids. A labelled file was
    never meant for students, so its order and its ids may well follow the label.
    """
    targets = [column_named(train, name) for name in recipe.targets]
    _require_labels(test, targets)
    old_ids = _withheld(train, test, recipe)
    rows = handed_out_order(test, recipe.seed)
    notes = [_("Its labels were taken out, and its rows were shuffled and given new ids.")]
    if old_ids:
        notes.append(
            _(
                "Its ids, and columns that the training file lacks, are not handed out: {names}.",
                names=listing(old_ids),
            )
        )
    hidden = [*filter(None, map(test.find, targets)), *usage_column(train, test)]
    test = replace(test.take(rows), notes=(*test.notes, *notes))
    solution = replace(test.without(name for name in test.names if name not in hidden), notes=())
    # What the recipe leaves out must still be there, for it to be found.
    gone = [name for name in old_ids if name.casefold() not in map(str.casefold, recipe.drop)]
    train, test = train.without(filter(None, map(train.find, gone))), test.without([*hidden, *gone])
    name = "id"
    while train.find(name) or test.find(name):
        name = f"row_{name}"
    train_ids, test_ids = fresh_ids(recipe.seed, np.arange(len(train.cells)), rows)
    train, test = (
        replace(table.with_first(name, ids), numeric=table.numeric | {name})
        for table, ids in ((train, train_ids), (test, test_ids))
    )
    return train, test, solution.with_first(name, test_ids)


def handed_out_order(test: Table, seed: int) -> Ints:
    """For each row that students get, its row in the labelled file."""
    return permutation(seed, "order/labelled", len(test.cells))


def _withheld(train: Table, test: Table, recipe: Recipe) -> list[str]:
    """Ids and row numbers; and what no model could learn from, which may have been made from the label."""
    named = (*recipe.stated.columns, *recipe.targets, *recipe.keep, recipe.truth_column, recipe.split_column)
    in_use = {*map(test.find, filter(None, named)), *usage_column(train, test)}
    return [
        name
        for name in test.names
        if name not in in_use
        and (is_identifier(test, name) or _numbers_rows(test, name) or not train.find(name))
    ]


def _numbers_rows(test: Table, name: str) -> bool:
    """Whether a column rises by one from row to row, and is no time, which would keep the old order."""
    if name not in test.numeric or len(test.cells) < 3 or not (np.diff(test.numbers(name)) == 1).all():
        return False
    are_years = pc.all(pc.match_substring_regex(test.cells[name], r"^(1[89]|20)\d\d$")).as_py()
    return not (are_years or detection.columns.read_column(name, test.cells[name][:2], False).named_like_time)


def no_target(train: Table, test: Table) -> Refusal:
    """For a training and a test file alone, with no target named."""
    if lacking := [name for name in train.names if not test.has_values(name)]:
        return _no_labels(lacking[-1:])
    message = _(
        "Name the target: the column that students will predict. The training file has {names}.",
        names=listing(train.names, 20),
    )
    return Refusal(Fault("target", message))


def usage_column(train: Table, test: Table) -> list[str]:
    """One that the training file has too is a feature."""
    return [name] if (name := test.find("usage")) and not train.has_values(name) else []


def _no_labels(targets: list[str]) -> Refusal:
    message = _(
        "The test file has no values for {targets}, and there is no solution. Send the test file with its "
        "labels, or a “solution” too. If nobody knows them yet, set “outcomes” to “later”.",
        targets=listing(targets),
    )
    return Refusal(Fault("files", message))


def _require_labels(test: Table, targets: list[str]) -> None:
    if lacking := [name for name in targets if not test.has_values(name)]:
        raise _no_labels(lacking)
    columns = [test.cells[test.find(name)] for name in targets]
    is_empty = np.all([np.asarray(cells.is_null()) for cells in columns], axis=0)
    if (usage := test.find("usage")) and usage not in test.numeric:
        return  # such rows may be Ignored, which reading the solution checks
    if len(rows := np.flatnonzero(is_empty)):
        message = ngettext(
            "{count} row of the test file has no {target}: {examples}. Fill it in or remove it.",
            "{count:,} rows of the test file have no {target}: {examples}. Fill them in or remove them.",
            len(rows),
            target=quote(targets[0]),
            examples=examples(rows, columns[0], test.line),
        )
        raise Refusal(Fault("missing_values", message))
