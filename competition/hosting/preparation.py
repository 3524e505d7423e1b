"""Carrying out a plan: from the instructor's files to stored train, test, solution and check-up."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings

from competition.core.refusals import Invalid
from competition.core.storage import open_intact, start_storing, store
from competition.courses.models import Course
from competition.hosting.models import Competition, Dataset
from competition.hosting.plan import OWN_FILES, Plan, usual_metric
from competition.hosting.reading import Readings, only_used, read_sources, readings_of, require_read_as_stated
from competition.hosting.stored import store_ids
from competition.hosting.targets import metric_fields, metric_for
from competition.hosting.unused_settings import require_public_board, require_usable_later, require_used
from scoring.checkup import Earlier, check_up, fingerprint
from scoring.checkup.later import check_forecast
from scoring.checkup.plausibility import order_notes
from scoring.checkup.split import SplitSummary, summarise_split
from scoring.combined import parts_of
from scoring.formula_columns import formula_columns, undisguised
from scoring.inputs import StudentFiles, with_inputs
from scoring.language import _
from scoring.limits import Limits
from scoring.matching.solutions import solution_columns
from scoring.metrics import Metric, get_metric
from scoring.preparing import Prepared, prepare_files, prepare_table
from scoring.preparing.future_rows import forecast_files
from scoring.preparing.labelled import labels_taken_out, no_target
from scoring.preparing.later import evident_target, prepare_forecast, without_outcomes
from scoring.preparing.outcomes import outcomes_problem
from scoring.preparing.own_files import own_targets
from scoring.preparing.recipe import Progress, no_progress
from scoring.preparing.splitting import FAULTS_OF_A_SPLIT, board_faults
from scoring.preparing.wide import stacked
from scoring.preparing.without_ids import with_shared_ids
from scoring.reading import Table
from scoring.sides import MAX_SIDE_METRICS, side_choices, side_metrics
from scoring.solution import Solution
from scoring.task import SAMPLE_FILE, TEST_FILE, TRAIN_FILE, Task

# Faults of the split, which the check-up reports, and those that release 0.1.0 answered with an empty figure.
_TOLERATED_BESIDE = (*FAULTS_OF_A_SPLIT, "negative_target", "unsuited_metric")


@dataclass(frozen=True)
class PreparedFields:
    """Field values for the `Dataset` and the `Scoring`."""

    dataset: dict[str, Any]
    scoring: dict[str, Any]


def prepare(plan: Plan, course: Course, limits: Limits, progress: Progress = no_progress) -> PreparedFields:
    progress(0.05, _("Reading"))
    if plan.is_later:
        plan = require_usable_later(plan)
    readings = readings_of(plan.sources, plan.recipe)
    metric, prepared = _split(plan, limits, lambda share, step: progress(0.3 + 0.2 * share, step), readings)
    plan = replace(plan, recipe=only_used(plan.recipe, readings))
    columns = formula_columns(prepared, plan.parameters)
    parameters = {**plan.parameters, **columns.shown}
    metric = metric.bind(parameters) if columns.shown else metric
    sides = _side_metrics(plan, metric, prepared.solution.task)
    beside = [get_metric(name).beside(metric, parameters) for name in sides if not metric.terms]
    solution = replace(prepared.solution, inputs=columns.inputs)
    solution = with_inputs(solution, [metric, *beside], StudentFiles.of(prepared))
    prepared = replace(prepared, solution=solution, notes=(*prepared.notes, *columns.notes))
    if plan.side_metrics and "side_metrics" not in plan.carried_over:
        require_scorable(solution, beside, parameters)
    plan = require_used(replace(plan, side_metrics=tuple(sides)), solution.task)
    plan = require_public_board(plan, has_public_board := bool(len(solution.public.rows)))
    progress(0.5, _("Writing the students' files"))
    files = _store_files(prepared, metric)
    progress(0.75, _("Checking for leaks"))
    if plan.is_later:
        checkup, solution = check_forecast(prepared, metric), without_outcomes(solution)
    else:
        checkup = check_up(prepared, metric, earlier=_earlier_competitions(course), keep=plan.recipe.keep)
    dataset = {
        "recipe": replace(plan.recipe, made=prepared.source.structure).to_json(),
        "task_json": solution.task.to_json(),
        "columns": _labelled_columns(prepared, readings),
        "files": {name: file | {"key": file["key"].result()} for name, file in files.items()},
        "ids": store_ids(solution.ids, prepared.train_ids),
        "checkup": checkup.to_json(),
        "notes": list(prepared.notes),
        "disguise_key": prepared.disguise_key,
        "fingerprint": "" if plan.is_later else store(fingerprint(prepared)),
    }
    scoring = {
        **metric_fields(metric, plan.target_weights),
        "metric_is_automatic": not (plan.metric or plan.target_metrics),
        "parameters": {**plan.parameters, **columns.shown},
        "solution": store(solution.to_bytes()),
        "side_metric_names": sides,
        "ladder": plan.ladder,
        "has_public_board": has_public_board,
        "known_rows": 0 if plan.is_later else None,
        "outcomes_problem": outcomes_problem(solution, metric) if plan.is_later else "",
    }
    return PreparedFields(dataset, scoring)


def _labelled_columns(prepared: Prepared, readings: Readings) -> list[dict[str, Any]]:
    """A file's own labels start the data dictionary, except under a disguise, which they would undo."""
    labels = {} if prepared.disguise_key else dict(next(iter(readings.values())).descriptions)
    if (id_column := prepared.solution.task.id_column) in labels and not prepared.source.own_files:
        labels[f"source_{id_column}"] = labels.pop(id_column)  # the ids are new
    return [
        column | {"label": label} if (label := labels.get(column["name"])) else column
        for column in prepared.columns()
    ]


