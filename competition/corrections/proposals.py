"""From what an instructor asks to correct to a checked scoring version, and the words for students."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from django.conf import settings

from competition.core.refusals import Invalid
from competition.core.storage import store
from competition.hosting.models import Dataset, Scoring
from competition.hosting.plan import changed_parameters, kept_parameters
from competition.hosting.preparation import (
    chosen_side_metrics,
    prepared_again,
    require_scorable,
)
from competition.hosting.reading import later_reading, read_source
from competition.hosting.stored import handed_out, solution_of, student_files
from competition.hosting.targets import metric_fields, metric_for
from competition.hosting.unused_settings import unused_parameters
from competition.hosting.weighting import weighting_of
from competition.submissions.predictions import keys_of
from scoring.checkup.formula_trial import gaming_faults
from scoring.checkup.plausibility import order_notes
from scoring.faults import Refusal
from scoring.formula_columns import FormulaColumns, formula_columns, typed_columns
from scoring.inputs import with_inputs
from scoring.language import _
from scoring.matching import encode_target, infer_task
from scoring.matching.labels import Classes
from scoring.matching.targets import with_positive
from scoring.metrics import Metric, get_metric
from scoring.metrics.formula import FORMULA
from scoring.metrics.metric import SHOWN
from scoring.preparing import Recipe, align_solution, sample_csv
from scoring.preparing.labelled import handed_out_order
from scoring.preparing.outcomes import outcomes_problem, with_outcomes
from scoring.preparing.own_files import disguised_order
from scoring.preparing.splitting import board_faults
from scoring.preparing.without_ids import corrected_labels, without_features_named_as_extras
from scoring.reading import Table, read_table
from scoring.reading.bare_column import read_labels
from scoring.reading.wording import listing
from scoring.recasting import recast
from scoring.solution import Solution
from scoring.task import TEST_FILE, TRAIN_FILE, Needs, Task


@dataclass(frozen=True)
class CorrectionProposal:
    """A checked scoring version that is not saved yet. The summary is empty if nothing would change."""

    replaces: int
    scoring: Scoring
    summary: str
    sample: bytes | None
    brings_outcomes: bool = False
    notes: Sequence[str] = ()  # for staff, on how the file was read
    warning: str = ""  # what staff must confirm, if students may have sent files


def propose(
    current: Scoring,
    base: Scoring,
    changes: dict[str, Any],
    file: bytes | None = None,
    adds_outcomes: bool = False,
) -> CorrectionProposal:
    """`base` with the changes made, and with `file` as its solution, to take the place of `current`."""
    name = changes.get("metric", base.metric_name)
    same_metric = name == base.metric_name
    parameters = changed_parameters(
        base.parameters if same_metric else kept_parameters(base.parameters, name), changes
    )
    own = changes.get("target_metrics", base.target_metrics if same_metric else ())
    weights, targets = changes.get("target_weights", base.target_weights), base.task.target_columns
    current_names = {target: each.name for target, each in zip(targets, base.metric.each, strict=True)}
    metric = metric_for(targets, name, parameters, own, weights, current_names.__getitem__)
    columns = _formula_columns(base, parameters)
    parameters |= columns.shown
    metric = metric.bind(parameters) if columns.shown else metric
    solution = recast(solution_of(base), _task(base, metric, changes.get("positive")))
    solution = replace(solution, inputs={**solution.inputs, **columns.inputs})
    files = student_files(base.dataset, solution.task)
    solution = with_inputs(solution, [metric], files)
    notes, problem, is_later = list[str](), "", current.outcomes_come_later
    if file is not None and is_later:
        table = _without_false_extras(
            read_table(file, settings.LIMITS, later_reading(base.dataset)), base.dataset
        )
        load_keys = partial(keys_of, base.dataset)
        solution, notes = with_outcomes(table, solution, metric, load_keys, revise=not adds_outcomes)
    elif file is not None:
        solution, notes = _read_solution(file, base.dataset, solution, metric)
    if is_later:
        problem = outcomes_problem(solution, metric)
    elif faults := list(board_faults(solution, metric)):
        raise Refusal(*dict.fromkeys(faults))
    if metric != base.metric and (faults := list(gaming_faults(solution, metric))):
        raise Refusal(*faults)
    _require_same_boards(current, solution, changes)
    sides = changes.get("side_metrics", base.side_metric_names if same_metric and not metric.terms else None)
    sides = chosen_side_metrics(None if sides is None else tuple(sides), metric, solution.task)
    for unused in list(unused_parameters(parameters, [each.name for each in metric.each], sides)):
        if unused.name in changes:
            raise Invalid(unused.message, unused.name)
        del parameters[unused.name]
    if FORMULA.name not in parameters:
        parameters.pop(SHOWN, None)
    if not metric.terms:
        beside = [get_metric(side).beside(metric, parameters) for side in sides]
        solution = with_inputs(solution, beside, files)
        require_scorable(solution, beside if changes.get("side_metrics") else (), parameters)
    in_force = solution_of(current)
    is_stored = _same(solution, in_force) and solution.inputs.keys() <= in_force.inputs.keys()
    scoring = Scoring(
        dataset=current.dataset,
        solution=current.solution if is_stored else store(solution.to_bytes()),
        **metric_fields(metric, weights),
        parameters=parameters,
        side_metric_names=sides,
        ladder=changes.get("ladder", base.ladder),
        task_json=solution.task.to_json(),
        has_public_board=bool(len(solution.public.rows)),
        known_rows=len(solution.public.rows) + len(solution.private.rows) if is_later else None,
        outcomes_problem=problem,
    )
    has_new_form = scoring.shape != current.shape
    sample = _sample(scoring, solution) if has_new_form else None
    summary = " ".join(_sentences(current, scoring, adds_outcomes))
    return CorrectionProposal(
        current.pk, scoring, summary, sample, adds_outcomes, notes, _level_warning(base, scoring)
    )


def _level_warning(old: Scoring, new: Scoring) -> str:
    """`lower` and `upper` name no level, so reading a file again can't tell that it is for another."""
    for before, after in zip(old.shape.each, new.shape.each, strict=True):
        if before.needs is after.needs is Needs.INTERVAL and before.levels != after.levels:
            return _(
                "Students were asked for {old:g}% intervals, and their bounds would be scored as {new:g}% "
                "ones. Go ahead only if they were made for that level. To do so, confirm it in a correction.",
                old=100 * (before.levels[1] - before.levels[0]),
                new=100 * (after.levels[1] - after.levels[0]),
            )
    return ""


