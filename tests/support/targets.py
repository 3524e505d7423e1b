"""A table with targets of every kind, and scikit-learn's scores for them."""

import numpy as np
import pandas as pd
from sklearn import metrics

TARGETS = ["sepsis", "pulse", "ward"]
METRICS = ["auc", "r2", "log_loss"]
WEIGHTS = [2, 1, 1]
WARDS = ["east", "north", "west"]


def patients(rows: int = 600, gaps: bool = True, seed: int = 0) -> pd.DataFrame:
    """Two classes, two numbers and three classes. With `gaps`, a tenth of some of them is unknown."""
    random = np.random.default_rng(seed)
    age, dose = random.normal(size=(2, rows))
    table = pd.DataFrame({"age": age.round(4), "dose": dose.round(4)})
    table["sepsis"] = np.where(age + random.normal(size=rows) > 0.7, "yes", "no")
    table["pulse"] = (70 + 6 * dose + random.normal(0, 5, rows)).round(2)
    table["oxygen"] = (95 - 4 * age + random.normal(0, 5, rows)).round(2)
    table["ward"] = np.array(WARDS)[np.digitize(dose + random.normal(size=rows), [-0.6, 0.6])]
    for name in ("sepsis", "pulse") if gaps else ():
        table[name] = table[name].mask(random.random(rows) < 0.1)
    return table


def guesses(test: pd.DataFrame, noise: float = 0.5, seed: int = 0) -> pd.DataFrame:
    """A submission for `TARGETS`, from the features alone."""
    jitter = np.random.default_rng(seed).normal(0, noise, (5, len(test)))
    age, dose = test["age"].to_numpy(float), test["dose"].to_numpy(float)
    wards = np.exp(np.array([-dose, 0 * dose, dose]) + jitter[2:])
    return test[["id"]].assign(
        sepsis=1 / (1 + np.exp(1 - age + jitter[0])),
        pulse=70 + 6 * (dose + jitter[1]),
        **{f"ward_{name}": share for name, share in zip(WARDS, wards / wards.sum(axis=0), strict=True)},
    )


def oracle_parts(solution: pd.DataFrame, sent: pd.DataFrame, usage: str) -> dict[str, float]:
    rows = solution[solution["Usage"] == usage].merge(sent, on="id", suffixes=("", "_sent"))
    sepsis, pulse = (rows.dropna(subset=name) for name in ("sepsis", "pulse"))
    return {
        "auc:sepsis": metrics.roc_auc_score(sepsis["sepsis"] == "yes", sepsis["sepsis_sent"]),
        "r2:pulse": metrics.r2_score(pulse["pulse"], pulse["pulse_sent"]),
        "log_loss:ward": metrics.log_loss(rows["ward"], rows[[f"ward_{name}" for name in WARDS]]),
    }


def oracle_score(parts: dict[str, float]) -> float:
    auc, r2, log_loss = parts.values()
    return float(np.average([1 - auc, 1 - r2, log_loss], weights=WEIGHTS))
