"""Checks a recipe against the files, and reads the columns that it names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.faults import Fault, Refusal
from scoring.language import _, ngettext
from scoring.matching.bounds import MAX_MAGNITUDE
from scoring.preparing.recipe import OPTIONAL_COLUMNS, RECIPE_SETTINGS, Recipe
from scoring.reading import Table
from scoring.reading.wording import examples, listing, quote
from scoring.settings import faults_in, values_of
from scoring.structure import Split
from scoring.task import Kind

MAX_TARGETS = 50  # each has a column on the boards, and its own check-up and baselines
_MIN_EXPOSURE = 1e-9  # above 0, since its logarithm is an offset


def resolve(recipe: Recipe, labelled: Table, scored: Table) -> Recipe:
    """The recipe with its columns spelled as in the files: `labelled` for train and `scored` for test."""
    faults = list(faults_in(RECIPE_SETTINGS, vars(recipe) | {"seed": None}))  # the library takes any seed

    def find(name: str, setting: str, *tables: Table) -> str:
        purpose = RECIPE_SETTINGS[setting].purpose
        found = next(filter(None, (table.find(name) for table in tables)), "")
        if not found:
            cause = (
                _("There is no column {name} {purpose}.", name=quote(name), purpose=purpose)
                if name
                else _("Choose the column {purpose}.", purpose=purpose)
            )
            message = _("{cause} The columns are {names}.", cause=cause, names=listing(tables[0].names, 30))
            faults.append(Fault("no_such_column", message))
        return found

    split = Split(recipe.split)
    split_column = recipe.split_column if split.needs_column else ""
    found: dict[str, Any] = {
        "target": find(recipe.target, "target", labelled),
        "more_targets": tuple(find(name, "more_targets", labelled) for name in recipe.more_targets),
        "drop": tuple(find(name, "drop", labelled, scored) for name in recipe.drop),
        "keep": tuple(find(name, "keep", labelled, scored) for name in recipe.keep),
        "split_column": split_column and find(split_column, "split_column", scored),
        "truth_column": recipe.truth_column and find(recipe.truth_column, "truth_column", scored, labelled),
    }
    for setting, name in values_of(recipe, OPTIONAL_COLUMNS).items():
        if setting not in found:
            found[setting] = name and find(name, setting, scored)
    resolved = replace(recipe, split=split, **found)
    faults += _double_roles(resolved, one_table=labelled is scored)
    if resolved.exposure_column and resolved.exposure_column in resolved.drop:
        message = _(
            "Students need the exposure {name} to predict, so it can't be left out.",
            name=quote(resolved.exposure_column),
        )
        faults.append(Fault("exposure_column", message))
    if resolved.unit_column and resolved.unit_column == resolved.time_column:
        message = _("{name} can't be both the unit and the time.", name=quote(resolved.unit_column))
        faults.append(Fault("unit_column", message))
    if recipe.more_targets:
        faults += _faults_of_several(resolved)
    if faults:
        raise Refusal(*faults)
    return resolved


def _faults_of_several(recipe: Recipe) -> Iterator[Fault]:
    targets = list(filter(None, recipe.targets))
    if len(targets) > MAX_TARGETS:
        yield Fault("target", _("Choose at most {most} targets.", most=MAX_TARGETS))
    elif repeated := [name for name in dict.fromkeys(targets) if targets.count(name) > 1]:
        yield Fault("target", _("{names} is named as a target twice.", names=listing(repeated)))
    if recipe.truth_column:
        message = _("One column of true values can't serve several targets. Drop that column instead.")
        yield Fault("truth_column", message)


def _double_roles(recipe: Recipe, one_table: bool) -> Iterator[Fault]:
    roles: list[tuple[str, Sequence[str]]] = [
        # With the instructor's own files, dropping the target takes it out of the test file.
        (_("dropped"), recipe.drop if one_table else ()),
        *(
            (_("the column {purpose}", purpose=each.purpose), [getattr(recipe, name)])
            for name, each in OPTIONAL_COLUMNS.items()
        ),
    ]
    for role, names in roles:
        for target in (name for name in recipe.targets if name and name in names):
            yield Fault(
                "target_reused",
                _(
                    "{target} is the target, so it can't also be {role}.",
                    target=quote(target),
                    role=role,
                ),
            )


def row_values(table: Table, recipe: Recipe, kind: Kind, rows: Ints) -> tuple[Floats | None, Floats | None]:
    """Weights and true values for every row of the table. These `rows` need them, and an exposure too."""
    if recipe.truth_column and kind is Kind.MULTICLASS:
        message = _("True values need a target of numbers or of two classes. Drop that column instead.")
        raise Refusal(Fault("bad_values", message))
    faults: list[Fault] = []

    def numbers(name: str, low: float, high: float) -> Floats | None:
        if not name:
            return None
        values = table.numbers(name) if name in table.numeric else np.full(table.cells.num_rows, np.nan)
        if len(broken := rows[~((values[rows] >= low) & (values[rows] <= high))]):
            message = ngettext(
                "{name} needs a number from {low:g} to {high:g} in every row. Correct {count} row: "
                "{examples}.",
                "{name} needs a number from {low:g} to {high:g} in every row. Correct {count:,} rows: "
                "{examples}.",
                len(broken),
                name=quote(name),
                low=low,
                high=high,
                examples=examples(broken, table.cells[name], table.line),
            )
            faults.append(Fault("bad_values", message))
        return values

    truth_range = (-MAX_MAGNITUDE, MAX_MAGNITUDE) if kind is Kind.REGRESSION else (0.0, 1.0)
    weights = numbers(recipe.weight_column, 0.0, MAX_MAGNITUDE)
    truth = numbers(recipe.truth_column, *truth_range)
    numbers(recipe.exposure_column, _MIN_EXPOSURE, MAX_MAGNITUDE)
    if faults:
        raise Refusal(*faults)
    return weights, truth
