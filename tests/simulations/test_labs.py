import html
import io
import re
import runpy
import shutil
import subprocess
import zipfile
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competition.courses.access import course_access
from competition.simulations import labs
from competition.simulations.models import Lab
from scoring.matching.bounds import MAX_MAGNITUDE
from tests.support.cast import as_file, body_of, error_codes


class OpenLab:
    def __init__(self, cast, **settings):
        response = cast.teacher.post(f"/courses/{cast.course.slug}/labs", title="Degrees", **settings)
        assert response.status_code == 201, response.content
        self.cast, self.path = cast, f"/courses/{cast.course.slug}/labs/{response.json()['id']}"
        self.archive = zipfile.ZipFile(io.BytesIO(body_of(cast.ann.get(f"{self.path}/lab.zip"))))
        self.sample = self.table("sample_submission.csv")

    def table(self, name):
        return pd.read_csv(self.archive.open(name))

    def send(self, answer, person=None, **fields):
        return (person or self.cast.ann).send(f"{self.path}/attempts", file=as_file(answer), **fields)

    def polynomials(self, degree):
        test, sets = self.table("test.csv"), [self.table(f"train_{number:02}.csv") for number in range(1, 21)]
        fits = [np.polyval(np.polyfit(train.x, train.y, degree), test.x) for train in sets]
        return test[["id"]].join(pd.DataFrame(fits).T.add_prefix("fit_"))


@pytest.fixture
def lab(cast, monkeypatch):
    monkeypatch.setattr(labs, "secret_seed", lambda: 5)
    return OpenLab(cast, rows=200, noise=0.5)


def test_a_known_bias_and_variance_are_recovered(cast, lab):
    formula = cast.teacher.get(f"{lab.path}/results").json()["formula"]
    test = lab.table("test.csv")
    truth = test.eval(re.match(r"y = (.*) \+ e", formula)[1].replace("^", "**")).to_numpy()
    fits = truth[:, None] + 0.3 + np.random.default_rng(0).normal(0, 0.4, (len(test), 20))
    found = lab.send(test[["id"]].join(pd.DataFrame(fits).add_prefix("fit_"))[::-1]).json()
    assert (found["squared_bias"], found["variance"]) == pytest.approx((0.09, 0.16), rel=0.08)
    assert found["noise"] == 0.25
    assert found["expected_mse"] == pytest.approx(0.5, rel=0.03)


def test_the_trade_off_shows_to_the_sender_alone(cast, lab):
    line, wiggle = (lab.send(lab.polynomials(n), method=f"<i>Degree {n}").json() for n in (1, 12))
    assert line["squared_bias"] > 10 * wiggle["squared_bias"]
    assert "is bias" in line["verdict"]
    assert "is variance" in wiggle["verdict"]
    page = cast.ann.web.get(lab.path, {"attempt": line["id"]}).text
    assert page.count("<figure") == 2
    assert "&lt;i&gt;Degree 12" in page
    assert not any(text in page for text in ("<i>", "The true model", "The class"))
    assert cast.bob.get(f"{lab.path}/attempts").json()["items"] == []
    assert cast.bob.web.get(lab.path, {"attempt": line["id"]}).status_code == 404
    (ann,) = cast.assistant.get(f"{lab.path}/results").json()["students"]
    assert (ann["attempts"], ann["best_expected_mse"]) == (2, pytest.approx(wiggle["expected_mse"]))


@pytest.mark.parametrize("generator", ["curve", "wages", "claims"])
def test_the_snippets_on_the_page_work_and_agree(cast, generator, tmp_path, monkeypatch):
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not on the PATH")
    monkeypatch.setattr(labs, "secret_seed", lambda: 5)
    lab = OpenLab(cast, generator=generator, rows=1000)
    lab.archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    snippets = dict(re.findall(r'<pre id="in-(\w+)"[^>]*>(.*?)</pre>', cast.ann.web.get(lab.path).text, re.S))
    runners = {"python": runpy.run_path, "r": lambda name: subprocess.run(["Rscript", name], check=True)}
    for language, run in runners.items():
        (tmp_path / language).write_text(html.unescape(snippets[language]))
        run(language)
        file = as_file((tmp_path / "answer.csv").read_bytes())
        (tmp_path / "answer.csv").unlink()
        assert cast.ann.web.post(lab.path, {"file": file}, follow=True).text.count("<figure") == 2
    python, r = cast.ann.get(f"{lab.path}/attempts").json()["items"]
    assert python["variance"] == pytest.approx(r["variance"], rel=0.1)
    assert python["expected_mse"] == pytest.approx(r["expected_mse"], rel=0.01)


