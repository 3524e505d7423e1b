"""Reads the long form that forecast hubs use: a line for each id and level, with its `value`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Floats, Ints
from scoring.faults import Excerpt, Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.bounds import Breach, excerpt
from scoring.matching.id_column import columns_named
from scoring.matching.id_faults import id_faults
from scoring.matching.ids import ABSENT, IdMatch, SubmissionSpec
from scoring.matching.values import Values, number_values
from scoring.reading.grid import Cells, Grid
from scoring.reading.wording import EXAMPLES, in_words, listing, quote

# The hubs' names, then those of their older files and of scoringutils.
_TYPE_NAMES = ("output_type", "type")
_LEVEL_NAMES = ("output_type_id", "quantile", "quantile_level")
_VALUE_NAMES = ("value", "predicted", "prediction")
_MAX_SPELLINGS = 2_000

# For each name of a level, the place of its column among the shape's, or None.
Placer = Callable[[Sequence[str]], Sequence[int | None]]


@dataclass(frozen=True, eq=False)
class LongForm:
    """The lines that hold a wanted value, and the column of the predictions that each belongs in."""

    grid: Grid
    places: Ints
    names: Sequence[str]  # of those columns, for messages
    level_name: str
    value_name: str

    @classmethod
    def of(
        cls, grid: Grid, names: Sequence[str], placer: Placer, targets: Sequence[str]
    ) -> "LongForm | None":
        """None if the file is in another form. Several targets are told apart by the column `target`."""
        if (level := _column(grid, _LEVEL_NAMES)) is None:
            return None
        if (value := _column(grid, (*_VALUE_NAMES, *(() if targets[1:] else targets)))) in (None, level):
            return None
        if (kind := _column(grid, _TYPE_NAMES)) is not None:
            grid = _quantile_lines(grid, kind)
        spellings, codes = _distinct(grid.columns[level])
        if len(spellings) > _MAX_SPELLINGS:
            message = _(
                "The column {name} should hold the quantiles' levels.", name=quote(grid.header[level])
            )
            raise Refusal(Fault("missing_levels", message))
        found = placer(spellings)
        others = [text for text, place in zip(spellings, found, strict=True) if place is None]
        if lacking := [name for place, name in enumerate(names) if place not in found]:
            message = _(
                "No line has these levels, which every test row needs: {levels}. In {name} the file has "
                "{found}.",
                levels=_some(lacking),
                name=quote(grid.header[level]),
                found=listing(spellings),
            )
            raise Refusal(Fault("missing_levels", message))
        places = np.array([ABSENT if place is None else place for place in found], np.int64).take(codes)
        if others:
            note = _("Lines with other levels were ignored: {levels}.", levels=listing(others))
            grid, places = grid.keeping(places != ABSENT).noting(note), places[places != ABSENT]
        if targets[1:]:
            places = places + len(names) * _target_places(grid, targets)
            names = [f"{name} ({target})" for target in targets for name in names]
        return cls(grid, places, names, grid.header[level], grid.header[value])

    def read(
        self,
        grid: Grid,
        id_column: int,
        match: IdMatch,
        form: SubmissionSpec,
        breaches: Callable[[Floats], Iterable[Breach]],
    ) -> Values:
        """The predictions in the order of the test ids. `grid` is `self.grid` with its ids found."""
        if not {self.level_name, self.value_name} <= set(grid.header):  # its header passed for a row of ids
            raise Refusal(
                Fault("no_id_column", _("Name the column of ids {name}.", name=quote(form.task.id_column)))
            )
        level, value = grid.header.index(self.level_name), grid.header.index(self.value_name)
        read, width = number_values(grid, value), len(self.names)
        cells = match.positions * width
        cells += self.places

        def arranged(items: np.ndarray, if_absent: float) -> np.ndarray:
            table = np.full((match.wanted + 1, width), if_absent, items.dtype)
            table.ravel()[cells] = items
            return table[:-1]  # the spare row took the lines with unknown ids

        values = arranged(read.values, np.nan)
        found = list(breaches(values))
        if len(grid) == values.size and not (found or read.excerpts or np.isnan(values).any()):
            return replace(read, values=values if width > 1 else values[:, 0])
        rows = arranged(np.arange(len(grid)), ABSENT)
        faults = [
            *id_faults(grid, id_column, match, form, may_repeat=True),
            *self._repeated(grid, [id_column, level], cells),
            *self._missing(grid, id_column, rows, form),
            *read.excerpts,
        ]
        for breach in found:
            broken = np.broadcast_to(breach.broken.reshape(len(rows), -1), rows.shape)
            cause = breach.cause(int(broken.sum()))
            faults.append(_on_lines(grid, breach.code, cause, breach.remedy, rows[broken], [value, level]))
        raise Refusal(*faults)

    def _repeated(self, grid: Grid, columns: list[int], cells: Ints) -> Iterator[Excerpt]:
        known = np.flatnonzero(cells >= 0)
        rows = known[np.bincount(cells[known])[cells[known]] > 1]
        if len(rows):
            cause = _("{count:,} lines share their test row and level with another", count=len(rows))
            remedy = _("Give each test row one line for each level, from one model and for one target.")
            rows = rows[np.argsort(cells[rows], kind="stable")]
            yield _on_lines(grid, "repeated_levels", cause, remedy, rows, columns[::-1])

    def _missing(self, grid: Grid, id_column: int, rows: Ints, form: SubmissionSpec) -> Iterator[Excerpt]:
        """For ids that have some levels but not all."""
        absent = rows == ABSENT
        if not len(partial := np.flatnonzero(absent.any(axis=1) & ~absent.all(axis=1))):
            return
        lines = rows[partial].max(axis=1)
        examples = [
            _(
                "{id} (line {line}) has no {levels}",
                id=quote(form.ids[int(place)]),
                line=grid.line(row),
                levels=_some([self.names[column] for column in np.flatnonzero(absent[place]).tolist()]),
            )
            for place, row in zip(partial[:EXAMPLES], lines, strict=False)
        ]
        cause = ngettext("{count} test row lacks a level", "{count:,} test rows lack a level", len(partial))
        cause = f"{cause}: {'; '.join(examples)}."
        remedy = _("Give each test row one line for each level.")
        fault = Fault("missing_levels", f"{cause} {remedy}")
        yield excerpt(grid, fault, cause, remedy, lines, lambda row: [id_column])


def _on_lines(grid: Grid, code: str, cause: str, remedy: str, rows: Ints, columns: list[int]) -> Excerpt:
    """The message quotes the first of the columns."""
    fault = Fault(code, f"{cause}: {grid.examples(columns[0], rows)}. {remedy}")
    return excerpt(grid, fault, f"{cause}.", remedy, rows, lambda row: columns)


def _column(grid: Grid, names: Iterable[str]) -> int | None:
    for name in names:
        if len(found := columns_named(grid, name)) > 1:
            message = _("The file needs exactly one column for each of these: {names}.", names=quote(name))
            raise Refusal(Fault("missing_columns", message))
        if found:
            return found[0]
    return None


def _quantile_lines(grid: Grid, column: int) -> Grid:
    """Without the means, samples and other types of output that a hub's file may have beside them."""
    if pc.all(pc.equal(grid.columns[column], "quantile"), skip_nulls=False).as_py():
        return grid
    types, codes = _distinct(grid.columns[column])
    is_quantile = np.array([each.casefold() in ("quantile", "quantiles") for each in types], bool)
    if not is_quantile.any():
        if grid.header[column].casefold() == "type":  # a column of the data, then
            return grid
        message = _(
            "No line has “quantile” in {name}. The file has {found}.",
            name=quote(grid.header[column]),
            found=listing(types),
        )
        raise Refusal(Fault("missing_levels", message))
    if not (others := [each for each, is_kept in zip(types, is_quantile, strict=True) if not is_kept]):
        return grid
    note = _("Lines with other types of output were ignored: {types}.", types=listing(others))
    return grid.keeping(is_quantile[codes]).noting(note)


def _target_places(grid: Grid, targets: Sequence[str]) -> Ints:
    column = _column(grid, ["target"])
    spellings, codes = ([], np.empty(0, np.int64)) if column is None else _distinct(grid.columns[column])
    if set(spellings) != set(targets):
        message = _(
            "In the long form, a column “target” must say which of {targets} each line is for, and all "
            "must be there.",
            targets=listing(targets),
        )
        raise Refusal(Fault("missing_columns", message))
    return np.array([targets.index(name) for name in spellings])[codes]


def _distinct(cells: Cells) -> tuple[list[str], Ints]:
    """The distinct texts, and each cell's place among them."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return [text or "" for text in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def _some(names: Sequence[str]) -> str:
    return in_words(list(names[:8]), len(names))
