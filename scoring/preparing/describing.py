"""One line about a training column, for the preview that students see."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from scoring.language import _, ngettext
from scoring.preparing.cells import Cells, as_numbers
from scoring.reading.wording import quote
from scoring.task import Task

_EXAMPLES = 5
_MAX_EXAMPLE_LENGTH = 80
_COMMONEST = 3


def describe(name: str, cells: Cells, numeric: bool, task: Task) -> dict[str, Any]:
    targets = {each.target_column: each for each in task.each}
    role = "target" if name in targets else "id" if name == task.id_column else "feature"
    if role == "id":
        numeric = bool(pc.all(pc.ascii_is_decimal(cells)).as_py())
        summary = _("Identifies the row")
    elif cells.null_count == len(cells):
        summary = _("Empty")
    elif numeric and not (role == "target" and targets[name].classes):
        summary = _range(cells)
    else:
        summary = _commonest(cells)
    return {
        "name": name,
        "role": role,
        "type": "number" if numeric else "text",
        "missing": cells.null_count,
        "summary": summary,
        "examples": [_shortened(cell or "") for cell in cells[:_EXAMPLES].to_pylist()],
    }


def short_number(value: float, digits: int = 4) -> str:
    """Rounded for reading, but never before the decimal point, so that a year stays a year."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0:.{digits}g}"


def _range(cells: Cells) -> str:
    values = as_numbers(cells)
    values = values[np.isfinite(values)]
    if not len(values):
        return _commonest(cells)
    low, high = values.min(), values.max()
    if low == high:
        return _("Always {value}", value=short_number(low))
    return _(
        "{low} to {high}, mean {mean}",
        low=short_number(low),
        high=short_number(high),
        mean=short_number(values.mean()),
    )


def _commonest(cells: Cells) -> str:
    given = cells.drop_null()
    # A tally copies each distinct value, so long texts go by their ranks.
    keys = pc.rank(given, tiebreaker="dense") if given.nbytes > _MAX_EXAMPLE_LENGTH * len(given) else given
    tally = pc.value_counts(keys)
    counts = tally.field("counts").to_numpy()
    if counts.max() == 1:
        return ngettext("{count} value", "{count:,} values, all different", len(counts))
    top = np.argsort(-counts, kind="stable")[:_COMMONEST]
    values = [given[pc.index(keys, key).as_py()] for key in tally.field("values").take(top)]
    shares = counts[top] / len(cells)
    shown = ", ".join(
        f"{quote(value)} {_percent(share)}" for value, share in zip(values, shares, strict=True)
    )
    if len(counts) <= _COMMONEST:
        return shown
    return ngettext(
        "{count} value; commonest {shown}",
        "{count:,} values; commonest {shown}",
        len(counts),
        shown=shown,
    )


def _percent(share: float) -> str:
    return _("under 0.1%") if share < 0.001 else f"{share:.1%}"


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _MAX_EXAMPLE_LENGTH else f"{cell[:_MAX_EXAMPLE_LENGTH]}…"
