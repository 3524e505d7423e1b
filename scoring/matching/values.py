"""Reads the cells of a prediction column as numbers or labels, and says what is wrong with the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Bools, Floats, Ints
from scoring.faults import Excerpt, Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.bounds import Breach, gaps, if_any
from scoring.matching.labels import UNKNOWN, Classes, label_key
from scoring.reading.grid import PROBE, Cells, Grid, flags, matches
from scoring.reading.numbers import number_share, read_numbers
from scoring.reading.spelling import MISSING
from scoring.reading.wording import EXAMPLES, listing, on_lines, quote
from scoring.task import Task

_VALUE = r"""(?:b?'([^']*)'|b?"([^"]*)"|([\w.+-]+))"""
_TYPE = r"(?:(?:np|numpy|torch|tf)\.\w+|[tT]ensor|[aA]rray|matrix|Decimal|[fF]loat\d*|[iI]nt\d*|c|list)"
_WRAPPERS = (
    rf"{_TYPE}\(\[* *{_VALUE} *\]*(?:, *[a-z_]+=.*)?\)",
    rf"(?:Any|Float\d\d|Int\d\d)?\[+ *{_VALUE} *;*\]+",
    rf"\({_VALUE},\)",  # Without the comma it may be an accountant's negative number.
    r"""b?'([^']*)'|="([^"]*)"|np\.(True|False)_""",
)


def unwrap(cells: Cells) -> Cells:
    """Takes values out of wrappers such as `tensor(0.3)` or `['cat']`. The same object if there is none."""
    if not pc.any(pc.match_substring_regex(cells, r"""[])'"_]$""")).as_py():
        return cells
    for pattern in _WRAPPERS:
        if pc.any(pc.match_substring_regex(cells, f"^(?:{pattern})$")).as_py():
            cells = pc.replace_substring_regex(cells, f"^(?:{pattern})$", r"\1\2\3")
    return cells


_ARRAY = r"(?s:[\w.]*[\[({].*[^\s\[(][\s,;]+[^\s\])].*|(?:[-+.0-9eE]+[\s,;]+){3}.*)"
# As R, Julia, PyTorch and SciPy print them: N(205, 90), sample[5000], Normal{Float64}(μ=1, σ=2).
DISTRIBUTION = (
    r"(?:[A-Z]\w*(?:\{\w+\})?|t|lN|mixture)\([^\[].*\)|(?:sample|quantile|percentile)\[\d+\]"
    r"|list\((?:mu|dist) = .*|<dist.*>|<scipy\.stats.*>"
)
_FRACTION = r"0?[.,][0-9]*[1-9][0-9]*|[0-9][.,]?[0-9]*[eE]-[0-9]+"
_FILL_GAPS = _(
    "Every row needs one. Models give none where a predictor is missing, so fill in such values first."
)


