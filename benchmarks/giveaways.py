"""Prepares real tables with every default, drops what blocks, and attacks the files that would be published.

First install the tables, as `benchmarks.corpus` says.

python -m benchmarks.giveaways held-out
"""

import argparse
from collections import Counter
from contextlib import suppress

import numpy as np

from benchmarks.attack import attack
from benchmarks.corpus import SETS, Entry, entries, load
from benchmarks.structures import SEED, true_units, usual_metric
from scoring.checkup import check_up
from scoring.detection import period_codes
from scoring.faults import Refusal
from scoring.preparing import Recipe, prepare_table
from scoring.reading import Table


def try_out(entry: Entry, table: Table, drop: tuple[str, ...] = ()) -> tuple[tuple[str, ...], str]:
    """The columns that block, and the attack's recipe if one works."""
    metric = usual_metric(table, entry.target)
    prepared = prepare_table(table, Recipe(SEED, entry.target, drop=drop), metric)
    blocking = tuple(finding.column for finding in check_up(prepared, metric).blockers if finding.column)
    periods = rows = np.sort(np.concatenate([prepared.source.train_rows, prepared.source.test_rows]))
    if entry.time:
        with suppress(Refusal):  # a spelling such as 2003-2004, which leaves the file's order
            periods = period_codes(table, entry.time.split("+"), rows)
    return blocking, attack(prepared, true_units(entry, table, rows), periods)


def main(chosen_set: str) -> None:
    counts = Counter[str]()
    for entry in entries(chosen_set):
        table = load(entry)
        try:
            blocking, at_first = try_out(entry, table)
        except Refusal as refusal:
            print(f"{entry.name} is refused: {refusal}")
            continue
        again, published = try_out(entry, table, blocking) if blocking else ((), at_first)
        if blocking or published:
            print(
                f"{entry.name}: blocks {blocking + again}; attack {at_first!r}, then {published!r}",
                flush=True,
            )
        counts.update(
            {
                "Tables": 1,
                "Blocked": int(bool(blocking)),
                "Blocked, though the attack finds nothing": int(bool(blocking and not at_first)),
                "Blocked again once the named columns are dropped": int(bool(again)),
                "The attack recovers labels with every column handed out": int(bool(at_first)),
                "The attack recovers labels as published": int(bool(published)),
            }
        )
    print("\n| | Tables | |\n|---|--:|--:|")
    for name, count in counts.items():
        print(f"| {name} | {count} | {count / counts['Tables']:.1%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=SETS)
    main(parser.parse_args().set)
