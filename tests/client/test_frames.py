import getpass
import io
import sys

import numpy as np
import pandas as pd
import pytest

from competition.client import PodiumError, connect, credentials
from competition.client.frames import predictions_csv
from competition.core.storage import read_stored
from competition.submissions.models import Submission
from tests.support import data

TEST = pd.DataFrame({"id": ["007", "NA", "7"], "x": [1.0, 2.0, 3.0]})
TURNED = TEST[::-1]


def sent(predictions, rows=None, classes=None):
    content = predictions_csv(predictions, rows, classes, "id", "y")
    return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False).set_index("id")


@pytest.mark.parametrize(
    ("predictions", "rows"),
    [
        (TURNED, None),
        (TURNED.set_index("id"), None),
        (TURNED.set_index("id").x, None),
        (TURNED.set_index("id").x.rename_axis(None), TEST),
        (TURNED.x, TURNED),
        (TURNED.x.set_axis(list("abc")), TURNED.set_axis(list("abc"))),
        (TURNED.set_index("id").x, TURNED.set_index("id")),
        (TURNED[["x"]], TURNED),
        (TURNED.x.to_numpy(), TURNED),
        (TURNED[["x"]].to_numpy(), TURNED.set_index("id")),
        ([3.0, 2.0, 1.0], TURNED.id),
        ([3.0, 2.0, 1.0], ["7", "NA", "007"]),
    ],
)
def test_each_prediction_gets_its_own_id(predictions, rows):
    assert sent(predictions, rows).squeeze().to_dict() == {"007": "1.0", "NA": "2.0", "7": "3.0"}


@pytest.mark.parametrize(
    ("predictions", "rows", "code"),
    [
        (TURNED.x.to_numpy(), None, "no_ids"),
        (TURNED.x, None, "no_ids"),
        (TEST.x, TEST[["x"]], "no_ids"),
        (TEST.x, "a description", "no_ids"),
        (pd.Series(TURNED.x.to_numpy()), TURNED, "different_index"),
        (TURNED.x, TEST, "different_index"),
        ([1, 2], TEST, "wrong_length"),
        (np.eye(3), TEST, "no_classes"),
        (pd.DataFrame(np.eye(3)), TEST, "no_classes"),
        (0.5, TEST, "not_predictions"),
    ],
)
def test_a_guess_is_refused(predictions, rows, code):
    with pytest.raises(PodiumError) as refusal:
        sent(predictions, rows)
    assert refusal.value.codes == [code]


def test_columns_take_their_classes():
    assert sent(np.eye(3), TEST, ["c", "a", "b"]).idxmax(axis=1).tolist() == ["c", "a", "b"]


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_every_digit_is_sent(kind):
    values = np.array([0.1, 1 / 3, 1e-30], kind)
    assert [float(text) for text in sent(values, TEST).y] == values.tolist()


def test_no_value_changes_its_meaning(relay, cast):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": ["NA", *(f"{number:04}" for number in range(1, 400))],
            "country": rng.choice(["NA", "None", "FR", ""], 400),
            "postcode": rng.choice(["007", "7", "1e3"], 400),
            "x": rng.normal(size=400),
            "y": rng.normal(size=400),
        }
    )
    own_test, own_train = table[:200], table[200:].reset_index(drop=True)
    contest = cast.contest(train=own_train, test=own_test.drop(columns="y"), solution=own_test[["id", "y"]])
    competition = relay.run(connect, contest.slug)
    train, test = relay.run(competition.load)
    assert train.fillna("").to_dict() == own_train.to_dict()
    assert test.fillna("").to_dict() == own_test.drop(columns="y").to_dict()
    assert test.country.isna().equals(own_test.country == "")

    shuffled = test.sample(frac=1, random_state=0)
    result = relay.run(competition.submit, own_test.y[shuffled.index].to_numpy(), shuffled)
    assert (result.public_score, result.rank, result.remaining) == (0, 1, 4)
    assert b"\nNA," in read_stored(Submission.objects.get(pk=result.id).original)


def test_a_notebook_asks_again_for_a_revoked_token(relay, contest, monkeypatch):
    credentials._save({relay.url: "podium_revoked"})
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr(getpass, "getpass", lambda prompt: f" {relay.token}\n")
    competition = relay.run(connect, f"{relay.url}/c/wages/")
    assert relay.run(competition.validate, data.noisy(contest.solution, 1))["rows"] == len(contest.solution)
    assert credentials.known_token(relay.url) == relay.token
    assert relay.token not in repr(competition) + repr(competition.connection)


def test_quantiles_go_as_a_matrix_a_frame_or_in_the_long_form(relay, cast):
    contest = cast.contest(
        data=data.series(), target="sales", horizon=8, metric="pinball", quantiles=[0.1, 0.9], daily_limit=9
    )
    competition, test = (
        relay.run(connect, f"{relay.url}{contest.page}", relay.token),
        contest.file("test.csv"),
    )
    matrix = np.add.outer(test.t.to_numpy(float), [50, 150])
    frame = pd.DataFrame(matrix, columns=[0.1, 0.9])
    long = test[["shop", "t"]].join(frame).melt(["shop", "t"], var_name="output_type_id")
    for arguments in ((matrix, test), (frame[[0.9, 0.1]], test), (long,)):
        relay.run(competition.submit, *arguments, wait=0)
    assert Submission.objects.values("predictions").distinct().count() == 1
    with pytest.raises(PodiumError, match=r"each of q0\.1, q0\.9"):
        relay.run(competition.validate, matrix[:, 0], test)
