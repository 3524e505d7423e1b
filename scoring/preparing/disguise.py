"""Makes a data set that can be found online harder to recognise and to look rows up in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.language import _
from scoring.preparing.cells import Cells, as_levels, as_numbers, as_text
from scoring.preparing.chance import permutation, uniform
from scoring.preparing.source import SourceRows
from scoring.reading.wording import in_words

_JITTER = 0.05  # at most, as a share of the column's spread
_FEW_VALUES = 12  # jitter among so few could be rounded away, and would only hide that they are levels
_LEVELS_IN_KEY = 30


def disguised_names(source: SourceRows, seed: int, id_column: str) -> dict[str, str]:
    """The new name of each column, in the new order."""
    numbered = {name: f"y{place}" for place, name in enumerate(source.targets, 1)}
    fixed = source.structure.disguised_names | (numbered if source.more_targets else {source.target: "y"})
    columns = dict.fromkeys((*source.train_columns, *source.test_columns))
    others = [name for name in columns if name not in fixed]
    order = permutation(seed, "columns", len(others))
    names = {others[index]: f"x{place}" for place, index in enumerate(order, 1)}
    names |= {name: shown for name, shown in fixed.items() if name in columns}
    return {name: f"{shown}_" if shown == id_column.casefold() else shown for name, shown in names.items()}


def disguised_cells(source: SourceRows, name: str, seed: int) -> tuple[Cells, bool, str]:
    """The new cells (not yet text), whether they are numbers, and what was done, for staff."""
    cells, numeric, structure = source.cells[name], name in source.numeric, source.structure
    if name in (*source.targets, structure.weight_column, structure.exposure_column):
        return cells, numeric, _("{name}, unchanged", name=name)
    if name in structure.time_columns[:1] and source.periods is not None:
        return (
            pa.array(source.periods + 1, mask=source.periods < 0),
            True,
            _("{name}, as periods counted from 1", name=name),
        )
    if numeric and name != structure.unit_column:
        return _rescaled(source, name, seed)
    return _recoded(cells, name, seed)


def _rescaled(source: SourceRows, name: str, seed: int) -> tuple[Cells, bool, str]:
    values = as_numbers(source.cells[name])
    known = values[source.train_rows]
    known = known[np.isfinite(known)]
    centre, spread = (float(np.median(known)), _spread(known)) if len(known) else (0.0, 1.0)
    draws = uniform(seed, f"scale/{name}", 2)
    scale = (5 + 15 * draws[0]) / spread
    shift = 50 + 50 * draws[1] - scale * centre
    how = f"{name} × {scale:.6g} {'+' if shift >= 0 else '−'} {abs(shift):.6g}"
    if len(np.unique(known)) > _FEW_VALUES:
        values = values + _JITTER * spread * (2 * uniform(seed, f"jitter/{name}", len(values)) - 1)
        how = _("{formula}, with noise of up to ±{noise:.2g}", formula=how, noise=_JITTER * spread * scale)
    return pa.array(np.round(values * scale + shift, 3), mask=np.isnan(values)), True, how


def _spread(values: Floats) -> float:
    """The interquartile range of the distinct values, which neither a heavy tail nor many zeros distort."""
    low, high = np.quantile(np.unique(values), [0.25, 0.75])
    return float(high - low) or 1.0


def _recoded(cells: Cells, name: str, seed: int) -> tuple[Cells, bool, str]:
    levels, spellings = as_levels(cells)
    numbers = as_text(permutation(seed, f"levels/{name}", len(spellings)) + 1)
    codes = pc.if_else(spellings.is_valid(), pc.binary_join_element_wise("c", numbers, ""), pa.scalar(None))
    pairs = zip(codes[:_LEVELS_IN_KEY].to_pylist(), spellings[:_LEVELS_IN_KEY].to_pylist(), strict=True)
    key = ", ".join(f"{code} = {spelling}" for code, spelling in pairs if code)
    if (more := len(spellings) - _LEVELS_IN_KEY) > 0:
        key = in_words([key], 1 + more)
    return pa.DictionaryArray.from_arrays(levels.astype(np.int32), codes), False, f"{name}: {key}"