@dataclass(frozen=True, eq=False)
class Values:
    """One column in the file's order, with NaN in the rows that the faults name."""

    values: Floats
    excerpts: list[Excerpt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[Fault]:
        return [excerpt.fault for excerpt in self.excerpts]


def as_bare_numbers(cells: Cells) -> Cells:
    """Without currency signs, and with the exponents of Julia (1f-5) and Fortran (1D-05) as usual."""
    cells = pc.replace_substring_regex(cells, r"^([+-]?)[$€£] ?|[ \x{a0}]?[$€£]$", r"\1")
    return pc.replace_substring_regex(cells, r"^([+-]?[0-9]+\.[0-9]+)[fD]([+-]?[0-9]+)$", r"\1e\2")


def number_values(grid: Grid, column: int, *, percentages: bool = False) -> Values:
    cells, notes = grid.columns[column], []
    try:
        numbers = read_numbers(cells, grid)
    except Refusal as refusal:
        missing = gaps(flags(cells.is_null()) | matches(cells, MISSING), _FILL_GAPS)
        raise Refusal(*refusal.args, *_excerpts(grid, column, list(missing))) from None
    values = numbers.values
    if len(numbers.unread):
        example = quote(cells[int(numbers.unread[0])])
        notes.append(_("Numbers were taken out of cells such as {example}.", example=example))
        cells = as_bare_numbers(unwrap(cells))
        percent = matches(cells, ".*%") & percentages
        if percent.any():
            cells = pc.replace_substring_regex(cells, r"[ \x{a0}\x{202f}]?%$", "")
            notes = [_("Percentages such as {example} were divided by 100.", example=example)]
        numbers = read_numbers(cells, grid)
        values = np.where(percent, numbers.values / 100, numbers.values)
    if numbers.repair:
        notes.append(_("The numbers were read with {repair}.", repair=numbers.repair))
    unread = np.zeros(len(values), bool)
    unread[numbers.unread] = True
    found = [*gaps(np.isnan(values) & ~unread, _FILL_GAPS), *_not_numbers(cells, unread)]
    return Values(values, _excerpts(grid, column, found), notes)


def or_hard_labels(numbers: Values, cells: Cells, task: Task) -> Values:
    """`numbers`, unless the cells are class labels where a probability was asked for: then 0 and 1."""
    classes = ("0", "1") if task.train_range == (0, 1) else task.classes if task.is_binary else ()
    if not classes or (not numbers.faults and {label_key(label) for label in classes} == {"0", "1"}):
        return numbers
    finder = Classes(classes)
    if not (finder.encode(unwrap(cells[:PROBE])) >= 0).all():
        return numbers
    encoded = finder.encode(unwrap(cells))
    # With the classes 1 and 2, a column of ones is a probability.
    if not (encoded >= 0).all() or (
        not numbers.faults and encoded.min() == encoded.max() and label_key(str(cells[0])) in ("0", "1")
    ):
        return numbers
    other, positive = map(quote, classes)
    note = _(
        "The labels were read as 1 for {classes} and 0 for {classes_2}.", classes=positive, classes_2=other
    )
    return Values(encoded, notes=[note])


def label_values(grid: Grid, column: int, task: Task) -> Values:
    cells, classes = grid.columns[column], Classes(task.classes)
    encoded = classes.encode(cells)
    if (encoded == UNKNOWN).any():
        cells = unwrap(cells)
        encoded = np.where(encoded == UNKNOWN, classes.encode(cells), encoded)
    if (encoded >= 0).all():
        typed = grid.columns[column]
        row = pc.index(pc.is_in(typed, pa.array(task.classes)), False).as_py()
        label = quote(task.classes[int(encoded[row])])
        note = _(
            "Labels were matched in another spelling: {typed} as {label}.",
            typed=quote(typed[row]),
            label=label,
        )
        return Values(encoded, notes=[note] if row >= 0 else [])
    missing = np.isnan(encoded) | ((encoded == UNKNOWN) & matches(cells, MISSING))
    found = [*gaps(missing, _FILL_GAPS), *_not_labels(cells, (encoded == UNKNOWN) & ~missing, task)]
    return Values(np.where(encoded >= 0, encoded, np.nan), _excerpts(grid, column, found))


def row_examples(grid: Grid, values: Floats, rows: Ints) -> str:
    first = ", ".join(f"{value:g}" for value in values[rows[0], : 2 * EXAMPLES])
    first += ", …" * (values.shape[1] > 2 * EXAMPLES)
    return _("{lines} (the first has {values})", lines=on_lines(grid.lines[rows]), values=first)


def _excerpts(grid: Grid, column: int, found: list[Breach]) -> list[Excerpt]:
    return [breach.excerpt(grid, [column], partial(grid.examples, column)) for breach in found]


def _arrays(broken: Bools) -> Iterator[Breach]:
    return if_any(
        "array_in_cell",
        broken,
        lambda n: ngettext(
            "{count} row has a whole array or list in one cell",
            "{count:,} rows have a whole array or list in one cell",
            n,
        ),
        _("Write one row for each id, with a single value in it."),
    )


def _not_numbers(cells: Cells, unread: Bools) -> Iterator[Breach]:
    if not unread.any():
        return
    is_distribution = unread.copy()
    is_distribution[unread] = matches(cells.take(np.flatnonzero(unread)), DISTRIBUTION)
    yield from if_any(
        "not_numbers",
        is_distribution,
        lambda n: ngettext(
            "{count} row has a distribution in place of a number",
            "{count:,} rows have a distribution in place of a number",
            n,
        ),
        _("Send the point forecast, which R's fable puts in the column .mean."),
    )
    if not (unread := unread & ~is_distribution).any():
        return
    suspects, is_array = cells.take(np.flatnonzero(unread)), unread.copy()
    is_array[unread] = matches(suspects, _ARRAY)
    yield from _arrays(is_array)
    if number_share(suspects[:PROBE]) == 1:
        yield from if_any(
            "ambiguous_numbers",
            unread & ~is_array,
            lambda n: ngettext(
                "{count} row has another decimal mark than the rest",
                "{count:,} rows have another decimal mark than the rest",
                n,
            ),
            _("Use a decimal point throughout, and no thousands separator."),
        )
    else:
        yield from if_any(
            "not_numbers",
            unread & ~is_array,
            lambda n: ngettext(
                "{count} row has a prediction that is not a number",
                "{count:,} rows have a prediction that is not a number",
                n,
            ),
            _("Write plain numbers such as 1234.5, with no words or units."),
        )


def _not_labels(cells: Cells, unknown: Bools, task: Task) -> Iterator[Breach]:
    if not unknown.any():
        return
    probe = cells.take(np.flatnonzero(unknown)[:PROBE])
    allowed = _("The labels are {labels}.", labels=listing(task.classes, 20))
    if matches(probe, _ARRAY).all():
        yield from _arrays(unknown)
    elif matches(probe, _FRACTION).mean() > 0.5:
        remedy = _("This metric needs class labels, so choose a class for each row, by a threshold.")
        yield Breach(
            "not_labels",
            unknown,
            lambda n: ngettext(
                "{count} row has a probability in place of a label",
                "{count:,} rows have a probability in place of a label",
                n,
            ),
            f"{remedy} {allowed}",
        )
    else:
        yield Breach(
            "unknown_labels",
            unknown,
            lambda n: ngettext("{count} row has an unknown label", "{count:,} rows have an unknown label", n),
            f"{allowed} {_hint_at_codes(cells, task)}".rstrip(),
        )


def _hint_at_codes(cells: Cells, task: Task) -> str:
    seen = {label_key(label) for label in pc.unique(cells).drop_null()[: len(task.classes) + 1].to_pylist()}
    if seen <= {str(code + 1) for code in range(len(task.classes))}:
        return _("These look like R's factor codes, which count from 1: write as.character(prediction).")
    if seen <= {str(code) for code in range(len(task.classes))}:
        return _("These look like the classes' positions: write the labels themselves (inverse_transform).")
    return ""
