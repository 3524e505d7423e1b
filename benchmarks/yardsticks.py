"""What Podium is measured against."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import requests
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from benchmarks.load import requests_per_second
from tests.support.services import free_port, wait_for
from tests.support.sites import ROOT


def reference_rate() -> float:
    address = f"127.0.0.1:{free_port()}"
    options = ["-w", "2", "-k", "gthread", "--threads", "2", "--log-level", "error", "--bind", address]
    with subprocess.Popen(
        [sys.executable, "-m", "gunicorn", *options, "benchmarks.reference_app"], cwd=ROOT
    ) as server:
        try:
            wait_for(lambda: requests.get(f"http://{address}/").ok, "the reference", ignoring=OSError)
            # Sixteen connections don't always spread evenly over two workers, so the best run counts.
            return max(requests_per_second(f"http://{address}/") for _ in range(3))
        finally:
            server.terminate()


def plain_script(solution: pd.DataFrame, file: bytes, **spelling: str) -> float:
    """What an instructor would write. Returns the public AUC."""
    rows = solution.merge(pd.read_csv(io.BytesIO(file), **spelling), on="id", suffixes=("", "_predicted"))
    auc = {}
    for usage in ("Public", "Private"):
        part = rows[rows.Usage == usage]
        y, p = part.y.to_numpy(), part.y_predicted.to_numpy()
        auc[usage] = roc_auc_score(y, p)
        log_loss(y, p), brier_score_loss(y, p), IsotonicRegression().fit_transform(p, y)
        calibration_curve(y, p, n_bins=10, strategy="quantile")
    return float(auc["Public"])


def binary_solution(rows: int, text_ids: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(rows)
    ids = pd.Series(rng.permutation(3 * rows)[:rows] + 4 * rows)
    return pd.DataFrame(
        {
            "id": "p_" + ids.astype(str) if text_ids else ids,
            "y": rng.binomial(1, 0.3, rows),
            "Usage": np.where(rng.random(rows) < 0.3, "Public", "Private"),
        }
    )


def shuffled_predictions(solution: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    noise = np.random.default_rng(seed).normal(size=len(solution))
    chances = 1 / (1 + np.exp(1.2 - solution.y - noise))
    return pd.DataFrame({"id": solution["id"], "y": chances}).sample(frac=1, random_state=seed)
