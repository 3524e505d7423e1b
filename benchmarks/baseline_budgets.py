"""The processor time that each baseline takes against its budget, on simulated motor claims.

python benchmarks/baseline_budgets.py --budget 20
"""

import argparse
import time

from scoring.baselines import BASELINES, fit_baseline
from scoring.matching import infer_task
from scoring.metrics import get_metric
from scoring.reading import Table, read_table
from scoring.simulation import generate

ROWS = 1_000_000
SMALL = 34
TEST_ROWS = 250_000


def main(budget: float) -> None:
    whole = read_table(generate("claims", rows=ROWS, seed=0).csv)
    table = Table(whole.cells.drop_columns("truth"), whole.numeric - {"truth"})
    metric = get_metric("brier")
    task = infer_task(table, "claim", "id", metric, None)
    # Only the time is measured, so the test rows may as well be training rows.
    small, test = (Table(table.cells[:rows], table.numeric) for rows in (SMALL, TEST_ROWS))
    print(f"| Baseline | {SMALL} rows | {ROWS:,} rows | Rows in the final fit |\n|---|--:|--:|--:|")
    for name in [name for name, each in BASELINES.items() if not each.is_forecast]:
        cells = []
        for tables in ((small, small), (table, test)):
            start = time.process_time()
            fitted = fit_baseline(name, *tables, task, metric, budget_seconds=budget)
            cells.append(f"{time.process_time() - start:.1f} s")
        print(f"| `{name}` | {' | '.join(cells)} | {fitted.rows_used:,} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--budget", type=float, default=20, help="seconds for each baseline")
    main(parser.parse_args().budget)
