"""Issues fresh ids, and recognises the instructor's old ones."""

import hashlib
import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.preparing.cells import all_distinct, as_text
from scoring.preparing.chance import uniform
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.grid import PROBE, matches
from scoring.reading.spelling import YEAR_NUMBER

_ROUND = 100_000  # R prints some multiples of this as 2e+05
_ID_NAME = re.compile(
    r"(?i:(.*[_. -])?(id|uuid|guid)|id[_. -].*|index|row[_. ]?(id|names?|number)|unnamed: ?\d+)"
    r"|.*[a-z](Id|ID)"
)
# What R and its packages call a first column that had no header.
_ROW_NAMES = ("X", "X1", "V1", "...1")


def fresh_ids(seed: int, train_rows: Ints, test_rows: Ints) -> tuple[pa.Array, pa.Array]:
    """Two runs of numbers for rows that are already shuffled, both above any row number.

    Where they start depends on the split, so a file made for another split of the same table is refused
    rather than scored against the wrong rows.
    """
    span = max(len(train_rows) + len(test_rows), _ROUND)
    digest = hashlib.sha256(test_rows.astype("<i8").tobytes()).hexdigest()
    offsets = (uniform(seed, f"ids/{digest}", 2) * span).astype(np.int64)
    return _run(2 * span + offsets[0], len(train_rows)), _run(5 * span + offsets[1], len(test_rows))


def _run(start: int, size: int) -> pa.Array:
    numbers = np.arange(start, start + size + size // _ROUND + 2)
    return as_text(numbers[numbers % _ROUND != 0][:size])


def is_identifier(table: Table, name: str) -> bool:
    """Whether a column is named like an id and tells every row apart."""
    cells = table.cells[name]
    if name in _ROW_NAMES and name == table.names[0] and name in table.numeric:
        return np.array_equal(table.numbers(name), np.arange(1, len(cells) + 1))
    if not _ID_NAME.fullmatch(name) or not all_distinct(cells):
        return False
    if "id" not in name.casefold() and matches(cells[: 10 * PROBE], YEAR_NUMBER).all():
        return False  # an index of years
    return name not in table.numeric or not pc.any(pc.match_substring_regex(cells, r"\.\d*[1-9]\d*$")).as_py()


def with_id_column(train: Table, test: Table, recipe: Recipe, *, may_repeat: bool) -> tuple[Table, str]:
    """The test file and its id column, which is added if it has none. An `id` that `may_repeat` is a unit."""
    in_use = {name.casefold() for name in (*recipe.stated.columns, *recipe.targets)}
    free = [name for name in test.names if name.casefold() not in in_use]
    named = test.find("id")
    if named in free and (all_distinct(test.cells[named]) or not may_repeat):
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