def prepared_again(dataset: Dataset, limits: Limits) -> Prepared:
    """The rows as they were first split, with the instructor's own values. Nothing is stored."""
    return _split(Plan.of(dataset.scorings.earliest("pk")), limits, no_progress)[1]


def require_scorable(solution: Solution, sides: Iterable[Metric], parameters: Mapping[str, Any]) -> None:
    """Refuses a side metric that the data leaves undefined."""
    for side in sides:
        side.require_parameters(parameters)
        for fault in board_faults(solution, side):
            if fault.code not in _TOLERATED_BESIDE:
                raise Invalid(fault.message, "side_metrics")


def trial_split(plan: Plan, limits: Limits) -> SplitSummary:
    """What the check-up would say of this plan's structure and split. Nothing is stored."""
    return summarise_split(_split(plan, limits, no_progress)[1])


def _side_metrics(plan: Plan, metric: Metric, task: Task) -> list[str]:
    try:
        return chosen_side_metrics(plan.side_metrics, metric, task)
    except Invalid:
        if "side_metrics" not in plan.carried_over:
            raise
        return chosen_side_metrics(None, metric, task)


def chosen_side_metrics(names: tuple[str, ...] | None, metric: Metric, task: Task) -> list[str]:
    if metric.terms:
        parts = [part.name for part in parts_of(metric, task)]
        if names and list(names) != parts:
            message = _("With several targets, their own scores are shown in place of side metrics.")
            raise Invalid(message, "side_metrics")
        return parts
    if names is None:
        return [side.name for side in side_metrics(metric, task)]
    allowed = [side.name for side in side_choices(metric, task)]
    if len(names) > MAX_SIDE_METRICS or not set(names) <= set(allowed):
        raise Invalid(
            _(
                "Choose at most {most} side metrics, as each tells a little about the public "
                "labels, from: {allowed}.",
                most=MAX_SIDE_METRICS,
                allowed=", ".join(allowed),
            ),
            "side_metrics",
        )
    return list(dict.fromkeys(names))


