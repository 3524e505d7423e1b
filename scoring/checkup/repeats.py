"""Finds test rows that also stand in train, and tells copies from rows that are alike by chance."""

from collections.abc import Container, Iterator

import numpy as np
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.checkup.hashing import Hashes, among, cell_hashes, term
from scoring.checkup.report import Finding
from scoring.language import ngettext
from scoring.preparing import Prepared
from scoring.preparing.source import SourceRows
from scoring.solution import Usage
from scoring.task import Kind

_DRAWN_ROWS = 5000
_BY_CHANCE = 1e-3
_NEVER = 1e-12
_TEXT_BYTES = 20
_MIN_PAIRS = 20
_NEAR_COLUMNS = 10
_TWINS_OVER_CHANCE = 2
_TIMES_CHANCE = 5
_STANDARD_ERRORS = 5
_WORTH_MENTIONING = 0.01
# Copies share their target. Rows that are alike by chance often share a class too, but seldom a number.
_AGREEMENT = {Kind.REGRESSION: 0.5, Kind.BINARY: 0.8, Kind.MULTICLASS: 0.8}


def repeat_findings(prepared: Prepared, skip: Container[str | None]) -> Iterator[Finding]:
    """Skip columns that give the target away: with them, rows that are alike always share it."""
    source, solution = prepared.source, prepared.solution
    train, test = source.train_rows, source.test_rows[solution.usage != Usage.IGNORED]
    names = [name for name in source.features if name not in skip]
    if not names or not len(test):
        return
    features, chance = np.zeros(source.cells.num_rows, np.uint64), 1.0
    for place, name in enumerate(names, 1):
        terms = term(cell_hashes(source.cells[name], name in source.numeric), place)
        features += terms
        was_likely = chance * len(train) * len(test) >= 1
        chance *= _NEVER if _is_free_text(source, name) else _chance_of_equality(terms)
        # Rows that differ in the first columns need no look at the others.
        if was_likely and chance * len(train) * len(test) < 1 and not _repeats(features, train, test):
            return
    if not (twins := _repeats(features, train, test)):
        return
    target = term(cell_hashes(source.cells[source.target], source.target in source.numeric), 0)
    whole = features + target
    if not (copies := _repeats(whole, train, test)):
        return
    # What chance gives if the target has nothing to do with the features, and if no column has with another.
    unrelated = _repeats(features + np.roll(target, len(target) // 3), train, test)
    independent = chance * _chance_of_equality(target) * len(train) * len(test)
    agreement = (copies - unrelated) / (twins - unrelated) if twins > unrelated else float(copies == twins)
    copied = _far_above(copies, independent) and agreement >= _AGREEMENT[solution.task.kind]
    copied = copied and twins > _TWINS_OVER_CHANCE * _twins_by_chance(source, names, features, len(test))
    if (
        copied
        or _is_doubled(whole)
        or (source.own_files and _beyond_training_rate(copies, whole, train, test))
    ):
        message = ngettext(
            "{count} test row of {total:,} ({share:.1%}) also stands in the training file, target and all, "
            "which is more than chance explains. Students can copy those answers. Remove the repeated rows, "
            "or split by a group that keeps them together.",
            "{count:,} test rows of {total:,} ({share:.1%}) also stand in the training file, target and "
            "all, which is more than chance explains. Students can copy those answers. Remove the repeated "
            "rows, or split by a group that keeps them together.",
            copies,
            total=len(test),
            share=copies / len(test),
        )
        yield Finding("test_rows_in_train", message)
    elif copies >= _WORTH_MENTIONING * len(test):
        message = ngettext(
            "{count} test row of {total:,} ({share:.1%}) equals a training row, target and all. The columns "
            "take few values, so different cases look alike, and this is about what chance gives. Nothing "
            "needs doing.",
            "{count:,} test rows of {total:,} ({share:.1%}) equal a training row, target and all. The "
            "columns take few values, so different cases look alike, and this is about what chance gives. "
            "Nothing needs doing.",
            copies,
            total=len(test),
            share=copies / len(test),
        )
        yield Finding("chance_repeats", message)


def _chance_of_equality(hashes: Hashes) -> float:
    """For the cells of two rows drawn at random; never quite 0."""
    drawn = hashes[:: 1 + len(hashes) // _DRAWN_ROWS]
    counts = np.unique(drawn, return_counts=True)[1]
    return float((counts @ (counts - 1) + 2) / (len(drawn) * (len(drawn) - 1) + 2))


def _is_free_text(source: SourceRows, name: str) -> bool:
    """Whether its cells are long and mostly differ. Those that repeat were copied, so they show no chance."""
    if name in source.numeric:
        return False
    cells = source.cells[name][:_DRAWN_ROWS].drop_null()
    is_long = (pc.mean(pc.binary_length(cells)).as_py() or 0) >= _TEXT_BYTES
    return bool(is_long and 3 * len(pc.unique(cells)) > min(source.cells.num_rows, _DRAWN_ROWS))


def _twins_by_chance(source: SourceRows, names: list[str], features: Hashes, tested: int) -> float:
    """The test rows that chance gives a training row's features, where columns may follow from others.

    From the finest column on, each counts by how often it agrees in rows that agree in those before it, or in
    one of them. Each distinct row takes part once, so that copies don't vouch for themselves.
    """
    if any(_is_free_text(source, name) for name in names):
        return 0.0
    rows = np.unique(features, return_index=True)[1][:_DRAWN_ROWS]
    columns = [
        term(cell_hashes(source.cells[name].take(rows), name in source.numeric), place)
        for place, name in enumerate(names)
    ]
    columns.sort(key=_pairs)
    before, chance = np.zeros(len(rows), np.uint64), 1.0
    for place, column in enumerate(columns):
        if chance < _NEVER:
            break
        givens = [before, *columns[max(place - _NEAR_COLUMNS, 0) : place]]
        rates = [_pairs(given + column) / pairs for given in givens if (pairs := _pairs(given)) >= _MIN_PAIRS]
        chance *= max([_chance_of_equality(column), *rates])
        before = before + column
    return float(tested * -np.expm1(-chance * len(source.train_rows)))


def _pairs(hashes: Hashes) -> int:
    counts = np.unique(hashes, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2


def _far_above(found: int, expected: float) -> bool:
    """The second test is Chernoff's bound on a Poisson count."""
    return found > _TIMES_CHANCE * expected and (np.e * expected / found) ** found < _BY_CHANCE


def _repeats(hashes: Hashes, train: Ints, test: Ints) -> int:
    return int(among(hashes[test], hashes[train]).sum())


def _is_doubled(hashes: Hashes) -> bool:
    """However coarse the data, independent rows stand once or three times more often than twice."""
    _, once, twice, thrice = np.bincount(np.unique(hashes, return_counts=True)[1], minlength=4)[:4]
    return bool(twice > 4 * (once + thrice + _STANDARD_ERRORS))


def _beyond_training_rate(copies: int, hashes: Hashes, train: Ints, test: Ints) -> bool:
    """A new row equals a training row about as often as a training row equals another (Good and Turing)."""
    counts = np.unique(hashes[train], return_counts=True)[1]
    rate = counts[counts > 1].sum() / len(train)
    error = np.sqrt(max(rate * (1 - rate), 1 / len(test)) * (1 / len(test) + 2 / len(train)))
    return bool(copies / len(test) > rate + _STANDARD_ERRORS * error)
