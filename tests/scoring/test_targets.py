"""Several targets: their score against scikit-learn, its uncertainty, and the files."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from scoring.checkup import check_up
from scoring.combined import combine, parts_of
from scoring.command import main
from scoring.faults import Refusal
from scoring.feedback import judge
from scoring.gaps import clearly_worse
from scoring.ladder import ladder_step
from scoring.limits import Limits
from scoring.matching import SubmissionSpec
from scoring.metrics import Direction, Sample, get_metric
from scoring.predictions import read_predictions
from scoring.preparing import Recipe, prepare_files, prepare_table, solution_csv
from scoring.reading import read_table
from scoring.shapes import shape_of
from scoring.solution import Part, Solution
from scoring.structure import Split
from scoring.task import Kind, Task
from scoring.uncertainty import score_covariance
from tests.support import data
from tests.support.targets import METRICS, TARGETS, WEIGHTS, guesses, oracle_parts, oracle_score, patients

MIXED = combine([get_metric(name) for name in METRICS], WEIGHTS)


def as_table(frame):
    return read_table(frame.to_csv(index=False).encode(), Limits())


def as_frame(content):
    return pd.read_csv(io.BytesIO(content))


def prepare(frame, targets=TARGETS, metric=MIXED, **choices):
    return prepare_table(as_table(frame), Recipe(1, **choices).predicting(targets), metric)


def read(prepared, frame, metric=MIXED):
    solution = prepared.solution
    spec, shape = SubmissionSpec(solution.task, solution.ids), shape_of(metric, solution.task)
    return read_predictions(frame.to_csv(index=False).encode(), spec, shape)


def numbers(*names):
    return Task.joined([Task(Kind.REGRESSION, "id", name) for name in names])


@pytest.fixture(scope="module")
def prepared():
    return prepare(patients(), drop=("oxygen",))


def test_mixed_metrics_on_partly_known_rows_agree_with_scikit_learn(prepared):
    solution, sent = Solution.from_bytes(prepared.solution.to_bytes()), guesses(as_frame(prepared.test_csv()))
    shuffled = sent.sample(frac=1, random_state=0)[sent.columns[::-1]]
    judged = judge(solution, read(prepared, shuffled).values, MIXED, parts_of(MIXED, solution.task))
    public, private = (oracle_parts(as_frame(solution_csv(solution)), sent, u) for u in ("Public", "Private"))
    assert np.isnan(solution.y).any()
    assert judged.private.side == pytest.approx(private)
    assert judged.private.score == pytest.approx(oracle_score(private))
    assert judged.public.side == {name: float(f"{value:.3g}") for name, value in public.items()}
    assert judged.public.score == float(f"{oracle_score(public):.5g}")
    assert MIXED.direction is Direction.LOWER


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("mse", metrics.mean_squared_error),
        ("rmse", metrics.root_mean_squared_error),
        ("mae", metrics.mean_absolute_error),
        ("r2", metrics.r2_score),
    ],
)
@pytest.mark.parametrize("weights", [(), (3, 1, 0.5)])
def test_one_metric_is_scikit_learns_mean_over_outputs(name, oracle, weights):
    random = np.random.default_rng(0)
    y, noise, w = *random.normal(size=(2, 50, 3)) * [1, 2, 9], random.random(50)
    metric = combine([get_metric(name)] * 3, weights)
    score = metric.score(Sample(Part(np.arange(50), y, w), y + noise, numbers("a", "b", "c")))
    assert score == pytest.approx(
        oracle(y, y + noise, sample_weight=w, multioutput=weights or "uniform_average")
    )
    assert (metric.name, metric.direction) == (name, get_metric(name).direction)


@pytest.mark.parametrize("names", [("mse", "mae"), ("auc", "r2"), ("auc", "rmse")])
def test_the_standard_error_is_the_spread_over_fresh_test_sets(names):
    """The targets' errors go together, which adding up their variances would miss."""
    random, metric = np.random.default_rng(0), combine(list(map(get_metric, names)), (2, 1))
    first = Task(Kind.BINARY, "id", "a", ("0", "1")) if names[0] == "auc" else numbers("a")
    task, scores, errors = Task.joined([first, numbers("b")]), [], []
    for _draw in range(300):
        signal, noise = random.normal(size=(2, 300))
        y = np.column_stack([signal + noise > 0 if first.classes else signal + noise, signal + noise])
        y[random.random(300) < 0.2, 1] = np.nan
        found = score_covariance(Part(np.arange(300), y), task, metric, [np.column_stack([signal, signal])])
        scores.append(found.scores[0])
        errors.append(found.standard_errors[0])
    assert np.mean(errors) == pytest.approx(np.std(scores), rel=0.1)


