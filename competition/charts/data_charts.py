"""How a competition's rows were split, and its target over time."""

import re
from collections.abc import Mapping, Sequence

from competition.charts import markup, scales
from competition.charts.chart import Cell, Chart, sentences
from competition.charts.plot import Plot
from competition.charts.scales import Axis, Tick
from scoring.checkup.split import SplitSummary
from scoring.language import _
from scoring.series import SeriesSummary
from scoring.structure import Split, Structure

# By a grid's letter: its name, its series, and how much of a cell it fills, so that colour is not all.
_PARTS = {
    "t": (_("Training"), 0, 0.5),
    "u": (_("Public"), 2, 0.68),
    "v": (_("Private"), 1, 0.86),
    "x": (_("Test"), 1, 0.86),
}
_MAX_SINGLE_CELLS = 30
_SCATTERED = ("ttxttttxtttttxt", "xtttttttttxtttx", "ttttxttttxttttt", "txttttxtttttxtt", "tttxttttxttxttt")


def split_picture(split: SplitSummary) -> Chart:
    """For staff: where the training, public and private rows lie."""
    table: list[Sequence[Cell]] = []
    keys = {}
    for letter, part in zip("tuv", ("train", "public", "private"), strict=True):
        name, span = _PARTS[letter][0], split.spans.get(part, ())
        if split.rows[part]:
            table.append((name, split.rows[part], *span))
        if span and split.split == Split.TIME:
            keys[letter] = f"{name}: {' – '.join(dict.fromkeys(span))}"
    if split.steps:
        keys = {
            letter: _(
                "{board}: {steps} ahead",
                board=_PARTS[letter][0],
                steps=" – ".join(map(str, dict.fromkeys(ends))),
            )
            for letter, part in (("u", "public"), ("v", "private"))
            if (ends := split.steps.get(part))
        }
    plot = _grid(split.grid, keys, has_units=bool(split.units), has_time=bool(split.periods))
    is_sample = sum(len(line.replace(" ", "")) for line in split.grid) < sum(split.rows.values())
    sentence = sentences(
        _layout(bool(split.units), bool(split.periods)),
        _("The series end at different times, and are lined up at their ends.") if split.steps else "",
        _("Only some of the rows are drawn.") if is_sample else "",
    )
    columns = (_("Part"), _("Rows"), *((_("From"), _("To")) if split.spans else ()))
    return plot.chart(_("Where the rows go"), sentence, columns, table)


def split_sketch(structure: Structure, train_rows: int, test_rows: int) -> Chart:
    """For students: the kind of split, drawn from no real row, so that it can't show which are public."""
    has_time = bool(structure.time_columns) or structure.by_time
    has_units = bool(structure.unit_columns) or structure.by_unit
    width = len(_SCATTERED[0])
    grid: Sequence[str] = _SCATTERED
    if structure.by_time:
        early = min(max(round(width * train_rows / (train_rows + test_rows)), 1), width - 1)
        grid = [("t" * early).ljust(width, "x")] * len(grid)
    elif structure.by_unit:
        grid = [letter * width for letter in "tttxt"]
    plot = _grid(grid[:1] if has_time and not has_units else grid, {}, has_units=has_units, has_time=has_time)
    table = [(_PARTS["t"][0], train_rows), (_PARTS["x"][0], test_rows)]
    return plot.chart(_("A sketch of the split"), _layout(has_units, has_time), (_("Part"), _("Rows")), table)


def _layout(has_units: bool, has_time: bool) -> str:
    if has_time:
        return (
            _("Each line is a unit, and time runs to the right.")
            if has_units
            else _("Time runs to the right.")
        )
    return _("Each line holds one unit's rows.") if has_units else _("The rows lie side by side, in lines.")


def _grid(grid: Sequence[str], keys: Mapping[str, str], *, has_units: bool, has_time: bool) -> Plot:
    width = max(map(len, grid))
    x = Axis(_("Time") if has_time else "", 0, width)
    y = Axis(_("Units") if has_units else "", len(grid) - 0.5, -0.5)
    plot = Plot(x, y, height=min(max(20 * len(grid), 44), 144), grid=False)
    for letter, (name, series, height) in _PARTS.items():
        for line, cells in enumerate(grid):
            # Narrow cells are drawn in runs, which keeps the picture calm and its markup small.
            for run in re.finditer(letter if width <= _MAX_SINGLE_CELLS else f"{letter}+", cells):
                plot.box(
                    (run.start() + 0.1, line - height / 2),
                    (run.end() - 0.1, line + height / 2),
                    series,
                    keys.get(letter, name),
                )
    return plot


def series_over_time(series: SeriesSummary, target: str, time: str) -> Chart:
    """One series, or a few of a panel's units and the mean of all. The test period is shaded, and empty."""
    lines = [series.mean, *series.units.values()]
    time = _("Periods after training ends") if series.is_aligned else time
    y = scales.linear(markup.shorten(target, 220), [value for line in lines for value in line.values()])
    last = len(series.labels) - 1
    marks = range(0, last + 1, last // 5 + 1)
    ticks = tuple(Tick(step, markup.shorten(series.labels[step], 90)) for step in marks)
    plot = Plot(Axis(markup.shorten(time, 300), -0.5, last + 0.5, ticks), y)
    if series.test_steps:
        span = (series.test_steps.start - 0.5, last + 0.5)
        plot.band([(x, y.start) for x in span], [(x, y.end) for x in span], _("Test period"))
    for number, (name, line) in enumerate(series.units.items(), 2):
        plot.line(line.items(), number, markup.shorten(name, 180), "fine")
    plot.line(series.mean.items(), 1, _("Mean") if series.units else "")
    if len(series.mean) == 1:
        plot.dots(list(series.mean.items()))
    sentence = sentences(
        _(
            "The mean of the training rows in each period, beside {drawn} of their {count:,} units.",
            drawn=len(series.units),
            count=series.unit_count,
        )
        if series.units
        else _("The training rows in order of time, averaged where a period has several."),
        _("Each point averages {step:,} periods.", step=series.step) if series.step > 1 else "",
        _("You predict the shaded period.") if series.test_steps else "",
    )
    rows = [(series.labels[step], *(line.get(step) for line in lines)) for step in series.mean]
    return plot.chart(_("The target over time"), sentence, (time, _("Mean"), *series.units), rows)
