"""A competition's starter files. They are made from what students see anyway, and hold no token."""

import json
from dataclasses import replace
from threading import Condition
from typing import Any

from cachetools import LRUCache, cached
from django.template.loader import render_to_string

from competition.baselines.queries import goal_of
from competition.core.downloads import Download
from competition.core.refusals import NotFound
from competition.hosting.access import Access
from competition.starters import literals, several
from competition.starters.aims import aim_facts
from competition.starters.layout import header_of, layout_of
from competition.starters.terms import starter_terms
from scoring.baselines import Goal
from scoring.language import _
from scoring.matching.labels import truth_of
from scoring.metrics import Metric, get_metric
from scoring.metrics.inputs import columns_among, variable_names
from scoring.shapes import Shape
from scoring.structure import Structure
from scoring.task import TEST_FILE, TRAIN_FILE

# The 1 is the API's version, so the address in a notebook that was saved last year still works.
CLIENT_PATH = "/client/podium_client-1-py3-none-any.whl"


def starter_file(access: Access, name: str, home_url: str) -> Download:
    writers = {
        "starter.ipynb": (_notebook, several.notebook),
        "starter.R": (_r_script, several.r_script),
        "starter.do": (_do_file, several.do_file),
    }
    access.require_data()
    if name not in writers:
        raise NotFound(_("There is no such starter file. There are {names}.", names=", ".join(writers)))
    scoring = access.competition.scoring
    goal, site = goal_of(scoring), home_url.rstrip("/")
    goals = (replace(goal, task=t, metric=m) for t, m in zip(goal.task.each, goal.metric.each, strict=True))
    write, join = writers[name]
    scripts = [write(_facts(access, site, each)) for each in goals]
    script = join(scripts, scoring.targets) if scoring.task.targets else scripts[0]
    return Download.of_bytes(name, (_as_notebook(script) if write is _notebook else script).encode())


# A class downloads its starters all at once, and a large table takes seconds to read.
_terms = cached(
    LRUCache(32),
    key=lambda dataset, goal, _names: (
        *(dataset.files[name]["key"] for name in (TRAIN_FILE, TEST_FILE)),
        goal,
    ),
    condition=Condition(),
)(starter_terms)


def _facts(access: Access, site: str, goal: Goal) -> dict[str, Any]:
    numeric = set(layout_of(access).numeric[TRAIN_FILE])
    scoring, test = access.competition.scoring, header_of(access, TEST_FILE)
    train = [column["name"] for column in scoring.dataset.columns]
    task, shape = goal.task, goal.shape
    terms = _terms(scoring.dataset, goal, test)
    weight, kinds = terms.structure.weight_column, {term.kind for term in terms.derived}
    metric = _validated_by(goal.metric, shape, bool(weight), train)
    aims = aim_facts(goal.metric, task)
    quantile = goal.metric.aimed_quantile if shape.linear_model == "ols" else None
    return {
        "site": site,
        "slug": access.competition.slug,
        "title": access.competition.title,
        **aims,
        "train": train,
        "test": test,
        "numbers": [name for name in terms.plain if name in numeric],
        "categories": [name for name in terms.plain if name not in numeric],
        "terms": terms,
        "kinds": kinds,
        "weight": weight,
        "exposure": terms.structure.exposure_column if goal.has_offset else "",
        "has_periods": aims["is_scaled"] or terms.folds == "time" or kinds & {"period", "season"},
        "has_units": terms.folds == "unit"
        or "unit" in kinds
        or (aims["is_scaled"] and terms.structure.unit_columns),
        "derives": aims["is_scaled"] or bool(kinds) or terms.folds != "row",
        "min_rows": 2
        if any(term.is_category for term in terms.derived)
        else 5,  # for a level to have a dummy
        "shape": shape,
        "levels": ", ".join(map(repr, shape.levels)),
        "model": "ols" if quantile else goal.mean_model,
        "quantile": quantile and repr(quantile),  # the linear model then aims at it, in place of the mean
        "numeric_classes": task.target_column in numeric,
        # TRUE and True are one class, and the training file may have both.
        "any_case": all(truth_of(label) is not None for label in task.classes),
        "metric": metric.name,
        "is_own_metric": metric == goal.metric,
        "formula": metric.code_for(task.kind, is_weighted=bool(weight)),
        "inputs": metric.inputs,
        "forecast": _forecast(goal, terms.structure, aims["domain"]),
    }


def _forecast(goal: Goal, structure: Structure, domain: list[str]) -> dict[str, Any] | None:
    """What a seasonal naive forecast needs, where it takes the place of the linear model."""
    if not (structure.horizon and structure.time_columns and goal.task.is_numeric) or goal.has_offset:
        return None
    shape, aim = goal.shape, goal.metric.aimed_quantile
    return {
        "horizon": str(structure.horizon),
        "season_length": str(structure.season_length),
        "levels": list(map(repr, shape.levels or ([] if aim in (None, 0.5) else [aim]))),
        "floor": repr(shape.floor) if shape.floor >= 0 else next(iter(domain), ""),
    }