@pytest.mark.parametrize("name", ["mse", "rmse", "r2"])
def test_a_wild_row_in_one_target_is_clearly_worse_and_stretches_its_interval(name):
    random, metric = np.random.default_rng(0), combine([get_metric(name)] * 2)
    y = random.normal(size=(400, 2))
    good, wild = 0.8 * y + random.normal(0, 0.5, y.shape), np.zeros_like(y)
    wild[7, 1] = 1e6
    found = score_covariance(Part(np.arange(400), y), numbers("a", "b"), metric, [good, wild])
    assert clearly_worse(found).tolist() == [[False, False], [True, False]]
    assert found.few_rows_decide.tolist() == [False, True]


def test_the_ladder_climbs_for_a_clear_gain_on_one_target_only(prepared):
    solution, test = prepared.solution, as_frame(prepared.test_csv())
    good, poor = guesses(test, 0.1), guesses(test, 0.1).assign(pulse=guesses(test, 3)["pulse"])
    good, poor = (read(prepared, each).values for each in (good, poor))
    assert ladder_step(solution.public, solution.task, MIXED, good, poor).climbed
    assert not ladder_step(solution.public, solution.task, MIXED, poor, good).climbed


def test_faults_name_their_target_line_and_column(prepared):
    sent = guesses(as_frame(prepared.test_csv())).astype({"pulse": object})
    sent.loc[2, "pulse"], sent.loc[4, "ward_west"] = "high", 7
    with pytest.raises(Refusal) as refused:
        read(prepared, sent)
    culprits = [
        (line.number, name)
        for excerpt in refused.value.excerpts
        for line in excerpt.lines
        for name, cell in zip(excerpt.header, line.cells, strict=True)
        if cell.is_culprit
    ]
    assert culprits == [(4, "pulse"), (6, "ward_west")]
    assert ["“pulse”" in each.message for each in refused.value.faults] == [True, False]
    with pytest.raises(Refusal, match="one column for each of these: “sepsis”"):
        read(prepared, sent.rename(columns={"sepsis": "prediction"}))


def test_the_sample_file_is_valid_and_no_target_is_in_the_test_file(prepared):
    sample = as_frame(prepared.sample_csv(MIXED))
    assert list(sample) == ["id", "sepsis", "pulse", "ward_east", "ward_north", "ward_west"]
    assert read(prepared, sample).values[0, 1] == pytest.approx(
        as_frame(prepared.train_csv())["pulse"].mean()
    )
    assert list(as_frame(prepared.test_csv())) == ["id", "age", "dose"]


def test_a_rare_class_of_any_target_reaches_both_boards():
    table = patients(gaps=False).assign(rare=np.arange(600) < 6)
    metric = combine([get_metric("auc")] * 2)
    solution = prepare(table, ["sepsis", "rare"], metric).solution
    assert not [*metric.check_labels(solution.public, solution.task)]
    assert not [*metric.check_labels(solution.private, solution.task)]


def test_the_check_up_finds_each_targets_give_aways_and_a_dominant_scale():
    table = patients(gaps=False).drop(columns=["sepsis", "ward"])
    table = table.assign(oxygen=table["oxygen"] * 100, copy=table["oxygen"] / 2, beats=table["pulse"] * 60)
    metric = combine([get_metric("mse")] * 2)
    checkup = check_up(prepare(table, ["pulse", "oxygen"], metric), metric)
    assert sorted(finding.column for finding in checkup.blockers) == ["beats", "copy"]
    assert [each.code for each in checkup.findings if each.message.startswith("“oxygen” makes up")] == [
        "dominant_target"
    ]
    assert checkup.standard_errors.private > 0


