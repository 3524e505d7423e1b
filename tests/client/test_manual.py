"""The manual's own commands, in a fresh virtual environment, against a real site."""

import json
import os
import shutil
import site as python_site
import subprocess
import sys
import venv
import zipfile
from functools import partial
from types import SimpleNamespace

import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

from competition.client.kaggle_launcher import INSTALL, PINNED
from tests.client.isolation import run_isolated
from tests.support import data
from tests.support.manual import block, section
from tests.support.sites import ROOT, QuickSite

# Each baseline would take a process of its own.
WAGES = """
title = "Wages"
deadline = 2099-01-01T12:00:00
data = "wages.csv"
target = "wage"
metric = "mse"
""" + "".join(f"baselines.{name}.wanted = false\n" for name in ("constant", "linear"))


class Laptop:
    """A student's: Python with no package in it, and no index for pip to ask."""

    def __init__(self, folder, student, runner=subprocess.run):
        self.runner = runner
        self.folder, self.student, scripts = folder, student, folder / "venv" / "bin"
        venv.create(folder / "venv", symlinks=True)
        for name, command in {
            "pip": f"{sys.executable} -m pip --python {scripts}/python",
            "jupyter": "python -m jupyter",
            "jupyter-execute": "python -c 'import nbclient.cli; nbclient.cli.main()'",
        }.items():
            (scripts / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (scripts / name).chmod(0o755)
        self.environment = {
            "PATH": f"{scripts}:{os.environ['PATH']}",
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "OMP_NUM_THREADS": "1",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }

    def borrow_libraries(self, *more):
        """To save minutes. The server doesn't come with them: nested .pth files aren't read."""
        (packages,) = self.folder.glob("venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join([*python_site.getsitepackages(), *more]))

    def run(self, script, shell=("sh", "-ec"), status=0):
        token = self.student.token
        script = script.replace("https://podium.example.edu", self.student.site.url).replace(
            "YOUR_TOKEN", token
        )
        ran = self.runner(
            [*shell, script],
            input=token,
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran.stdout + ran.stderr


@pytest.fixture(scope="module")
def wages(tmp_path_factory, django_db_blocker):
    """One site and competition, with a student for each test."""
    site = QuickSite(tmp_path_factory.mktemp("site"), django_db_blocker)
    try:
        teacher, *students = site.serve().add_users("teacher", "ann", "bob", instructor=True)
        course = teacher.call(
            "POST", "/courses", 201, json={"name": "Econometrics", "timezone": "UTC"}
        ).json()
        for student in students:
            student.call("POST", "/courses/join", 200, json={"code": course["join_code"]})
        files = {"definition": ("competition.toml", WAGES), "data": ("wages.csv", data.to_csv(data.wages()))}
        teacher.call("POST", "/competition-files", 201, files=files)
        teacher.call("POST", "/competitions/wages/publish", 200)
        yield SimpleNamespace(site=site, teacher=teacher, students=students, path="/competitions/wages")
    finally:
        site.stop()


@pytest.mark.long
@pytest.mark.thorough
def test_the_client_and_the_starter_files(wages, tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not on the PATH")
    teacher, ann, path = wages.teacher, wages.students[0], wages.path
    laptop = Laptop(tmp_path / "laptop", ann)
    printed = laptop.run(block("api.md", "The client", "sh"))
    assert "Submissions left: 4" in printed
    (own,) = (row for row in json.loads(printed.splitlines()[-1])["rows"] if row["mine"])
    assert f"public leaderboard: {own['rank']} of" in printed
    assert "invalid choice" in laptop.run("podium serve", status=2)
    assert INSTALL in laptop.run("podium kaggle competitions list", status=1)

    laptop.borrow_libraries()
    assert laptop.run(block("api.md", "The client", "python"), ("python", "-c")).split()[-2:] == ["1", "3"]
    for name in ("starter.ipynb", "starter.R"):
        (laptop.folder / name).write_bytes(ann.call("GET", f"{path}/starters/{name}", 200).content)
    laptop.run("podium logout\n" + block("students.md", "Starter files", "sh"))

    train, test, solution = (teacher.table(f"{path}/files/{n}.csv") for n in ("train", "test", "solution"))

    def ols_score(*regions):
        def regressors(table):
            return table[["education", "experience"]].assign(**{r: table.region == r for r in regions})

        predicted = LinearRegression().fit(regressors(train), train.wage).predict(regressors(test))
        return data.oracle(mean_squared_error, solution, test[["id"]].assign(wage=predicted), "Public")

    scores = [item["public_score"] for item in ann.get(f"{path}/submissions")["items"][:3]]
    assert scores == pytest.approx([ols_score("north", "west")] * 2 + [ols_score()], rel=1e-4)

    laptop.borrow_libraries(str(ROOT))
    assert "--metric" in laptop.run("podium score --help")


@pytest.mark.thorough
def test_the_kaggle_client(wages, tmp_path):
    """Even importing that client calls out, so it runs where it can reach nothing but the site."""
    site, path, bob = wages.site, wages.path, wages.students[1]
    laptop = Laptop(tmp_path / "laptop", bob, partial(run_isolated, site.port))
    laptop.borrow_libraries()
    # The site would refuse any of these, so every command that succeeds has sent none.
    (laptop.folder / ".kaggle").mkdir()
    (laptop.folder / ".kaggle" / "access_token").write_text("KGAT_own")
    (laptop.folder / ".netrc").write_text("default login bob password own")
    laptop.environment |= {"KAGGLE_API_TOKEN": "KGAT_own", "KAGGLE_API_ENVIRONMENT": "PROD", "VERBOSE": "1"}

    printed = laptop.run(block("api.md", "The Kaggle client", "sh"))
    (submission,) = bob.get(f"{path}/submissions")["items"]
    assert submission["description"] == "The training mean"
    assert printed.count(str(submission["public_score"])) >= 3  # after --wait, in the list and on the board
    assert "4 submissions remaining" in printed
    assert bob.token not in printed
    train = bob.call("GET", f"{path}/files/train.csv").content
    assert zipfile.ZipFile(laptop.folder / "wages.zip").read("train.csv") == train
    board = zipfile.ZipFile(laptop.folder / "board" / "wages.zip").read("wages-publicleaderboard.csv")
    assert submission["public_score"] in data.from_csv(board).Score.tolist()

    (laptop.folder / "bad.csv").write_bytes(train)
    said = bob.upload(path, train).json()["errors"][0]["message"]
    laptop.run("podium kaggle config set -n competition -v wages")
    assert said in laptop.run("podium kaggle competitions submit -f bad.csv -m x", status=1)
    assert [path.name for path in (laptop.folder / ".kaggle").iterdir()] == ["access_token"]
    assert "competitions ...` only" in laptop.run("podium kaggle auth login", status=1)
    elsewhere = (
        "import requests; from podium_client.kaggle_launcher import _confine_to\n"
        "_confine_to('https://podium.example.edu'); requests.get('http://127.0.0.1:1/')"
    )
    assert "was stopped" in laptop.run(elsewhere, ("python", "-c"), status=1)


def test_the_pinned_versions_agree():
    assert INSTALL in section("api.md", "The Kaggle client")
    assert INSTALL in (ROOT / "templates/starters/connect.html").read_text()
    assert all(f'"{name}=={pin}"' in (ROOT / "pyproject.toml").read_text() for name, pin in PINNED.items())
