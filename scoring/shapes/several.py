"""Several targets in a row: each target's own shape, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats
from scoring.faults import Excerpt, Fault, Refusal
from scoring.histogram import Histogram
from scoring.language import _
from scoring.matching.bounds import Breach
from scoring.matching.long_form import LongForm
from scoring.matching.prediction_columns import named_columns, notes_on_others
from scoring.matching.values import Values
from scoring.metrics import Metric
from scoring.reading.grid import Grid
from scoring.shapes.base import Shape
from scoring.task import Needs


@dataclass(frozen=True)
class Several(Shape):
    """A column is named after its target, with the shape's own name after it if that differs: `sales_q0.05`.

    Models and analyses take one target at a time, through `shapes` and `split`.
    """

    shapes: tuple[Shape, ...] = ()

    needs = Needs.SEVERAL

    @property
    def each(self) -> tuple[Shape, ...]:
        return self.shapes

    @cached_property
    def _spans(self) -> list[slice]:
        ends = accumulate((len(shape.columns) for shape in self.shapes), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def split(self, values: Floats) -> list[Floats]:
        return [values[:, span if span.stop - span.start > 1 else span.start] for span in self._spans]

    def _pairs(self, values: Floats) -> Iterator[tuple[Shape, Floats]]:
        return zip(self.shapes, self.split(values), strict=True)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(
            target if name == target else f"{target}_{name}"
            for shape, target in zip(self.shapes, self.task.target_columns, strict=True)
            for name in shape.columns
        )

    def instruction(self, **words: str) -> str:
        names = [f"<code>{escape(name)}</code>" for name in self.columns]
        return _(
            "For each row of <code>test.csv</code>, send its {id} and your predictions of all the targets, "
            "in the columns {columns}.",
            id=words["id"],
            columns=", ".join(names if len(names) <= 20 else [*names[:19], "…", names[-1]]),
        )

    def cells(self, values: Floats) -> list[pa.Array]:
        return [cells for shape, own in self._pairs(values) for cells in shape.cells(own)]

    def read(self, grid: Grid, id_column: int) -> Values:
        """Columns go by name alone, as a guess could score one target's predictions against another."""
        others = [index for index in range(len(grid.columns)) if index != id_column]
        columns = named_columns(grid, others, self.columns).columns
        if len(set(columns)) < len(columns):
            message = _("Two targets' names differ too little. Spell the columns as the sample file does.")
            raise Refusal(Fault("missing_columns", message))
        notes, arrays, faults = notes_on_others(grid, id_column, columns), [], []
        for shape, span in zip(self.shapes, self._spans, strict=True):
            cells = [grid.columns[index] for index in (id_column, *columns[span])]
            own = replace(grid, header=[grid.header[id_column], *shape.columns], columns=cells)
            vars(own)["marks_shown"] = grid.marks_shown  # any column may prove the file's decimal mark
            read = shape.read(own, 0)
            titles = dict(zip(shape.columns, (grid.header[index] for index in columns[span]), strict=True))
            arrays.append(read.values)
            faults += [_placed(fault, shape, titles) for fault in read.excerpts]
            notes += [shape.task.about(note) for note in read.notes]
        return Values(np.column_stack(arrays), faults, notes)

    def long_form(self, grid: Grid, targets: Sequence[str] = ()) -> LongForm | None:
        is_alike = len({shape.key for shape in self.shapes}) == 1
        return self.shapes[0].long_form(grid, self.task.target_columns) if is_alike else None

    def own_breaches(self, values: Floats) -> Iterator[Breach]:
        for (shape, own), span in zip(self._pairs(values), self._spans, strict=True):
            for breach in shape.own_breaches(own):
                broken = np.zeros(values.shape, bool)
                broken[:, span] = breach.broken.reshape(len(values), -1)
                yield replace(breach, broken=broken)

    def suits(self, metric: Metric, values: Floats) -> bool:
        return self.task.kind in metric.needs  # the score and its parts

    def from_estimates(self, estimates: Floats, y: Floats, fitted: Floats) -> Floats:
        raise TypeError("A model is fitted to one target at a time.")

    def constant(self, y: Floats) -> Floats:
        labels = zip(self.shapes, y.T, strict=True)
        return np.column_stack([shape.constant(own[~np.isnan(own)]) for shape, own in labels])

    def histogram(self, values: Floats) -> Histogram:
        return Histogram([], [], [])

    def why_no_calibration(self, metric: Metric, edges: list[float]) -> str:
        return _("With several targets, calibration is shown in the full report, on the private rows.")


def _placed(excerpt: Excerpt, shape: Shape, titles: dict[str, str]) -> Excerpt:
    """The fault with its target's name, under the file's own header."""
    return replace(
        excerpt,
        fault=replace(excerpt.fault, message=shape.task.about(excerpt.fault.message)),
        cause=shape.task.about(excerpt.cause),
        header=[titles.get(name, name) for name in excerpt.header],
    )
