"""Pairs the rows of a solution file with the test ids."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Ints
from scoring.faults import Fault, Refusal
from scoring.matching.labels import label_key
from scoring.preparing.cells import Cells, all_distinct, as_levels
from scoring.reading import Table
from scoring.reading.wording import EXAMPLES, count, examples, listing


def pair_ids(
    solution: Table, column: str, ids: Cells, line: Callable[[int], int] = lambda row: row + 2
) -> Ints:
    """For each test id, its row in the solution. `line` locates a row of the test file."""
    found = solution.cells[column]
    if faults := [*_id_faults(ids, "test file", line), *_id_faults(found, "solution", solution.line)]:
        raise Refusal(*faults)
    wanted, given = ids, found
    rows = pc.index_in(wanted, given)
    if rows.null_count and len(ids) == len(found):
        # One file may spell a number in another way, as R does with 1e+05.
        wanted, given = _respelled(ids, found), _respelled(found, ids)
        if not (all_distinct(wanted) and all_distinct(given)):
            wanted, given = ids, found
        rows = pc.index_in(wanted, given)
    if len(missing := np.flatnonzero(rows.is_null())):
        shown = listing(ids.take(missing[:EXAMPLES]).to_pylist(), total=len(missing))
        message = f"The solution lacks {count(len(missing), 'id')} of the test file: {shown}. {_REMEDY}"
        faults.append(Fault("missing_ids", message))
    if len(found) > len(ids) - len(missing):
        unknown = np.flatnonzero(pc.index_in(given, wanted).is_null())
        message = (
            f"The solution has {count(len(unknown), 'id')} that the test file lacks: "
            f"{examples(unknown, found, solution.line)}. {_REMEDY}"
        )
        faults.append(Fault("unknown_ids", message))
    if faults:
        raise Refusal(*faults)
    return np.asarray(rows, np.int64)


_REMEDY = "It needs exactly one row for each test row."


def _respelled(ids: Cells, others: Cells) -> pa.Array:
    ids = pa.chunked_array([ids]).combine_chunks() if isinstance(ids, pa.Array) else ids.combine_chunks()
    unpaired = pc.index_in(ids, others).is_null()
    keys = pa.array(map(label_key, ids.filter(unpaired).to_pylist()), pa.string())
    return pc.replace_with_mask(ids, unpaired, keys)


def _id_faults(ids: Cells, file: str, line: Callable[[int], int]) -> Iterator[Fault]:
    if not len(ids):
        yield Fault("too_few_rows", f"The {file} has no rows.")
    if all_distinct(ids):
        return
    empty = np.asarray(ids.is_null())
    repeated = ~empty
    repeated[np.unique(as_levels(ids)[0], return_index=True)[1]] = False
    for code, broken, cause in (("missing_ids", empty, "no id"), ("repeated_ids", repeated, "a repeated id")):
        if len(rows := np.flatnonzero(broken)):
            message = (
                f"In the {file}, {count(len(rows), 'row has', 'rows have')} {cause}: "
                f"{examples(rows, ids, line)}. Each row needs an id of its own."
            )
            yield Fault(code, message)
