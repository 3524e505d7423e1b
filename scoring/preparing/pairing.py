"""Pairs the rows of a solution file with the test ids."""

from collections.abc import Callable

import numpy as np

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.ids import ABSENT, KnownIds, match_ids
from scoring.matching.solutions import unsound_ids
from scoring.preparing.cells import Cells
from scoring.reading import Table
from scoring.reading.wording import EXAMPLES, examples, listing

_REMEDY = _("It needs exactly one row for each test row.")


def pair_ids(
    solution: Table, column: str, ids: Cells, line: Callable[[int], int] = lambda row: row + 2
) -> Ints:
    """For each test id, its row in the solution. `line` locates a row of the test file."""
    found = solution.cells[column]
    if not len(ids):
        raise Refusal(Fault("too_few_rows", _("The test file has no rows.")))
    if faults := [*unsound_ids(ids, _("test file"), line), *unsound_ids(found, _("solution"), solution.line)]:
        raise Refusal(*faults)
    match = match_ids(found, KnownIds(ids))
    if match.is_whole:
        return np.argsort(match.positions)
    if len(missing := np.flatnonzero(match.counts == 0)):
        shown = listing(ids.take(missing[:EXAMPLES]).to_pylist(), total=len(missing))
        message = ngettext(
            "The solution lacks {count} id of the test file: {ids}.",
            "The solution lacks {count:,} ids of the test file: {ids}.",
            len(missing),
            ids=shown,
        )
        faults.append(Fault("missing_ids", f"{message} {_REMEDY}"))
    is_surplus = np.ones(len(found), bool)
    is_surplus[np.unique(match.positions, return_index=True)[1]] = False
    if len(unknown := np.flatnonzero(is_surplus | (match.positions == ABSENT))):
        message = ngettext(
            "The solution has {count} id that the test file lacks: {examples}.",
            "The solution has {count:,} ids that the test file lacks: {examples}.",
            len(unknown),
            examples=examples(unknown, found, solution.line),
        )
        faults.append(Fault("unknown_ids", f"{message} {_REMEDY}"))
    raise Refusal(*faults)
