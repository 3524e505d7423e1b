"""Issues fresh ids, and recognises the instructor's old ones."""

import hashlib
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.preparing.cells import all_distinct, as_text
from scoring.preparing.chance import uniform
from scoring.reading import Table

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
    return name not in table.numeric or not pc.any(pc.match_substring_regex(cells, r"\.\d*[1-9]\d*$")).as_py()