def test_bad_files_are_refused_and_wild_ones_are_drawn(cast, lab):
    sample = lab.sample
    assert error_codes(lab.send(sample.iloc[:, :5])) == ["wrong_columns"]
    assert error_codes(lab.send(sample.assign(fit_03=np.inf))) == ["infinite_values"]
    assert lab.send(sample[1:]).status_code == 422
    assert lab.send(b"id\n" + b"1\n" * 1_100_000).status_code == 413
    assert error_codes(lab.send(sample, method="a" * 101)) == ["method"]
    refused = cast.ann.web.post(lab.path, {"file": as_file(b""), "method": "Typed"})
    assert refused.status_code == 422
    assert 'value="Typed"' in refused.text
    assert cast.ann.get(f"{lab.path}/attempts").json()["items"] == []
    for answer in (
        sample.assign(fit_03=MAX_MAGNITUDE / 2),
        sample.assign(**dict.fromkeys(sample.columns[1:], 0.5)),
    ):
        assert lab.send(answer).status_code == 201
        assert not re.search(r"\b(nan|inf)\b", cast.ann.web.get(lab.path).text)


def test_attempts_are_bounded_in_rate_and_number(cast, lab, monkeypatch):
    monkeypatch.setattr(labs, "ATTEMPTS_AN_HOUR", 2)
    monkeypatch.setattr(labs, "ATTEMPTS_KEPT", 3)
    assert [lab.send(lab.sample, method=name).status_code for name in "abc"] == [201, 201, 429]
    assert lab.send(lab.sample, cast.bob).status_code == 201
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert [lab.send(lab.sample, method=name).status_code for name in "def"] == [201, 201, 429]
    assert [item["method"] for item in cast.ann.get(f"{lab.path}/attempts").json()["items"]] == [
        "b",
        "d",
        "e",
    ]


def test_who_may_do_what(cast, lab):
    labs_path = f"/courses/{cast.course.slug}/labs"
    for person, statuses in (
        (cast.ann, [200, 403, 403, 403, 403]),
        (cast.assistant, [200, 200, 403, 403, 403]),
        (cast.colleague, [404] * 5),
        (cast.teacher, [200, 200, 201, 302, 204]),
    ):
        answers = [
            person.web.get(labs_path),
            person.get(f"{lab.path}/results"),
            person.post(labs_path, title="More"),
            person.web.post(labs_path, {"title": "More", "generator": "wages", "rows": 50, "noise": 1}),
            person.delete(lab.path),
        ]
        assert [answer.status_code for answer in answers] == statuses
    elsewhere = f"/courses/{cast.other_course.slug}/labs"
    assert cast.colleague.get(f"{elsewhere}/{Lab.objects.first().pk}/lab.zip").status_code == 404
    assert cast.colleague.get(f"{elsewhere}/{10**30}/attempts").status_code == 404
    for bad in ({"title": ""}, {"rows": 10**400}, {"noise": 0}, {"generator": "nothing"}):
        assert cast.teacher.post(labs_path, **{"title": "Bad"} | bad).status_code == 422


def test_a_copy_has_a_new_truth(cast):
    OpenLab(cast)
    access = course_access(cast.teacher.user, cast.course.slug)
    labs.copy_labs(access, access)
    first, second = Lab.objects.order_by("pk")
    assert (first.title, first.rows) == (second.title, second.rows)
    assert first.archive != second.archive


def test_the_staff_page_makes_as_many_queries_for_a_larger_class(cast, lab):
    counts, web = [], cast.teacher.web
    for names in ("p", "qrst"):
        for name in names:
            lab.send(lab.sample, cast.student(name))
        with CaptureQueriesContext(connection) as queries:
            assert web.get(lab.path).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
