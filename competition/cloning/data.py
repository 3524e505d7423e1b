"""Where a clone's data comes from, and what its instructor should know about that."""

import gzip
from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum

import numpy as np
from django.conf import settings

from competition.core.refusals import Invalid
from competition.core.storage import read_stored, store
from competition.hosting.models import Competition, Dataset, Scoring
from competition.hosting.plan import Plan, Source, secret_seed
from competition.hosting.queries import ready_dataset, solution_is_out
from competition.hosting.reading import for_other_files, read_sources, readings_of
from competition.hosting.stored import solution_of, stated_types
from competition.simulations.queries import is_simulated
from scoring.language import _
from scoring.metrics.metric import as_shown
from scoring.preparing import Recipe, Split, solution_csv
from scoring.preparing.recipe import RECIPE_SETTINGS, Outcomes
from scoring.preparing.wide import PERIOD_COLUMN, SERIES_COLUMN, VALUE_COLUMN
from scoring.reading import ReadOptions, peek_table
from scoring.reading.wording import listing
from scoring.task import SOLUTION_FILE


class CloneRows(StrEnum):
    KEEP = "keep"
    REDRAW = "redraw"
    NEW = "new"


def usual_rows(competition: Competition) -> CloneRows:
    return CloneRows.REDRAW if is_simulated(competition) else CloneRows.KEEP


def exposure(competition: Competition, rows: CloneRows) -> str:
    """What last term's students could pass on that would spoil such a clone."""
    if rows is CloneRows.KEEP and solution_is_out(competition.scoring):
        return _(
            "The solution of “{competition}” was released to students, and a clone with the same test rows "
            "has the same answers. Anyone who is handed that file gets a perfect score. Use new data.",
            competition=competition,
        )
    return shown_truth(competition, rows)


def shown_truth(competition: Competition, rows: CloneRows) -> str:
    if rows is not CloneRows.NEW and competition.revealed_at and is_simulated(competition):
        return _(
            "The true model behind “{competition}” was shown to its students at the reveal. They can pass "
            "on its form, which holds for the clone too.",
            competition=competition,
        )
    return ""


def kept_plan(competition: Competition) -> Plan:
    """The files that students had and the solution in force become the instructor's own three files.

    The original table and seed would not do: preparing them again would undo a corrected solution, and
    under another metric or share would deal labelled training rows into the test set.
    """
    dataset, old = ready_dataset(competition), Plan.of(competition.scoring)
    task, solution, was = dataset.task, solution_of(competition.scoring), old.recipe
    handed_out = {role: dataset.files[f"{role}.csv"] for role in ("train", "test")}
    sources = {role: _readable(f"{role}.csv", file["key"], file["size"]) for role, file in handed_out.items()}
    # Outcomes that have come make an ordinary solution.
    if not (is_later := bool(competition.scoring.outcomes_problem)):
        answers = solution_csv(solution)
        sources["solution"] = _readable(SOLUTION_FILE, store(answers), len(answers))

    unspent = {name: getattr(was, name) for name, each in RECIPE_SETTINGS.items() if not each.is_spent}
    unspent |= vars(stated_types(dataset))
    made = dataset.structure_in(_names({"test": sources["test"]}, ReadOptions()))
    if made.weight_column and _weights_were_corrected(competition.scoring):
        made = replace(made, weight_column="")
    split_column = was.split_column and (made.time_column if made.by_time else made.unit_column)
    split_column = split_column if was.split.needs_column and made.split is was.split else ""
    recipe = replace(
        Recipe(secret_seed(), **unspent).predicting(task.target_columns),
        positive=was.positive if task.targets else task.positive,
        split=was.split if split_column else Split.AUTOMATIC,
        split_column=split_column,
        unit_column=was.unit_column and made.unit_column,
        time_column=was.time_column and made.time_column,
        weight_column=made.weight_column,
        exposure_column=made.exposure_column,
        keep=() if was.disguise else was.keep,  # the handed-out files have other names for them
        made=made,
        outcomes=Outcomes.LATER if is_later else Outcomes.NOW,
    )
    return replace(old, sources=sources, recipe=recipe, parameters=as_shown(competition.scoring.parameters))


def plan_with_new_data(
    competition: Competition, sources: Mapping[str, Source], target: str
) -> tuple[Plan, list[str]]:
    """The old choices, as far as the new files have the columns that they name."""
    old = Plan.of(competition.scoring)
    if "data" in sources and sources["data"]["key"] == old.sources.get("data", {"key": ""})["key"]:
        raise Invalid(
            _(
                "This is the table that the competition already uses. A fresh split would put its labelled "
                "training rows into the test set. Keep the test rows, or upload other data."
            ),
            "data",
        )
    was = replace(old.recipe, **vars(for_other_files(old, sources)))
    columns = {name.casefold() for name in _names(sources, was)}
    was = _in_layout_of(was, columns, ready_dataset(competition)) if "data" in sources else was
    is_wide = "data" in sources and was.is_wide
    usual_target = "" if is_wide else was.target or ready_dataset(competition).task.target_columns[0]
    more_targets = (
        was.more_targets if was.target or is_wide else ready_dataset(competition).task.target_columns[1:]
    )
    gone = [name for name in was.columns if name.casefold() not in columns]
    recipe = replace(
        was.for_new_data().within(columns),
        seed=secret_seed(),
        target=target or (usual_target if "solution" not in sources or more_targets else ""),
        more_targets=more_targets,
        positive=was.positive if target in ("", usual_target) else None,
    )
    note = _(
        "The new data lacks {columns}, which the old competition left out, or used to split, weigh or give "
        "the truth. If one has another name now, choose it under “Data and metric”.",
        columns=listing(gone),
    )
    notes = [note] if gone else []
    if (was.header_row, was.skip_rows) != (old.recipe.header_row, old.recipe.skip_rows):
        notes.append(
            _(
                "The new data differs on the lines that were chosen as the header or to be skipped, so "
                "Podium found its layout itself. See it under “Data and metric”."
            )
        )
    return replace(old, sources=sources, recipe=recipe), notes


def _in_layout_of(recipe: Recipe, columns: set[str], dataset: Dataset) -> Recipe:
    """A table that was wide may come again wide or stacked, whichever way the competition has stored it."""
    was_stacked = (dataset.task.target_columns, dataset.structure.unit_columns) == (
        (VALUE_COLUMN,),
        (SERIES_COLUMN,),
    )
    if not (recipe.horizon and was_stacked):
        return recipe
    if columns >= {SERIES_COLUMN, VALUE_COLUMN}:
        return replace(recipe.predicting((VALUE_COLUMN,)), unit_column=SERIES_COLUMN)
    time = "" if recipe.time_column == PERIOD_COLUMN else recipe.time_column
    return replace(recipe.predicting(()), unit_column="", time_column=time)


def _names(sources: Mapping[str, Source], options: ReadOptions) -> set[str]:
    tables = read_sources(sources, settings.LIMITS, peek_table, readings_of(sources, options)).values()
    return {name for table in tables for name in table.names}


def _readable(filename: str, key: str, size: int) -> Source:
    """A table that was uploaded compressed may have been handed out above the limit for uploads."""
    if size > settings.LIMITS.upload_bytes:
        return Source(key=store(gzip.compress(read_stored(key), 1, mtime=0)), filename=f"{filename}.gz")
    return Source(key=key, filename=filename)


def _weights_were_corrected(scoring: Scoring) -> bool:
    first, now = (solution_of(each).weights for each in (scoring.dataset.scorings.earliest("pk"), scoring))
    return first is None or now is None or not np.array_equal(first, now, equal_nan=True)
