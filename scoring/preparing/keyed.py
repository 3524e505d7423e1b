"""Matches an instructor's solution or outcomes to the test rows by a key, in either layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.ids import ABSENT
from scoring.matching.row_keys import KeyedRows, RowKeys
from scoring.matching.wide_form import long_layout
from scoring.reading import Table
from scoring.reading.grid import Grid
from scoring.reading.wording import EXAMPLES, examples, listing


@dataclass(frozen=True, eq=False)
class KeyedTable:
    table: Table  # without the key's columns
    rows: KeyedRows
    notes: list[str]

    @property
    def positions(self) -> Ints:
        """For each row of the table, its test row or ABSENT."""
        return self.rows.match.positions

    def repeats(self) -> Iterator[Fault]:
        positions = self.positions
        if len(rows := np.flatnonzero((positions != ABSENT) & (self.rows.match.counts[positions] > 1))):
            message = _(
                "{count:,} rows share their {columns} with another: {examples}. Give each one row.",
                count=len(rows),
                columns=listing(self.rows.key.names),
                examples=self._examples(rows[np.argsort(positions[rows], kind="stable")]),
            )
            yield Fault("repeated_ids", message)

    def in_test_order(self) -> Table:
        """Refuses a table that has not exactly one row for each test row."""
        match, key, faults = self.rows.match, self.rows.key, list(self.repeats())
        if len(missing := np.flatnonzero(match.counts == 0)):
            message = ngettext(
                "By {columns}, the solution lacks {count} row of the test file: {keys}.",
                "By {columns}, the solution lacks {count:,} rows of the test file: {keys}.",
                len(missing),
                columns=listing(key.names),
                keys=listing(key.labels.take(missing[:EXAMPLES]).to_pylist(), total=len(missing)),
            )
            faults.append(Fault("missing_ids", message))
        if len(unknown := np.flatnonzero(self.positions == ABSENT)):
            message = ngettext(
                "The solution has {count} row that the test file lacks: {examples}.",
                "The solution has {count:,} rows that the test file lacks: {examples}.",
                len(unknown),
                examples=self._examples(unknown),
            )
            faults.append(Fault("unknown_ids", message))
        if faults:
            raise Refusal(*faults)
        table = self.table.take(np.argsort(self.positions))
        return replace(table, notes=(*table.notes, *self.notes))

    def _examples(self, rows: Ints) -> str:
        return examples(rows, self.rows.labels(), self.table.line)


def match_table(table: Table, keys: RowKeys, targets: Sequence[str]) -> KeyedTable | None:
    """None unless the table has a key of the test rows. One with a column for each series is stacked."""
    # Its rows stand in for lines, to be looked up only for a message.
    grid = Grid(table.names, table.cells.columns, np.arange(len(table.cells)))
    long = grid if any(map(table.find, targets)) else long_layout(grid, keys, targets)
    if not (rows := keys.match(long)):
        return None
    rest, stacked = rows.rest, set(table.names) - set(long.header)
    is_numeric = all(name in table.numeric or not len(table.cells[name].drop_null()) for name in stacked)
    numeric = table.numeric | (set(targets) if stacked and is_numeric else set())
    cells = pa.table(rest.columns, rest.header)
    own = Table(cells, numeric & set(rest.header), table.notes, lambda row: table.line(rest.lines[row]))
    return KeyedTable(own, rows, list(rest.notes))
