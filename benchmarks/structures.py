"""Prepares and checks real tables with every default, and counts those that are split as their kind needs.

First install the tables, as `benchmarks.corpus` says.

python -m benchmarks.structures held-out
"""

import argparse
from collections import Counter
from contextlib import suppress

import numpy as np

from benchmarks.corpus import KINDS, SETS, Entry, entries, load
from scoring.arrays import Ints
from scoring.checkup import check_up
from scoring.detection import period_codes, unit_codes
from scoring.faults import Refusal
from scoring.metrics import Metric, get_metric
from scoring.preparing import Prepared, Recipe, prepare_table
from scoring.reading import Table

SEED = 1
INDEPENDENT = ("cross-section", "pooled")


def is_right(entry: Entry, table: Table, prepared: Prepared, origins: Ints) -> bool:
    """Independent rows are left alone. Otherwise the test rows come last, or no unit is on both sides."""
    source = prepared.source
    if entry.kind in INDEPENDENT:
        return not (source.structure.unit_columns or source.structure.time_columns)
    rows = origins[np.concatenate([source.train_rows, source.test_rows])]
    in_test = np.arange(len(rows)) >= len(source.train_rows)
    if entry.time or entry.kind == "series":
        with suppress(Refusal):  # a spelling such as 2003-2004, which leaves only the units
            periods = period_codes(table, entry.time.split("+"), rows) if entry.time else rows
            if periods[~in_test].max() < periods[in_test].min():
                return True
    units = true_units(entry, table, rows)
    return units is not None and not np.isin(units[in_test], units[~in_test]).any()


def true_units(entry: Entry, table: Table, rows: Ints) -> Ints | None:
    if entry.unit.isdigit():
        return rows // int(entry.unit)
    return unit_codes(table, entry.unit.split("+"), rows) if entry.unit else None


def as_uploaded(table: Table, target: str, blind: bool) -> tuple[Table, str, Ints]:
    """The table, its target, and where each of its rows stood at first."""
    if not blind:
        return table, target, np.arange(table.cells.num_rows)
    origins = np.random.default_rng(SEED).permutation(table.cells.num_rows)
    names = {name: f"v{place}" for place, name in enumerate(table.names)}
    cells = table.cells.take(origins).rename_columns(names)
    return Table(cells, frozenset(names[name] for name in table.numeric)), names[target], origins


def usual_metric(table: Table, target: str) -> Metric:
    is_number = target in table.numeric and len(table.cells[target].drop_null().unique()) != 2
    return get_metric("mse" if is_number else "brier")


def main(chosen_set: str, blind: bool) -> None:
    tables, right = Counter[str](), Counter[str]()
    for entry in entries(chosen_set):
        table = load(entry)
        shown, target, origins = as_uploaded(table, entry.target, blind)
        tables[entry.kind] += 1
        metric = usual_metric(shown, target)
        try:
            prepared = prepare_table(shown, Recipe(SEED, target), metric)
        except Refusal as refusal:
            print(f"{entry.name} ({entry.kind}) is refused: {refusal}")
            continue
        check_up(prepared, metric)
        if is_right(entry, table, prepared, origins):
            right[entry.kind] += 1
        else:
            found = prepared.source.structure
            print(f"{entry.name} ({entry.kind}): a {found.split} split, with {found.columns[:4]}")
    print("\n| Kind | Tables | Split as it needs | |\n|---|--:|--:|--:|")
    for kinds in (*((kind,) for kind in KINDS), INDEPENDENT, ("panel", "series")):
        count, good = (sum(counter[kind] for kind in kinds) for counter in (tables, right))
        print(f"| {' and '.join(kinds)} | {count} | {good} | {good / count:.1%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--blind", action="store_true", help="shuffle the rows and use meaningless names")
    options = parser.parse_args()
    main(options.set, options.blind)