def _formula_columns(base: Scoring, parameters: dict[str, Any]) -> FormulaColumns:
    """The instructor's files are split again only for a column that students don't have as it was typed."""
    dataset, names = base.dataset, typed_columns(parameters)
    if names and parameters[FORMULA.name] == base.parameters.get(FORMULA.name):
        return FormulaColumns({SHOWN: base.parameters[SHOWN]} if SHOWN in base.parameters else {}, {}, [])
    features = {each["name"] for each in dataset.columns if each["role"] == "feature"}
    if not names or (not dataset.disguise_key and features.issuperset(names)):
        return FormulaColumns({}, {}, [])
    prepared = prepared_again(dataset, settings.LIMITS)
    if not prepared.solution.ids.equals(solution_of(base).ids):
        raise Invalid(
            _("The formula can use only columns of the test file, under their names there."), "formula"
        )
    return formula_columns(prepared, parameters)


def _require_same_boards(current: Scoring, solution: Solution, changes: dict[str, Any]) -> None:
    """With a public board gained or lost, other files would count than those that teams relied on."""
    if changes.get("ladder") and current.latest_counts:
        raise Invalid(_("The Ladder needs a public leaderboard from the start."), "ladder")
    if current.outcomes_come_later or bool(len(solution.public.rows)) == current.has_public_board:
        return
    if current.has_public_board:
        message = _("No test row is public. Mark some as Public in the solution's Usage column.")
        raise Invalid(message, "no_public_rows")
    raise Invalid(
        _("This competition has no public leaderboard, and a correction can't add one. Mark no row Public."),
        "public_rows",
    )


def _task(base: Scoring, metric: Metric, positive: str | None) -> Task:
    """The task under this metric. One for another kind of target reads the training labels anew.

    Two classes stay classes: the Brier score is their squared error.
    """
    train = cache(partial(handed_out, base.dataset, TRAIN_FILE))
    task = Task.joined(
        [
            each
            if each.kind in term.needs or each.is_binary
            else infer_task(train(), each.target_column, each.id_column, term, None)
            for each, term in zip(base.task.each, metric.each, strict=True)
        ]
    )
    if not positive:
        return task
    if not (binary := [each for each in task.each if each.is_binary]):
        raise Invalid(_("Only a target with two classes has a positive class."), "positive")
    if all(Classes(each.classes).find(positive) is None for each in binary):
        classes = list(dict.fromkeys(label for each in binary for label in each.classes))
        raise Invalid(_("The positive class must be one of {classes}.", classes=listing(classes)), "positive")
    return with_positive(task, positive)


