"""Settles a table's structure, and puts each row in its unit and period."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scoring import detection  # as a module, since it reads columns with this package's help
from scoring.arrays import Bools, Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.preparing.recipe import Recipe
from scoring.reading import Table
from scoring.reading.wording import listing
from scoring.structure import Split, Structure
from scoring.task import Kind


@dataclass(frozen=True, eq=False)
class Grouping:
    """A structure, with each row's unit and period. A row that was not asked for has -1."""

    structure: Structure
    units: Ints | None = None
    periods: Ints | None = None
    steps: Ints | None = None  # under a horizon: past the series' forecast origin, so above 0 in test rows

    @classmethod
    def of(cls, table: Table, structure: Structure, rows: Ints) -> Self:
        """Raises Refusal if the order of these rows' times is in doubt."""
        units, periods = np.full((2, table.cells.num_rows), -1)
        if structure.unit_columns:
            units[rows] = detection.unit_codes(table, structure.unit_columns, rows)
        if structure.time_columns:
            periods[rows] = detection.period_codes(table, structure.time_columns, rows)
        return cls(
            structure, units if structure.unit_columns else None, periods if structure.time_columns else None
        )

    @property
    def blocks(self) -> Ints | None:
        """The codes of the rows that the split keeps together."""
        times = self.periods if self.steps is None else self.steps
        return {Split.TIME: times, Split.GROUP: self.units}.get(self.structure.split)

    @property
    def series(self) -> Ints:
        """Each row's unit, where a table that has only a time is one series."""
        return np.zeros_like(self.periods) if self.units is None else self.units

    def take(self, rows: Ints) -> Self:
        units, periods, steps = (
            None if codes is None else codes[rows] for codes in (self.units, self.periods, self.steps)
        )
        return replace(self, units=units, periods=periods, steps=steps)

    def split_by(self, split: Split) -> Self:
        return replace(self, structure=replace(self.structure, split=split))

    def splits(self, kind: Kind) -> list[Split]:
        """Its own split, and then those to fall back on, from the safest."""
        if not self.structure.split.needs_column:
            return [self.structure.split]
        possible = [self.structure.split, Split.TIME, Split.GROUP]
        whole = [split for split in dict.fromkeys(possible) if self.split_by(split).blocks is not None]
        if self.steps is not None:  # rows drawn at random could put a private one before a public one
            return whole
        return [*whole, Split.ROWS.for_kind(kind)]


def find_structure(
    table: Table, y: Floats, kind: Kind, recipe: Recipe, skip: Container[str] = (), in_order: bool = False
) -> Structure:
    """What the instructor stated, completed by what was made before or else by what the values show.

    With `in_order` it may name columns that `with_order_columns` has yet to add.
    """
    stated = recipe.stated
    if recipe.made:
        names = {name: spelled for name in recipe.made.columns if (spelled := table.find(name))}
        found = recipe.made.renamed({old: new for old, new in names.items() if new not in recipe.targets})
    else:
        roles = (recipe.truth_column, recipe.weight_column, recipe.exposure_column, *recipe.more_targets)
        detected = detection.detect_structure(
            table,
            recipe.target,
            y if y.ndim == 1 else y[:, 0],
            skip={name for name in table.names if name in roles or name in skip},
            unit_columns=[name for name in stated.unit_columns if name in table.names],
            time_columns=[name for name in stated.time_columns if name in table.names],
            in_order=in_order,
        )
        split = Split.TIME if detected.by_time else Split.GROUP if detected.unit_columns else Split.ROWS
        found = Structure(detected.unit_columns, detected.time_columns, detected.season_length, split)
    usual = found.split if found.split.needs_column else Split.ROWS
    asked = Split.TIME if recipe.cuts_time else usual if recipe.is_automatic else recipe.split
    return replace(
        stated,
        unit_columns=stated.unit_columns or found.unit_columns,
        time_columns=stated.time_columns or found.time_columns,
        season_length=recipe.season_length or found.season_length,
        split=asked.for_kind(kind),
    )


def lack_time(table: Table, structure: Structure, rows: Ints) -> Bools:
    """Which of these rows have an empty cell in a time column."""
    empty = [table.cells[name].is_null().to_numpy()[rows] for name in structure.time_columns]
    return np.asarray(np.any([np.zeros(len(rows), bool), *empty], axis=0))


def require_columns(structure: Structure, table: Table) -> None:
    """Refuse a split by time or by unit where neither the instructor nor the values name a column."""
    if structure.horizon and not structure.time_columns:
        message = _(
            "A horizon needs a time, and Podium found none in this table. Choose the time column, or add one "
            "that counts each series' periods. The columns are {names}.",
            names=listing(table.names, 30),
        )
        raise Refusal(Fault("time_column", message))
    if structure.by_time and not structure.time_columns:
        cause = _("Podium found no time in this table.")
    elif structure.by_unit and not structure.unit_columns:
        cause = _("Podium found no units that repeat in this table.")
    else:
        return
    message = _(
        "{cause} Choose the column to split by. The columns are {names}.",
        cause=cause,
        names=listing(table.names, 30),
    )
    raise Refusal(Fault("no_such_column", message))
