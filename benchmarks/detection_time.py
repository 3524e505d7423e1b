"""The processor time that finding a table's structure takes, beside the rest of its preparation.

python -m benchmarks.detection_time
"""

import time

import numpy as np
import pandas as pd

from scoring.checkup import check_up
from scoring.detection import detect_structure
from scoring.metrics import get_metric
from scoring.preparing import Recipe, prepare_table
from scoring.reading import read_table


def made_up(kind: str, rows: int) -> bytes:
    chance, steps = np.random.default_rng(0), np.arange(rows)
    table = pd.DataFrame({f"x{place}": chance.normal(size=rows) for place in range(7)})
    for place in range(8):
        table[f"k{place}"] = chance.integers(0, 3 + 7 * place, rows)
    table["y"] = table.x0 + chance.normal(size=rows)
    if kind == "panel":
        table = table.assign(
            a=steps // 8, b=2000 + steps % 8, y=table.y + chance.normal(size=rows)[steps // 8]
        )
    else:
        table["a"] = pd.date_range("2020", periods=rows, freq="min") if kind == "series" else steps
    return table.to_csv(index=False, float_format="%.3f").encode()


def main() -> None:
    print("| Table | Rows | Detection | The rest of preparing |\n|---|--:|--:|--:|")
    metric = get_metric("mse")
    for kind in ("cross-section", "panel", "series"):
        for rows in (100_000, 1_000_000):
            file, start = made_up(kind, rows), time.process_time()
            table = read_table(file)
            prepared = prepare_table(table, Recipe(1, "y"), metric)
            check_up(prepared, metric), prepared.train_csv(), prepared.test_csv()
            whole, y, start = time.process_time() - start, table.numbers("y"), time.process_time()
            detect_structure(table, "y", y, in_order=True)
            part = time.process_time() - start
            print(f"| {kind} | {rows:,} | {part:.2f} s | {whole - part:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
