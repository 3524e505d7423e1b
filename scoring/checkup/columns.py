"""Checks each column that is handed out."""

from collections.abc import Container, Iterator

import numpy as np
import pyarrow.compute as pc

from scoring.checkup.missing_codes import missing_code_findings
from scoring.checkup.report import Finding
from scoring.checkup.subsample import SampledColumn, Subsample
from scoring.language import _, ngettext
from scoring.preparing import Prepared
from scoring.preparing.cells import all_distinct, as_levels, as_numbers
from scoring.preparing.source import SourceRows
from scoring.reading.wording import listing, quote

_MIN_ROWS = 20
_YEARS = (1500, 2200)
_DATE = r"^(\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4})\b"
_CODE = r"^\S*\d\S*$"
_FORMULA = r"^\s*(=|[-+@].*[(|!])"


def column_findings(
    prepared: Prepared, subsample: Subsample, skip: Container[str | None]
) -> Iterator[Finding]:
    source = prepared.source
    if source.own_files:
        yield from _file_differences(source)
    if not source.features:
        message = _(
            "The test file has no column to predict from, so a constant is the best that anyone can do."
        )
        yield Finding("no_features", message)
    yield from missing_code_findings(subsample.without(skip), source)
    for column in subsample.without(skip).columns:
        if finding := _constant(column, subsample, source) or _identifier(column, source):
            yield finding
        elif not column.numeric:
            yield from _new_categories(column, source)
        if not column.numeric and not prepared.disguise_key:
            yield from _formulas(column, source)


def _file_differences(source: SourceRows) -> Iterator[Finding]:
    target = quote(source.target)
    for name in source.test_columns:
        if name == source.target:
            message = _(
                "The test file still has the target, {target}. Drop it from that file.", target=target
            )
            yield Finding("target_in_test", message, blocks=True, column=name)
        elif name in source.train_columns:
            continue
        elif _copies_target(name, source):
            message = _(
                "The test file's column {name} is the target, {target}, under another name. Drop it.",
                name=quote(name),
                target=target,
            )
            yield Finding("target_in_test", message, blocks=True, column=name)
        elif name.casefold() == "usage":
            message = _(
                "The test file's column {name} would show which rows are public. Drop it.", name=quote(name)
            )
            yield Finding("usage_in_test", message, blocks=True, column=name)
        else:
            message = _(
                "{name} is only in the test file, so no model can learn from it. Drop it.", name=quote(name)
            )
            yield Finding("only_in_test", message, column=name)
    for name in source.train_columns:
        if name != source.target and name not in source.test_columns:
            message = _(
                "{name} is only in the training file, so a model that uses it can't predict the test rows. "
                "Drop it, or explain it in the description.",
                name=quote(name),
            )
            yield Finding("only_in_train", message, column=name)


def _copies_target(name: str, source: SourceRows) -> bool:
    """Whether each value stands for one value of the target and the reverse, or for numbers, equals it."""
    cells, labels = (source.cells[column].take(source.test_rows) for column in (name, source.target))
    if {name, source.target} <= source.numeric and np.allclose(
        as_numbers(cells), as_numbers(labels), 1e-6, 0
    ):
        return True
    levels = as_levels(labels)[0]
    return 2 * levels.max() < len(levels) and np.array_equal(as_levels(cells)[0], levels)


def _constant(column: SampledColumn, subsample: Subsample, source: SourceRows) -> Finding | None:
    if np.ptp(column.levels[subsample.in_train]):
        return None
    values = pc.unique(source.cells[column.name].take(source.train_rows))
    if len(values) > 1:
        return None
    state = quote(values[0].as_py()) if values[0].is_valid else _("empty")
    message = _(
        "{column} is {state} in every training row. It can't help, and breaks some models.",
        column=quote(column.name),
        state=state,
    )
    return Finding("constant_column", message, column=column.name)


def _identifier(column: SampledColumn, source: SourceRows) -> Finding | None:
    """For a column with a different value in every row that looks like a time, a counter or a code."""
    name, cells = column.name, source.cells[column.name]
    if len(cells) < _MIN_ROWS or name in source.structure.columns:
        return None
    if column.levels.max() + 1 < len(column.levels):
        return None
    if column.numeric:
        values = column.numbers
        if (values != np.round(values)).any() or np.ptp(values) > 2 * len(cells):
            return None
        is_time = _YEARS[0] < values.min() and values.max() < _YEARS[1]
    else:
        is_time = pc.all(pc.match_substring_regex(column.cells, _DATE)).as_py()
        if not is_time and not pc.all(pc.match_substring_regex(column.cells, _CODE)).as_py():
            return None
    if not all_distinct(cells):
        return None
    if not is_time:
        message = _(
            "{name} looks like a row number or a code: it differs in every row. It could show the rows' "
            "first order or let students look them up. Drop it unless it is a real feature.",
            name=quote(name),
        )
        return Finding("identifier", message, column=name)
    if source.own_files or source.structure.by_time:
        return None
    message = _(
        "{name} looks like a time. With this split, students can interpolate between neighbouring training "
        "rows. To test forecasting, split by time.",
        name=quote(name),
    )
    return Finding("time_column", message)


def _new_categories(column: SampledColumn, source: SourceRows) -> Iterator[Finding]:
    is_free_text = 2 * column.levels.max() > len(column.levels)
    if is_free_text or column.name in (source.structure.unit_column, *source.structure.time_columns):
        return
    levels, spellings = as_levels(source.cells[column.name])
    known = np.asarray(spellings.is_null()) | (
        np.bincount(levels[source.train_rows], minlength=len(spellings)) > 0
    )
    in_test = levels[source.test_rows]
    if len(unseen := in_test[~known[in_test]]):
        new = np.unique(unseen)
        message = ngettext(
            "{column} has {count} category that no training row has, in {rows}: {examples}. R's predict() "
            "stops at a new level, so merge rare categories or warn students.",
            "{column} has {count:,} categories that no training row has, in {rows}: {examples}. R's "
            "predict() stops at a new level, so merge rare categories or warn students.",
            len(new),
            column=quote(column.name),
            rows=ngettext("{count} test row", "{count:,} test rows", len(unseen)),
            examples=listing(spellings.take(new[:5]).to_pylist(), total=len(new)),
        )
        yield Finding("new_categories", message)


def _formulas(column: SampledColumn, source: SourceRows) -> Iterator[Finding]:
    cells = source.cells[column.name]
    spellings = pc.unique(cells) if column.has_few_levels else cells
    if len(found := spellings.filter(pc.match_substring_regex(spellings, _FORMULA))):
        message = _(
            "{column} has text that a spreadsheet would run as a formula, such as {example}. Values are "
            "handed out unchanged, so drop it unless you trust its source.",
            column=quote(column.name),
            example=quote(found[0].as_py()),
        )
        yield Finding("formulas", message, column=column.name)
