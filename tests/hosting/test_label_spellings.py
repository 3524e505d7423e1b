"""A solution may write its labels in another way than the training file does."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import data


@pytest.mark.parametrize(("in_train", "in_solution"), [(int, bool), (bool, int)])
def test_true_stands_for_one(cast, in_train, in_solution):
    table = data.claims(600).assign(id=range(1000, 1600))
    train, test = table[:300], table[300:]
    solution = test[["id", "claim"]].assign(Usage=np.resize(["Public", "Private"], 300))
    contest = cast.contest(
        train=train.astype({"claim": in_train}),
        test=test.drop(columns="claim"),
        solution=solution.astype({"claim": in_solution}),
        metric="auc",
    )
    predictions = data.noisy(solution, 1)
    expected = data.oracle(roc_auc_score, solution, predictions, "Public")
    assert contest.submit(cast.ann, predictions)["public_score"] == float(f"{expected:.5g}")