def _validated_by(metric: Metric, shape: Shape, is_weighted: bool, columns: list[str]) -> Metric:
    """The competition's metric, or a close one if it takes more than a line, or a column that is hidden."""
    close = "mse" if shape.task.is_numeric else "accuracy" if shape.is_label else "brier"
    has_code = metric.code_for(shape.task.kind, is_weighted=is_weighted)
    return metric if has_code and set(columns_among(metric.inputs)) <= set(columns) else get_metric(close)


def _rendered(template: str, facts: dict[str, Any], **constants: object) -> str:
    text = render_to_string(f"starters/{template}", facts | constants)
    # A line that ends in ~ holds only a tag of the template.
    return text.replace("~\n", "").strip() + "\n"


def _constants(facts: dict[str, Any], literal: literals.Literal) -> dict[str, Any]:
    task, terms = facts["task"], facts["terms"]
    lists = {
        "NUMBERS": facts["numbers"] + [term.name for term in terms.derived if not term.is_category],
        "CATEGORIES": facts["categories"] + [term.name for term in terms.derived if term.is_category],
        "CLASSES": task.classes,
        "COLUMNS": facts["shape"].columns,
        "UNIT": terms.structure.unit_columns,
    }
    texts = {"SITE": facts["site"], "ID": task.id_column, "TARGET": task.target_column}
    texts |= {"WEIGHT": facts["weight"], "EXPOSURE": facts["exposure"]}
    return {
        **{name: literal(text) for name, text in texts.items()},
        **{name: literals.listed(map(literal, items)) for name, items in lists.items()},
        **_derivation(facts, literal, literal, literal),
        "INPUTS": [
            (variable, "".join(map(literal, columns_among([name]))))
            for variable, name in zip(variable_names(facts["inputs"]), facts["inputs"], strict=True)
        ],
    }


def _derivation(
    facts: dict[str, Any], literal: literals.Literal, column_of: literals.Literal, name_of: literals.Literal
) -> dict[str, Any]:
    """The derived terms and the time columns, with their names as the language refers to them."""
    terms = facts["terms"]
    days = {term.column: name_of(term.name) for term in terms.derived if term.kind == "days"}
    return {
        "TERMS": [
            {
                "name": name_of(term.name),
                "kind": term.kind,
                "is_category": term.is_category,
                "column": term.column and column_of(term.column),
                "is_number": term.column in terms.numeric,
                "format": (date := terms.formats.get(term.column)),
                "codes": date and literal(date.codes),
            }
            for term in terms.derived
        ],
        "TIME": [
            {
                "column": column_of(name),
                "days": days.get(name),
                "format": (date := terms.formats.get(name)),
                "codes": date and literal(date.codes),
                "is_number": name in terms.numeric,
                "order": (order := [literal(value) for value in terms.orders.get(name, ())]),
                "listed": literals.listed(order),
            }
            for name in terms.structure.time_columns
        ],
    }


def _notebook(facts: dict[str, Any]) -> str:
    constants = _constants(facts, literals.python)
    if facts["numeric_classes"]:
        constants["CLASSES"] = literals.listed(facts["task"].classes)
    constants["clip"] = {"log": ".clip(0)", "poisson": ".clip(1e-6)"}.get(facts["model"], "")
    if facts["domain"]:
        constants["clip"] = f".clip({', '.join(facts['domain'])})"
    return _rendered(
        "notebook.txt", facts, TITLE=literals.markdown(facts["title"]), client=CLIENT_PATH, **constants
    )


def _as_notebook(script: str) -> str:
    _preamble, *parts = several.CELL_START.split(script)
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
    lm, w = ("lm.wfit", ", w") if facts["weight"] or facts["importance"] else ("lm.fit", "")
    return _rendered("r.txt", facts, lm=lm, w=w, **_constants(facts, literals.r))


def _do_file(facts: dict[str, Any]) -> str:
    """Columns are taken by position, since Stata would rename most of them."""
    task = facts["task"]
    train, test = ({name: i for i, name in enumerate(facts[file], 1)} for file in ("train", "test"))

    def features(names: list[str]) -> list[tuple[int, int, str]]:
        return [(train[name], test[name], literals.stata_comment(name)) for name in names]

    structure, derived = facts["terms"].structure, facts["terms"].derived
    named = [*structure.columns, *(term.column for term in derived)]
    raw = [name for name in dict.fromkeys(named) if name in test]
    variables = {name: f"raw{number}" for number, name in enumerate(raw, 1)}
    variables |= {term.name: f"{term.kind}{number}" for number, term in enumerate(derived, 1)}
    return _rendered(
        "stata.txt",
        facts,
        **_derivation(facts, literals.stata, variables.__getitem__, variables.__getitem__),
        RAW=features(raw),
        indent="",
        UNIT=" ".join(variables[name] for name in structure.unit_columns),
        WEIGHT=variables.get(facts["weight"]),
        EXPOSURE=variables.get(facts["exposure"]),
        ID=literals.stata(task.id_column),
        COLUMNS=[literals.stata(name) for name in facts["shape"].columns],
        CLASSES=[literals.stata(label) for label in task.classes],
        NUMBERS=features(facts["numbers"]),
        CATEGORIES=features(facts["categories"]),
        id_position=test[task.id_column],
        target_position=train[task.target_column],
    )
