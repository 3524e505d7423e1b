"""Quantiles of the outcome at rising levels, and an interval, which is two of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.bounds import MAX_MAGNITUDE, Breach
from scoring.matching.level_names import end_of, places_of, without_target
from scoring.matching.long_form import LongForm
from scoring.matching.prediction_columns import PredictionColumns
from scoring.matching.values import Values
from scoring.metrics import Metric
from scoring.metrics.quantiles import as_matrix
from scoring.reading.grid import Grid
from scoring.reading.wording import EXAMPLES, in_words, listing, quote
from scoring.shapes.base import Rule, Shape
from scoring.task import Needs

# How fable writes an interval in one cell: [1.2, 3.4]95
_HILO = r"^\[ *(?P<lower>[^, ]+), *(?P<upper>[^] ]+) *\](?P<level>[0-9.]+)$"


class Quantiles(Shape):
    needs = Needs.QUANTILES

    @property
    def levels(self) -> tuple[float, ...]:
        return tuple(self.parameters["levels"])

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(f"q{level:g}" for level in self.levels)

    def instruction(self, **words: str) -> str:
        return _(
            "For each row of <code>test.csv</code>, send its {id} and your quantiles of {target}, as "
            "{columns}. None may be below the one before it.",
            columns=in_words([f"<code>{name}</code>" for name in self.columns]),
            **words,
        )

    def long_form(self, grid: Grid, targets: Sequence[str] = ()) -> LongForm | None:
        if set(self.columns) <= set(grid.header):
            return None  # whatever its other columns are called
        names = [f"{level:g}" for level in self.levels]
        return LongForm.of(grid, names, self._places, targets or [self.task.target_column])

    def read(self, grid: Grid, id_column: int) -> Values:
        return super().read(_with_hilo_split(grid), id_column)

    def find_columns(self, grid: Grid, others: list[int]) -> PredictionColumns:
        found: dict[int | None, list[int]] = {}
        for column, place in zip(others, self._places([grid.header[each] for each in others]), strict=True):
            if not any(grid.columns[column].equals(grid.columns[each]) for each in found.get(place, [])[:1]):
                found.setdefault(place, []).append(column)
        if faults := list(self._column_faults(grid, found)):
            raise Refusal(*faults)
        columns = [found[place][0] for place in range(len(self.levels))]
        respelled = [
            _("{header} as {name}", header=quote(grid.header[column]), name=name)
            for column, name in zip(columns, self.columns, strict=True)
            if grid.header[column].casefold() != name
        ]
        note = _(
            "Columns were read by their names: {names}.", names=in_words(respelled[:EXAMPLES], len(respelled))
        )
        return PredictionColumns(columns, [note] if respelled else [])

    def _places(self, names: Sequence[str]) -> list[int | None]:
        return places_of(names, self.levels, self.task.target_column)

    def _column_faults(self, grid: Grid, found: dict[int | None, list[int]]) -> Iterable[Fault]:
        if lacking := [name for place, name in enumerate(self.columns) if place not in found]:
            message = _(
                "The file has no column for {names}. Its first line has {header}. Name the columns as "
                "the sample file does.",
                names=listing(lacking),
                header=listing(grid.header),
            )
            yield Fault("missing_levels", message)
        for place, columns in found.items():
            if place is not None and len(columns) > 1:
                message = _(
                    "Several columns could be {name}: {columns}. Keep only the one that you mean.",
                    name=quote(self.columns[place]),
                    columns=listing([grid.header[column] for column in columns]),
                )
                yield Fault("repeated_levels", message)

    def own_breaches(self, values: Floats) -> Iterable[Breach]:
        values = as_matrix(values)
        if (falls := values[:, 1:] < values[:, :-1]).any():
            yield self._crossing(np.pad(falls, ((0, 0), (0, 1))) | np.pad(falls, ((0, 0), (1, 0))))

    def _crossing(self, broken: np.ndarray) -> Breach:
        return Breach(
            "crossed_quantiles",
            broken,
            lambda n: ngettext(
                "{count} row has crossed quantiles", "{count:,} rows have crossed quantiles", n
            ),
            _(
                "No quantile may be below one of a lower level. Sort each row's, with np.sort(q, axis=1) "
                "or t(apply(q, 1, sort))."
            ),
        )

    def remark(self, values: Floats) -> str:
        if values.ndim == 1 or not np.array_equal(values[:, 0], values[:, -1]):
            return ""
        return _("In each row all the values are equal, which claims that the outcome is certain.")

    def suits(self, metric: Metric, values: Floats) -> bool:
        return metric.levels == self.levels and super().suits(metric, values)

    def from_quantiles(self, quantiles: Floats) -> Floats:
        """Sorting crossed quantiles never worsens their loss."""
        values = np.sort(quantiles.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE), axis=1)
        return values if len(self.levels) > 1 else values[:, 0]

    def from_estimates(self, estimates: Floats, y: Floats, fitted: Floats) -> Floats:
        return self.from_quantiles(estimates[:, None] + np.quantile(y - fitted, self.levels))

    def baseline_rules(self, metric: Metric, y: Floats, fitted: Floats) -> Iterable[tuple[Rule, str]]:
        def rule(raw: Floats) -> Floats:
            return self.from_quantiles(raw) if raw.ndim == 2 else self.from_estimates(raw, y, fitted)

        yield rule, ""

    def why_no_calibration(self, metric: Metric, edges: list[float]) -> str:
        return ""


class Interval(Quantiles):
    needs = Needs.INTERVAL
    columns = ("lower", "upper")

    def instruction(self, **words: str) -> str:
        return _(
            "For each row of <code>test.csv</code>, send its {id} and your central {percent:g}% prediction "
            "interval for {target}, as <code>lower</code> and <code>upper</code>.",
            percent=100 * (self.levels[1] - self.levels[0]),
            **words,
        )

    def _places(self, names: Sequence[str]) -> list[int | None]:
        """A bound that names no level is taken for this one. One for the mean is no prediction interval."""
        places = super()._places(names)
        plain = [without_target(name, self.task.target_column) for name in names]
        exact = {self.columns.index(name) for name in plain if name in self.columns}
        for index, name in enumerate(plain):
            if not re.search(r"\d", name) and (end := end_of(name)) is not None:
                is_outranked = end in exact or (name.startswith("mean_ci") and "obs_ci_lower" in plain)
                places[index] = end if name in self.columns or not is_outranked else None
        return places

    def _crossing(self, broken: np.ndarray) -> Breach:
        return replace(
            super()._crossing(broken),
            cause=lambda n: ngettext(
                "{count} row has its lower bound above its upper one",
                "{count:,} rows have their lower bound above their upper one",
                n,
            ),
            remedy=_("Check that the two columns are not swapped, or sort each row's bounds."),
        )


def _with_hilo_split(grid: Grid) -> Grid:
    """The grid with two columns in place of each that holds whole intervals."""
    header, columns = list(grid.header), list(grid.columns)
    for index, cells in enumerate(grid.columns):
        if len(cells) and (first := re.match(_HILO, cells[0].as_py() or "")):
            parts = pc.extract_regex(cells, _HILO.replace("[0-9.]+", re.escape(first["level"])))
            columns[index] = pc.struct_field(parts, "lower")
            columns.append(pc.struct_field(parts, "upper"))
            header[index] = f"lower {first['level']}"
            header.append(f"upper {first['level']}")
    return replace(grid, header=header, columns=columns) if len(header) > len(grid.header) else grid
