import json

import pytest

from scoring.command import main

SOLUTION = "id,y,Usage\n1,no,Public\n2,yes,Public\n3,yes,Private\n4,no,Ignored\n"
SUBMISSION = "id,y\n4,0.5\n3,0.9\n2,0.6\n1,0.2\n"


@pytest.fixture
def score(tmp_path, capsys):
    def run(options, solution=SOLUTION, submission=SUBMISSION):
        paths = [tmp_path / "solution.csv", tmp_path / "submission.csv"]
        for path, text in zip(paths, [solution, submission], strict=True):
            if text is not None:
                path.write_text(text)
        status = main([*map(str, paths), *options.split()])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in options else out + err

    return run


def test_both_boards_are_scored_and_an_undefined_score_is_null(score):
    status, report = score("--metric brier --metric auc --json")
    assert status == 0
    assert report["public"] == {"brier": pytest.approx(0.1), "auc": 1}
    assert report["private"] == {"brier": pytest.approx(0.01), "auc": None}


def test_without_usage_there_is_no_private_score(score):
    _, report = score("--metric pinball --quantile 0.9 --json", "id,y\n1,10\n2,20\n", "id,y\n1,9\n2,18\n")
    assert report == {"public": {"pinball": pytest.approx(1.35)}, "private": None, "notes": []}


def test_the_positive_class_can_be_chosen(score):
    assert score("--metric auc --positive no --json")[1]["public"] == {"auc": 0}


@pytest.mark.parametrize("option", ["--quantile", "--positive"])
def test_an_option_with_no_effect_is_named(score, option):
    _, report = score(f"--metric mse {option} 0.9 --json", "id,y\n1,10\n2,20\n", "id,y\n1,9\n2,18\n")
    assert report["public"] == {"mse": 2.5}
    assert report["notes"] == [f"{option} has no effect with these metrics and this target."]


def test_the_first_metric_decides_what_is_valid(score):
    logits = SUBMISSION.replace("0.2", "-3")
    _, report = score("--metric auc --metric brier --json", submission=logits)
    assert report["public"] == {"auc": 1, "brier": None}
    assert any("Brier" in note for note in report["notes"])
    status, report = score("--metric brier --metric auc --json", submission=logits)
    assert (status, [error["code"] for error in report["errors"]]) == (1, ["out_of_range"])


@pytest.mark.parametrize("metrics", ["--metric mse --metric auc", "--metric auc --metric mse"])
def test_a_target_of_0_and_1_suits_metrics_of_both_kinds(score, metrics):
    _, report = score(f"{metrics} --json", SOLUTION.replace("no,", "0,").replace("yes,", "1,"))
    assert report["public"] == {"mse": pytest.approx(0.1), "auc": 1}


def test_scores_and_errors_are_printed_as_plain_text(score):
    status, text = score("--metric auc")
    assert (status, text.split()[:6]) == (0, ["metric", "public", "private", "auc", "1.0", "-"])
    status, text = score("--metric mse")
    assert (status, text[:23]) == (1, "Error: In the solution:")


def test_a_file_that_is_absent_is_an_error(score):
    assert score("--metric auc --json", submission=None)[1]["errors"][0]["code"] == "no_file"


def test_limits_come_from_the_environment(score, monkeypatch):
    monkeypatch.setenv("PODIUM_MAX_ROWS", "3")
    assert score("--metric auc --json")[1]["errors"][0]["code"] == "too_large"


def test_help_lists_the_metrics_parameters(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    assert "--quantile" in capsys.readouterr().out
