"""Checks the split: whether each board can be scored, and whether it can mean much."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from scoring.checkup.report import Finding
from scoring.language import _, ngettext
from scoring.metrics import Metric
from scoring.preparing import Prepared
from scoring.preparing.splitting import board_faults
from scoring.reading.wording import listing, quote
from scoring.solution import Part, Solution, Usage
from scoring.structure import Structure

_MIN_ROWS = 100
_MIN_OF_A_CLASS = 10
_MIN_GROUPS = 10
_MISSING_MARKS = ("na", "n/a", "#n/a", "nan", "null", ".", "?")


def board_findings(prepared: Prepared, metric: Metric) -> Iterator[Finding]:
    source, solution = prepared.source, prepared.solution
    for fault in board_faults(solution, metric):
        yield Finding(fault.code, fault.message, blocks=True)
    yield from _unknown_classes(prepared)
    for board, part in (("public", solution.public), ("private", solution.private)):
        if len(part.rows) and (shortage := _shortage(part, solution, source.structure)):
            yield Finding(f"small_{board}", _small_board(board, shortage))
    yield from _rare_classes(prepared)
    if doubtful := [label for label in solution.task.classes if label.casefold() in _MISSING_MARKS]:
        message = _(
            "{labels} counts as a class of {target}. If it means that the value is missing, empty those "
            "cells and upload the file again.",
            labels=listing(doubtful),
            target=quote(source.target),
        )
        yield Finding("missing_as_class", message)
    if len(solution.public.rows) and _public_is_earlier(solution) and source.structure.by_time:
        message = _(
            "A split by time can't hide which rows are public: they are the earliest test rows. Students "
            "can probe that period, but not the later one that decides the result."
        )
        yield Finding("public_rows_visible", message)
    if source.unlabelled:
        message = ngettext(
            "{count} row has no value for {target}. Such rows are left out of every file.",
            "{count:,} rows have no value for {target}. Such rows are left out of every file.",
            source.unlabelled,
            target=quote(source.target),
        )
        yield Finding("no_target", message)


def _public_is_earlier(solution: Solution) -> bool:
    """In each series, where those on the public board are on the private one too."""
    public, private = solution.public, solution.private
    if public.periods is None or private.periods is None:
        return False
    if public.units is None or private.units is None or not np.isin(public.units, private.units).any():
        return bool(public.periods.max(initial=-1) < private.periods.min(initial=2**62))
    last = np.full(max(public.units.max(), private.units.max()) + 1, -1)
    np.maximum.at(last, public.units, public.periods)
    return bool((private.periods > last[private.units]).all())


def _small_board(board: str, shortage: str) -> str:
    if board == "public":
        return _(
            "The public board has only {shortage}. Its ranks will be largely luck. Use more data, or give "
            "this board a larger share.",
            shortage=shortage,
        )
    return _(
        "The private board has only {shortage}. The final ranks will be largely luck. Use more data, or "
        "give this board a larger share.",
        shortage=shortage,
    )


def _unknown_classes(prepared: Prepared) -> Iterator[Finding]:
    source, solution = prepared.source, prepared.solution
    if len(rows := np.flatnonzero(np.isnan(solution.y) & (solution.usage != Usage.IGNORED))):
        classes = pc.unique(source.cells[source.target].take(source.test_rows[rows])).to_pylist()
        message = ngettext(
            "No training row has the class {classes}, found in {count} test row, so nobody could predict "
            "it. Choose a stratified split, or merge rare classes.",
            "No training row has the class {classes}, found in {count:,} test rows, so nobody could predict "
            "it. Choose a stratified split, or merge rare classes.",
            len(rows),
            classes=listing(classes),
        )
        yield Finding("unknown_class", message, blocks=True)


def _shortage(part: Part, solution: Solution, structure: Structure) -> str | None:
    if len(part.rows) < _MIN_ROWS:
        return ngettext("{count} row", "{count:,} rows", len(part.rows))
    if structure.by_unit and part.units is not None:
        groups = len(np.unique(part.units))
        if groups < _MIN_GROUPS:
            return ngettext("{count} group", "{count:,} groups", groups)
    if solution.task.is_binary:
        for index, label in enumerate(solution.task.classes):
            if (rows := int((part.y == index).sum())) < _MIN_OF_A_CLASS:
                return ngettext(
                    "{count} row of the class {label}",
                    "{count:,} rows of the class {label}",
                    rows,
                    label=quote(label),
                )
    return None


def _rare_classes(prepared: Prepared) -> Iterator[Finding]:
    classes = prepared.solution.task.classes
    if not classes:
        return
    counts = np.bincount(prepared.train_y.astype(np.int64), minlength=len(classes))
    if rare := [classes[index] for index in np.flatnonzero(counts < _MIN_OF_A_CLASS)]:
        message = ngettext(
            "{count} class has fewer than {fewest} training rows, too few to learn from: {classes}. Check "
            "the spelling, or merge rare classes.",
            "{count:,} classes have fewer than {fewest} training rows, too few to learn from: {classes}. "
            "Check the spelling, or merge rare classes.",
            len(rare),
            fewest=_MIN_OF_A_CLASS,
            classes=listing(rare),
        )
        yield Finding("rare_classes", message)
