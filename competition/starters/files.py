"""A competition's starter files. They are made from what students see anyway, and hold no token."""

import json
import re
from typing import Any

from django.template.loader import render_to_string

from competition.core.downloads import Download
from competition.core.refusals import NotFound
from competition.hosting.access import Access
from competition.starters import literals
from competition.starters.layout import header_of, layout_of
from scoring.language import _
from scoring.matching.labels import truth_of
from scoring.metrics import Metric, get_metric
from scoring.shapes import Shape
from scoring.task import TEST_FILE, TRAIN_FILE

# The 1 is the API's version, so the address in a notebook that was saved last year still works.
CLIENT_PATH = "/client/podium_client-1-py3-none-any.whl"
_CELL_START = re.compile(r"^# %%( \[markdown\])?\n", re.MULTILINE)


def starter_file(access: Access, name: str, home_url: str) -> Download:
    writers = {"starter.ipynb": _notebook, "starter.R": _r_script, "starter.do": _do_file}
    access.require_data()
    if name not in writers:
        raise NotFound(_("There is no such starter file. There are {names}.", names=", ".join(writers)))
    return Download.of_bytes(name, writers[name](_facts(access, home_url.rstrip("/"))).encode())


def _facts(access: Access, site: str) -> dict[str, Any]:
    numeric = set(layout_of(access).numeric[TRAIN_FILE])
    scoring, test = access.competition.scoring, header_of(access, TEST_FILE)
    train = [column["name"] for column in scoring.dataset.columns]
    task, shape = scoring.task, scoring.shape
    shared = set(test) - {task.id_column, task.target_column}
    metric = _validated_by(scoring.metric, shape)
    return {
        "site": site,
        "slug": access.competition.slug,
        "title": access.competition.title,
        "task": task,
        "train": train,
        "test": test,
        "numbers": [name for name in train if name in shared and name in numeric],
        "categories": [name for name in train if name in shared and name not in numeric],
        "shape": shape,
        "model": shape.starter_model,
        "numeric_classes": task.target_column in numeric,
        # TRUE and True are one class, and the training file may have both.
        "any_case": all(truth_of(label) is not None for label in task.classes),
        "metric": metric.name,
        "is_own_metric": metric == scoring.metric,
        "formula": metric.code_for(task.kind),
    }


def _validated_by(metric: Metric, shape: Shape) -> Metric:
    """The competition's metric, or a close one if it takes more than a line."""
    close = "mse" if shape.task.is_numeric else "accuracy" if shape.is_label else "brier"
    return metric if metric.code_for(shape.task.kind) else get_metric(close)


def _rendered(template: str, facts: dict[str, Any], **constants: object) -> str:
    text = render_to_string(f"starters/{template}", facts | constants)
    # A line that ends in ~ holds only a tag of the template.
    return text.replace("~\n", "").strip() + "\n"


def _constants(facts: dict[str, Any], literal: literals.Literal) -> dict[str, str]:
    task = facts["task"]
    lists = {"NUMBERS": facts["numbers"], "CATEGORIES": facts["categories"], "CLASSES": task.classes}
    texts = {"SITE": facts["site"], "ID": task.id_column, "TARGET": task.target_column}
    lists["COLUMNS"] = facts["shape"].columns
    return {name: literal(text) for name, text in texts.items()} | {
        name: literals.listed(map(literal, items)) for name, items in lists.items()
    }


def _notebook(facts: dict[str, Any]) -> str:
    constants = _constants(facts, literals.python)
    if facts["numeric_classes"]:
        constants["CLASSES"] = literals.listed(facts["task"].classes)
    script = _rendered(
        "notebook.txt", facts, TITLE=literals.markdown(facts["title"]), client=CLIENT_PATH, **constants
    )
    _preamble, *parts = _CELL_START.split(script)
    cells = [_cell(start // 2, *parts[start : start + 2]) for start in range(0, len(parts), 2)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return json.dumps(
        {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}, "cells": cells}, indent=1
    )


def _cell(number: int, markdown_mark: str | None, source: str) -> dict[str, Any]:
    cell = {"id": f"cell-{number}", "metadata": {}, "source": source.strip().splitlines(keepends=True)}
    if markdown_mark:
        return {**cell, "cell_type": "markdown"}
    return {**cell, "cell_type": "code", "execution_count": None, "outputs": []}


def _r_script(facts: dict[str, Any]) -> str:
    return _rendered("r.txt", facts, **_constants(facts, literals.r))


def _do_file(facts: dict[str, Any]) -> str:
    """Columns are taken by position, since Stata would rename most of them."""
    task = facts["task"]
    train, test = ({name: i for i, name in enumerate(facts[file], 1)} for file in ("train", "test"))

    def features(names: list[str]) -> list[tuple[int, int, str]]:
        return [(train[name], test[name], literals.stata_comment(name)) for name in names]

    return _rendered(
        "stata.txt",
        facts,
        ID=literals.stata(task.id_column),
        COLUMNS=[literals.stata(name) for name in facts["shape"].columns],
        CLASSES=[literals.stata(label) for label in task.classes],
        NUMBERS=features(facts["numbers"]),
        CATEGORIES=features(facts["categories"]),
        id_position=test[task.id_column],
        target_position=train[task.target_column],
    )