@pytest.mark.parametrize(("split", "codes"), [(Split.RANDOM, ["shifted_target"] * 2), (Split.GROUP, [])])
def test_a_target_that_leads_another_gives_its_labels_away(split, codes):
    table = data.panel(firms=40, years=12).sort_values(["firm", "year"])
    table["next"] = table.groupby("firm").sales.shift(-1)
    metric = combine([get_metric("mse")] * 2)
    checkup = check_up(prepare(table, ["sales", "next"], metric, split=split), metric)
    assert [finding.code for finding in checkup.blockers] == codes


def test_a_target_with_no_public_label_stops_publishing(prepared):
    y = prepared.solution.y.copy()
    y[prepared.solution.public.rows, 1] = np.nan
    files = (prepared.train_csv(), prepared.test_csv(), solution_csv(replace(prepared.solution, y=y)))
    own = prepare_files(*(read_table(each, Limits()) for each in files), Recipe(1), MIXED)
    assert [finding.code for finding in check_up(own, MIXED).blockers] == ["unscored_target"]


def test_a_disguise_numbers_the_targets_and_keeps_their_values():
    disguised, plain = (prepare(patients(), disguise=each).solution for each in (True, False))
    assert disguised.task.target_columns == ("y1", "y2", "y3")
    np.testing.assert_array_equal(disguised.y, plain.y)


def test_own_files_name_their_targets_and_may_not_hold_one(prepared):
    train, test, solution = map(
        as_frame, (prepared.train_csv(), prepared.test_csv(), solution_csv(prepared.solution))
    )
    own = prepare_files(*map(as_table, (train, test, solution[::-1])), Recipe(1), MIXED)
    assert own.solution.task == prepared.solution.task
    np.testing.assert_array_equal(own.solution.y, prepared.solution.y)
    assert not check_up(own, MIXED).blockers
    leaky = prepare_files(
        *map(as_table, (train, test.assign(ward=solution["ward"]), solution)), Recipe(1), MIXED
    )
    assert [(each.code, each.column) for each in check_up(leaky, MIXED).blockers] == [
        ("target_in_test", "ward")
    ]


def test_a_target_called_weight_is_not_taken_for_the_rows_weights():
    table = patients(gaps=False).rename(columns={"pulse": "Weight"}).assign(w=2.0)
    metric = combine([get_metric("mae")] * 2)
    prepared = prepare(table, ["oxygen", "Weight"], metric, weight_column="w")
    files = (prepared.train_csv(), prepared.test_csv(), solution_csv(prepared.solution))
    recipe = replace(Recipe(1), target="oxygen", more_targets=("Weight",))
    again = prepare_files(*(read_table(each, Limits()) for each in files), recipe, metric).solution
    np.testing.assert_array_equal(again.y, prepared.solution.y)
    assert set(again.weights) == {2}


def test_podium_score_gives_the_score_and_its_parts(prepared, tmp_path, capsys):
    sent, solution = guesses(as_frame(prepared.test_csv())), as_frame(solution_csv(prepared.solution))

    def run(solution, sent, *options):
        for name, frame in (("solution", solution), ("sent", sent)):
            frame.to_csv(tmp_path / name, index=False)
        main([str(tmp_path / "solution"), str(tmp_path / "sent"), "--json", *options])
        return json.loads(capsys.readouterr().out)

    parts = oracle_parts(solution, sent, "Private")
    found = run(solution, sent, "--target-metrics", "auc,r2,log_loss", "--target-weights", "2,1,1")
    assert found["private"] == pytest.approx({"combined": oracle_score(parts)} | parts)
    assert run(solution, sent, "--target-metrics", "auc,r2")["errors"][0]["code"] == "target_metrics"

    fish = pd.DataFrame({"id": ["a", "b"], "length": [1.0, 2], "girth": [2.0, 3], "Weight": [1.0, 3]})
    sent = fish.assign(length=[2, 5], Weight=[1, 5])
    as_target = {"mse": 7 / 3, "mse:length": 5, "mse:girth": 0, "mse:Weight": 2, "mae": 1}
    assert run(fish, sent, "--metric", "mse", "--metric", "mae")["public"] == pytest.approx(as_target)
    assert run(fish, sent.drop(columns="Weight"), "--metric", "mse")["public"]["mse"] == 3.5