def _read_solution(
    file: bytes, dataset: Dataset, current: Solution, metric: Metric
) -> tuple[Solution, list[str]]:
    """Aligns a new solution. Where Podium replaced the instructor's ids, either set will do."""
    table, targets = read_labels(file, settings.LIMITS, later_reading(dataset)), current.task.target_columns
    table = _without_false_extras(table, dataset)
    if not all(map(table.find, targets)) and (current.task.targets or dataset.disguise_key):
        table = _under_students_names(table, dataset, targets)
    recipe, is_by_order = Recipe.from_json(dataset.recipe), False
    if table.find(current.task.id_column):
        with suppress(Refusal):
            return align_solution(table, current, metric), []
    if "test" in dataset.sources:
        test = read_source(dataset, "test")
        rows = np.arange(len(test.cells))
        if "solution" not in dataset.sources:
            rows = handed_out_order(test, recipe.seed)
        rows = rows[disguised_order(recipe.seed, len(rows))] if recipe.disguise else rows
        stated = (recipe.made or recipe.stated).columns
    else:
        test, rows = handed_out(dataset, TEST_FILE), np.arange(len(current.ids))
        stated = dataset.structure.columns
    if lined := corrected_labels(table, test, current, stated):
        table, is_by_order = lined.labels.take(rows), lined.is_by_order
        table = table.with_first(current.task.id_column, current.ids)
    new = align_solution(table, current, metric)
    notes = list(lined.labels.notes) if lined else []
    if is_by_order:
        notes += order_notes(replace(prepared_again(dataset, settings.LIMITS), solution=new))
    return new, notes


def _without_false_extras(table: Table, dataset: Dataset) -> Table:
    features = {each["name"] for each in dataset.columns if each["role"] == "feature"}
    features |= set(filter(None, map(table.find, Recipe.from_json(dataset.recipe).drop)))
    return without_features_named_as_extras(table, features - {dataset.structure.weight_column})


def _under_students_names(table: Table, dataset: Dataset, targets: tuple[str, ...]) -> Table:
    """A solution in which the targets have the names that a disguise gave them."""
    given = map(table.find, Recipe.from_json(dataset.recipe).targets)
    names = {name: name for name in table.names} | dict(zip(given, targets, strict=False))
    cells = table.cells.rename_columns([names[name] for name in table.names])
    return replace(table, cells=cells, numeric=frozenset(names[name] for name in table.numeric))


def _same(one: Solution, other: Solution) -> bool:
    pairs = [(getattr(one, name), getattr(other, name)) for name in ("y", "usage", "weights", "truth")]
    return one.task == other.task and all(
        a is b or (a is not None and b is not None and np.array_equal(a, b, equal_nan=True)) for a, b in pairs
    )


def _sample(scoring: Scoring, solution: Solution) -> bytes:
    train, task = handed_out(scoring.dataset, TRAIN_FILE), solution.task
    train_y = encode_target(train, task.target_column, task)
    name = scoring.dataset.structure.exposure_column
    exposure = [train.numbers(name), handed_out(scoring.dataset, TEST_FILE).numbers(name)] if name else []
    return sample_csv(scoring.shape, solution.ids, train_y, exposure)


def _sentences(old: Scoring, new: Scoring, adds_outcomes: bool) -> list[str]:
    """What changes, for students. It never says which labels changed, how many, or on which board."""
    said = []
    if not _same(recast(solution_of(old), new.task), solution_of(new)):
        said.append(_("Outcomes have come in.") if adds_outcomes else _("The solution was corrected."))
    if (weighting := weighting_of(new)) != weighting_of(old):
        said.append(weighting.sentence or _("All rows now count equally."))
    for before, after, old_metric, new_metric in zip(
        old.task.each, new.task.each, old.metric.each, new.metric.each, strict=True
    ):
        changes = _changes_of_target(before, after, old_metric, new_metric)
        said += map(after.about, changes) if new.task.targets else changes
    if not np.allclose(new.metric.shares, old.metric.shares, rtol=1e-12, atol=0):
        shares = zip(new.task.target_columns, new.metric.shares, strict=True)
        listed = ", ".join(f"{name} {share:.3g}" for name, share in shares)
        said.append(_("The targets' weights are now: {weights}.", weights=listed))
    was = changed_parameters(old.parameters, old.metric.values)
    for metric in (new.metric, *new.side_metrics):
        said += [
            _("The {parameter} is now {value}.", parameter=parameter.label, value=parameter.text(value))
            for parameter, value in metric.parameters.items()
            if parameter.name in metric.values and value != was.get(parameter.name, parameter.default)
        ]
    if new.side_metric_names != old.side_metric_names and not new.task.targets:
        titles = ", ".join(side.title for side in new.side_metrics) or _("nothing")
        said.append(_("Shown beside the score: {titles}.", titles=titles))
    if new.ladder != old.ladder:
        said.append(_("The Ladder is now on.") if new.ladder else _("The Ladder is now off."))
    return list(dict.fromkeys(said))


def _changes_of_target(old: Task, new: Task, old_metric: Metric, new_metric: Metric) -> Iterator[str]:
    if new.kind is not old.kind:
        yield (
            _("The target now counts as classes.") if new.classes else _("The target now counts as a number.")
        )
    if new.positive not in (None, old.positive):
        yield _("The positive class is now “{positive}”.", positive=new.positive)
    if new_metric.name != old_metric.name:
        yield _("The metric changed from {old} to {new}.", old=old_metric.title, new=new_metric.title)
