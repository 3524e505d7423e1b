"""The starter files on every kind of task. test_manual.py runs them against a real site."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import competition.client
from competition.baselines.table import baseline_rows
from competition.starters import literals
from scoring.metrics import all_metrics
from scoring.offline import score_files
from scoring.shapes.number import Number
from scoring.task import Kind, Needs
from tests.support import data
from tests.support.cast import body_of, drain, in_days

NUMBER, CATEGORY, TARGET = 'l\'âge "réel" \\ 😀', "$région `x' {{ 7 }} */ ~", '"); stop("y'
SEVERAL = ["NA", 'thé "vert"', "a, b"]
# The target, from a latent number, and a score that only a model which learnt from the data beats.
TASKS = {
    "mse": (lambda z: z, 0.6),
    "rmsle": (lambda z: np.maximum(z, 0) * 3, 0.5),
    "poisson_deviance": (lambda z: np.floor(np.exp(z / 2)), 0.7),
    "auc": (lambda z: (z > 0).astype(int), 0.9),
    "f1": (lambda z: np.where(z > 0, np.resize(["TRUE", "True"], len(z)), "FALSE"), 0.8),
    "brier": (lambda z: np.where(z > 0, "très", "NA"), 0.12),
    "log_loss": (lambda z: np.array(SEVERAL)[np.digitize(z, [-1, 1])], 0.65),
    "accuracy": (lambda z: np.array([10, 2, -1])[np.digitize(z, [-1, 1])], 0.65),
}


def awkward_contest(cast, metric):
    rng, rows = np.random.default_rng(1), 900
    x, region = rng.normal(size=rows), rng.choice(["NA", "Zürich", 'say "hi", \\', ""], rows)
    latent = 1.5 * x + 2 * (region == "NA") - (region == "Zürich") + rng.normal(0, 0.3, rows)
    table = pd.DataFrame({"row key": [f"{n:05}" for n in range(rows)], NUMBER: x, CATEGORY: region})
    table = table.assign(
        same=1, gaps=np.nan, later=rng.normal(size=rows), **{TARGET: TASKS[metric][0](latent)}
    )
    table.loc[::40, NUMBER] = np.nan
    table.loc[:9, CATEGORY] = "unseen"
    test, solution = table[:500].drop(columns=[TARGET, "later"]), table[:500][["row key", TARGET]]
    return cast.contest(title="<b>$x$ [a](b)", train=table[500:], test=test, solution=solution, metric=metric)


def starter(relay, person, contest, name):
    response = person.web.get(f"{contest.page}/data/starters/{name}", HTTP_HOST=relay.url.split("//")[1])
    text = body_of(response).decode()
    assert relay.token not in text
    return text


def rscript(*arguments, **environment):
    if not shutil.which("Rscript"):
        pytest.skip("R is not on the PATH")
    command = ["Rscript", "--default-packages=stats,utils", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture
def run_both(relay, cast, monkeypatch):
    """Gives the two submissions."""

    def run(contest, locale="C.UTF-8", r_meets=()):
        notebook = nbformat.reads(starter(relay, cast.ann, contest, "starter.ipynb"), 4)
        nbformat.validate(notebook)
        assert not set("<$[") & set(notebook.cells[0].source)
        _, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
        monkeypatch.setitem(sys.modules, "podium_client", competition.client)
        relay.run(exec, "\n".join(cells), {})

        Path("starter.R").write_text(starter(relay, cast.ann, contest, "starter.R"))
        relay.faults["POST"] = list(r_meets)
        ran = relay.run(rscript, "starter.R", PODIUM_SITE=relay.url, PODIUM_TOKEN=relay.token, LC_ALL=locale)
        assert ran.returncode == 0, ran.stderr
        assert "Submissions left: 3" in ran.stdout
        return cast.ann.get(f"{contest.path}/submissions").json()["items"]

    return run


@pytest.mark.parametrize(("feature", "r_meets"), [("region", ["drop"]), ("experience", [])])
def test_one_feature_and_a_lost_reply(feature, r_meets, cast, run_both):
    in_r, in_python = run_both(cast.contest(data=data.wages()[[feature, "wage"]]), r_meets=r_meets)
    assert in_r["public_score"] == pytest.approx(in_python["public_score"], rel=1e-4)


@pytest.mark.parametrize("metric", TASKS)
@pytest.mark.thorough
def test_starters_learn_from_awkward_data(metric, relay, cast, run_both):
    contest = awkward_contest(cast, metric)
    key = contest.competition.scoring.metric.sort_key
    for item in run_both(contest, locale="C" if metric in ("brier", "log_loss") else "C.UTF-8"):
        assert key(item["public_score"]) < key(TASKS[metric][1])
        assert key(item["cv_score"]) < key(TASKS[metric][1])

    do_file = starter(relay, cast.ann, contest, "starter.do")
    assert not re.search(r"\$|`x'|\*/|stop\(\"y|\{[{%]|~", do_file)
    assert do_file.count("= real(v2)") == 2


def policies():
    rng, rows = np.random.default_rng(2), 400
    x, years = rng.normal(size=rows), rng.uniform(0.05, 3, rows)
    table = pd.DataFrame({NUMBER: x, "years": years, "w": rng.integers(0, 9, rows) ** 2})
    return table.assign(y=rng.poisson(years * np.exp(x) * (1 + table.w / 20)))


def skewed():
    return policies().assign(
        y=lambda t: t.years * (5 + t[NUMBER] + np.random.default_rng(6).lognormal(size=400))
    )


def pupils():
    rng, school = np.random.default_rng(3), np.arange(400) // 10
    size = rng.normal(size=40)[school]
    return pd.DataFrame({"school": school, "size": size, "y": size + rng.normal(size=40)[school]})


def series(**time):
    rng, t = np.random.default_rng(4), np.arange(len(next(iter(time.values()))))
    return pd.DataFrame(time).assign(y=t / 20 + rng.normal(size=12)[t % 12] + rng.normal(size=len(t)) / 5)


def panel():
    rng, (year, firm) = np.random.default_rng(5), np.divmod(np.arange(800), 40)
    y = rng.normal(size=40)[firm] + year / 5 + rng.normal(size=800) / 5
    return pd.DataFrame({"firm": firm, "year": 2000 + year, "w": rng.uniform(1, 5, 800), "y": y})


MONTHS, HOURS = (
    pd.date_range("2001-01", periods=120, freq="MS"),
    pd.date_range("2024-01", periods=900, freq="h"),
)
BY_DATE, WEIGHTED = {"time_column": "date", "metric": "mse"}, {"weight_column": "w"}
OF_FIRMS = {"unit_column": "firm", "time_column": "year", "test_from": "2016", **WEIGHTED}
STRUCTURED = {
    "weights": (policies(), {"metric": "mse", **WEIGHTED}),
    "exposure": (policies(), {"metric": "poisson_deviance", "exposure_column": "years", **WEIGHTED}),
    "clusters": (pupils(), {"metric": "mse", "split": "group", "split_column": "school"}),
    "hours": (series(date=HOURS.strftime("%d/%m/%Y %H:%M")), BY_DATE),
    "panel": (panel(), {"metric": "mse", **OF_FIRMS}),
    "quantile": (skewed(), {"metric": "pinball", "quantile": 0.8, **WEIGHTED}),
}
RARER = {
    "rates": (policies().eval("y = y - 1"), {"metric": "mse", "exposure_column": "years"}),
    "median": (skewed(), {"metric": "mae"}),
    "median rates": (skewed(), {"metric": "mae", "exposure_column": "years", **WEIGHTED}),
    "logs": (policies(), {"metric": "rmsle", "exposure_column": "years", **WEIGHTED}),
    "claims": (policies().eval("y = y > 1"), {"metric": "brier", "exposure_column": "years", **WEIGHTED}),
    "classes": (
        panel().assign(y=lambda t: np.array(SEVERAL)[np.digitize(t.y - t.year % 2000 / 6, [0, 1])]),
        {"metric": "brier", **OF_FIRMS},
    ),
    "zones": (series(date=HOURS.strftime("%Y-%m-%dT%H:%M:%SZ")), BY_DATE),
    "months": (series(date=MONTHS.strftime("%b %Y")), BY_DATE),
    "day numbers": (series(date=MONTHS.strftime("%Y%m%d")), BY_DATE),
    "Stata's months": (series(date=[f"{day.year}m{day.month}" for day in MONTHS]), BY_DATE),
    "quarters": (series(date=[f"Q{t % 4 + 1} {1990 + t // 4}" for t in range(120)]), BY_DATE),
    "two columns": (series(year=MONTHS.year, month=MONTHS.strftime("%B")), {"metric": "mse"}),
    "steps": (series(date=range(120)), {"season_length": 12, **BY_DATE}),
}


@pytest.mark.parametrize(
    "case", [*STRUCTURED, *(pytest.param(case, marks=pytest.mark.thorough) for case in RARER)]
)
@pytest.mark.thorough
def test_starters_fit_and_cross_validate_as_the_linear_baseline_does(case, relay, cast, run_both):
    table, settings = (STRUCTURED | RARER)[case]
    contest = cast.contest(data=table, target="y", **settings)
    drain()
    linear = next(row for row in baseline_rows(contest.access(cast.teacher)) if row.name == "linear")
    structure = contest.competition.scoring.dataset.structure
    # Only rolling folds are the same rows everywhere, and the logits differ in their penalties.
    slack = {"claims": 0.05, "classes": 0.5}.get(case, 0.01)
    for item in run_both(contest):
        assert item["public_score"] == pytest.approx(linear.public_score, rel=slack)
        assert item["cv_score"] == pytest.approx(linear.cv_score, rel=slack if structure.by_time else 0.25)

    do_file = starter(relay, cast.ann, contest, "starter.do")
    assert ("[pweight = w" in do_file) == bool(structure.weight_column)
    assert ("exposure(exposure)" in do_file) == (case == "exposure")
    assert ("fold < `f'" in do_file, "fold != `f'" in do_file) == (structure.by_time, structure.by_unit)


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (data.wages(2000), {"target": "wage", "quantiles": [0.1, 0.5, 0.9]}),
        (data.wages(2000), {"target": "wage", "quantiles": [0.9]}),
        (data.wages(2000), {"target": "wage", "interval": 0.8, "weight_column": "education"}),
        (data.panel(), {"target": "sales", "metric": "wis", "weight_column": "staff"}),
        (data.panel(), {"target": "sales", "quantiles": [0.9]}),
        (data.panel(), {"target": "sales", "metric": "msis"}),
        (data.series(), {"target": "sales", "metric": "msis", "horizon": 8, "season_length": 4}),
        (data.series(), {"target": "sales", "quantiles": [0.9], "horizon": 8, "season_length": 4}),
    ],
)
@pytest.mark.thorough
def test_starters_send_quantiles_that_beat_the_sample(table, settings, relay, cast, run_both):
    contest = cast.contest(data=table, **{"metric": "automatic"} | settings)
    run_both(contest)
    drain(jobs=False)
    in_r, in_python = cast.ann.get(f"{contest.path}/submissions").json()["items"]
    sample = contest.submit(cast.bob, contest.file("sample_submission.csv"))["public_score"]
    assert in_r["public_score"] == pytest.approx(in_python["public_score"], rel=0.05)
    assert in_r["cv_score"] == pytest.approx(in_python["cv_score"], rel=0.05)
    assert in_r["public_score"] < sample
    assert ("_pctile" in starter(relay, cast.ann, contest, "starter.do")) != ("horizon" in settings)


@pytest.mark.thorough
def test_starters_send_a_forecast_and_do_not_wait_for_its_outcomes(cast, run_both):
    contest = cast.contest(data=data.panel(6, 30), target="sales", horizon=3, outcomes="later")

    run_both(contest)

    sent = cast.teacher.get(f"{contest.path}/all-submissions").json()["items"]
    assert [each["status"] for each in sent if each["team"]] == ["awaiting_outcomes"] * 2


def test_starters_take_their_columns_and_last_step_from_the_shape(relay, cast, contest, monkeypatch):
    monkeypatch.setattr(Number, "columns", ("lower", "upper"))
    monkeypatch.setattr(Number, "starter_steps", dict.fromkeys(("python", "r", "stata"), "make_bounds()"))
    for name in ("starter.ipynb", "starter.R", "starter.do"):
        assert re.search(r"(?s)make_bounds\(\).*lower.*upper", starter(relay, cast.ann, contest, name))


def test_r_keeps_a_token_from_another_site(relay, cast, contest):
    Path("starter.R").write_text(starter(relay, cast.ann, contest, "starter.R"))
    relay.seen.clear()
    ran = relay.run(rscript, "starter.R", PODIUM_SITE="http://127.0.0.1:1", PODIUM_TOKEN=relay.token)
    assert "Set PODIUM_SITE" in ran.stderr
    assert relay.seen == []


@pytest.mark.parametrize("is_weighted", [False, True])
def test_cross_validation_uses_the_sites_formulas(is_weighted):
    rng, lines, expected = np.random.default_rng(0), [], []
    given = {"quantile": 0.8, "formula": "where(p < y, 3, 1) * abs(p - y)"}
    for metric, kind, needs in [
        (m.bind(given), *pair) for m in all_metrics() if m.ranks for pair in m.needs.items()
    ]:
        if metric.inputs or not (formula := metric.code_for(kind, is_weighted=is_weighted)):
            continue
        classes = {Kind.REGRESSION: 9, Kind.BINARY: 2, Kind.MULTICLASS: 3}[kind]
        y, p = rng.integers(classes, size=60), rng.uniform(0.1, 0.9, 60).round(1)
        if needs is Needs.LABEL:
            p = rng.integers(classes, size=60)
        elif kind is Kind.MULTICLASS:
            p = rng.dirichlet([1, 1, 1], 60)
        elif kind is Kind.REGRESSION:
            y, p = y + 1, np.sort(rng.uniform(1, 9, (60, len(metric.levels)))) if metric.levels else p
        w = rng.uniform(0, 3, 60) if is_weighted else np.ones(60)
        pd.DataFrame({"y": y, "Weight": w}).to_csv("y.csv", index_label="id")
        pd.DataFrame(p, columns=["y"] if p.ndim == 1 else metric.levels or None).to_csv(
            "p.csv", index_label="id"
        )
        report = score_files(Path("y.csv"), Path("p.csv"), [metric.name], **given)
        expected.append(report.public[metric.name])
        names = {"metrics": metrics, "np": np, "y": y, "p": p, "w": w, "CLASSES": range(classes)}
        assert eval(formula.python, names) == pytest.approx(expected[-1], rel=1e-4)
        y_text, p_text, w_text = (json.dumps(values.T.ravel().tolist())[1:-1] for values in (y, p, w))
        lines.append(
            f"CLASSES <- 1:{classes}\n"
            f"w <- c({w_text})\ny <- c({y_text})\np <- drop(matrix(c({p_text}), 60))\ncat({formula.r}, '')"
        )
    Path("formulas.R").write_text("\n".join(lines))
    assert len(expected) > 24
    assert [float(word) for word in rscript("formulas.R").stdout.split()] == pytest.approx(expected, rel=1e-4)


def test_stata_gets_no_character_that_it_would_expand():
    assert literals.stata('a"$é`\n') == '"a" + uchar(34) + uchar(36) + "é" + uchar(96) + uchar(10)'


def test_who_gets_them(cast):
    contest = cast.contest(opens_at=in_days(1))
    for path in ("starters/starter.R", "layout", "files.zip"):
        people = (cast.assistant, cast.ann, cast.outsider)
        assert [person.get(f"{contest.path}/{path}").status_code for person in people] == [200, 403, 404]
    assert cast.teacher.get(f"{contest.path}/starters/other").status_code == 404
    assert "podium login http://testserver" in cast.ann.web.get(f"{contest.page}/data/connect/").text