def _split(
    plan: Plan, limits: Limits, progress: Progress, readings: Readings | None = None
) -> tuple[Metric, Prepared]:
    metric, prepared = _split_sources(
        plan, limits, progress, readings or readings_of(plan.sources, plan.recipe)
    )
    return metric, undisguised(prepared, plan.parameters, plan.recipe.seed)


def _split_sources(
    plan: Plan, limits: Limits, progress: Progress, readings: Readings
) -> tuple[Metric, Prepared]:
    tables, recipe = read_sources(plan.sources, limits, readings=readings), plan.recipe
    require_read_as_stated(plan, readings)
    if plan.is_one_table:
        tables["data"], recipe = stacked(tables["data"], recipe, limits)
    targets, is_by_order = recipe.targets, False
    if not (plan.is_one_table or plan.is_later):
        train, test = tables["train"], tables["test"]
        if "solution" in tables:
            test, solution, is_by_order = with_shared_ids(train, test, tables["solution"], recipe)
        elif recipe.target:
            train, test, solution = labels_taken_out(train, test, recipe)
        else:
            raise no_target(train, test)
        tables = dict(zip(OWN_FILES, (train, test, solution), strict=True))
        targets = own_targets(train, test, solution, recipe)
    elif not plan.is_one_table and not recipe.target:
        recipe = recipe.predicting(targets := (evident_target(tables["train"], tables["test"]),))
    usual = partial(_usual_metric, tables, len(targets) > 1)
    metric = metric_for(
        targets, plan.metric_name, plan.parameters, plan.target_metrics, plan.target_weights, usual
    )
    if plan.is_later and plan.is_one_table:
        tables["train"], tables["test"], recipe = forecast_files(tables["data"], recipe, metric, limits)
    if plan.is_later:
        return metric, prepare_forecast(tables["train"], tables["test"], recipe, metric, progress)
    if plan.is_one_table:
        return metric, prepare_table(tables["data"], recipe, metric, progress)
    prepared = prepare_files(train, test, solution, recipe, metric, progress)
    return metric, replace(
        prepared, notes=(*prepared.notes, *order_notes(prepared))
    ) if is_by_order else prepared


def _usual_metric(tables: Mapping[str, Table], is_one_of_several: bool, target: str) -> str:
    if "solution" not in tables:
        return usual_metric(tables.get("data") or tables["train"], target).name
    train, solution = tables["train"], tables["solution"]
    in_solution = solution.find(target) if is_one_of_several else solution_columns(solution)[1]
    labels = [solution.cells[in_solution]] if in_solution in solution.numeric else []
    return usual_metric(train, target, *labels).name


def _store_files(prepared: Prepared, metric: Metric) -> dict[str, dict[str, Any]]:
    train, test = prepared.train_file, prepared.test_file
    return {
        TRAIN_FILE: _stored_file(train.csv_parts(), len(train.rows)),
        TEST_FILE: _stored_file(test.csv_parts(), len(test.rows)),
        SAMPLE_FILE: _stored_file([prepared.sample_csv(metric)], len(test.rows)),
    }


def _stored_file(parts: Iterable[bytes | memoryview], rows: int) -> dict[str, Any]:
    """Its key is a future, as it is stored while the check-up runs."""
    # The system's own folder for temporary files may be held in memory.
    file = TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115
    size = sum(map(file.write, parts))
    return {"key": start_storing(file), "size": size, "rows": rows}


def _earlier_competitions(course: Course) -> Iterator[Earlier]:
    published = Competition.objects.exclude(published_at=None).values_list(
        "course_id", "title", "current_scoring__dataset__fingerprint", "solution_released_at"
    )
    for course_id, title, key, released_at in list(published):
        # Another course's titles are its own business.
        name = title if course_id == course.pk else _("a competition in another course")
        # Not rebuilt, which would prepare that competition's data inside this one's.
        if key and (file := open_intact(key)):
            with file:
                yield Earlier(name, file.read(), released_at is not None)
