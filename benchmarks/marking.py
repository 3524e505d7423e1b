"""Marking in a course of 1,000, where each student has handed in a notebook with pictures."""

import base64
import io
import json

import numpy as np
import requests
from PIL import Image

from benchmarks.stage import Credentials, Stage, timed

STUDENTS = 1000


def _notebook() -> bytes:
    """Forty cells of text, code and output, and five pictures: about 300 KB."""
    pixels = np.random.default_rng(0).integers(0, 256, (200, 200), dtype=np.uint8)
    Image.fromarray(pixels).save(picture := io.BytesIO(), "PNG")
    plot = {"data": {"image/png": base64.b64encode(picture.getvalue()).decode()}}
    text = {"cell_type": "markdown", "source": "## Model\n\n" + "We fit $y = x'b$ by *least squares*. " * 8}
    code = {
        "cell_type": "code",
        "source": "fit = ols(y, x)\n" * 12,
        "outputs": [{"text": "0.31 0.02\n" * 20}],
    }
    return json.dumps({"cells": [text, code] * 20 + [code | {"outputs": [plot]}] * 5}).encode()


def _headers(credentials: Credentials) -> dict[str, str]:
    return dict(header.split(": ", 1) for header in credentials)


def marking(stage: Stage) -> None:
    contest, notebook = stage.contest(1000, teams=STUDENTS, each=2, distinct=50), _notebook()
    settings = {"title": "Report", "rubric": "Method: 6\nResults: 6\nWriting: 4"}
    hand_in = stage.teacher.call("POST", f"{contest.path}/hand-ins", 201, json=settings).json()["id"]
    api, session = f"{stage.site.url}/api/v1{contest.path}/hand-ins/{hand_in}", requests.Session()
    for student in contest.students:
        session.post(
            f"{api}/file", files={"file": ("a.ipynb", notebook)}, headers=_headers(student)
        ).raise_for_status()
    session.headers.update(_headers(contest.staff))
    codes = [work["code"] for work in session.get(f"{api}/marks").json()["items"]]
    sheet = "code,Method,Results,Writing,comment\n" + "".join(
        f"{code},5,4,3,{'Good. ' * 40}\n" for code in codes
    )
    stage.results.seconds(
        "Save 1,000 marks from a sheet",
        timed(lambda: session.post(f"{api}/marks", files={"file": ("m.csv", sheet)}).raise_for_status()),
    )
    root = f"{stage.site.url}/c/{contest.slug}/manage/hand-ins/{hand_in}/marking"
    for name, url in (("list", root), ("screen, with a notebook", f"{root}/work/{codes[500]}")):
        taken = timed(lambda url=url: session.get(url).raise_for_status(), 15)
        stage.results.seconds(f"Marking {name}, 1,000 teams", taken, 0.15)

    def first_byte() -> None:
        with session.get(f"{root}/files.zip", stream=True) as answer:
            if answer.raw.read(2) != b"PK":
                raise RuntimeError("That is no zip")

    stage.results.seconds("First byte of the zip of 1,000 notebooks", timed(first_byte, 5), 0.5)
