"""Scores a submission file against a solution file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scoring.arrays import Floats
from scoring.combined import check_weights, combine, parts_of, samples_by_target, total_score
from scoring.faults import Fault, Refusal, in_file
from scoring.language import _
from scoring.limits import Limits
from scoring.matching import SubmissionSpec, solution_from_table
from scoring.matching.labels import Classes, truth_of
from scoring.matching.solutions import label_columns
from scoring.metrics import Metric, Sample, all_parameters, check_parameters, get_metric
from scoring.metrics.agreement import CLASS_ORDER
from scoring.offline_inputs import KEY_COLUMN, Context
from scoring.predictions import read_predictions
from scoring.reading import Table, read_table
from scoring.reading.grid import PROBE
from scoring.reading.pipeline import read_grid
from scoring.reading.wording import listing, quote
from scoring.shapes import shape_of
from scoring.solution import Solution
from scoring.task import Kind, Task

Scores = dict[str, float | None]


@dataclass(frozen=True)
class OfflineScores:
    """Scores by metric name. A score is None where it is undefined, and `private` if no row is private."""

    public: Scores
    private: Scores | None
    notes: list[str]

    def as_text(self) -> str:
        boards = {"public": self.public} | ({"private": self.private} if self.private else {})
        rows = [["metric", *boards]]
        for name in self.public:
            rows.append(
                [name, *("-" if board[name] is None else repr(board[name]) for board in boards.values())]
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, *(_("Note: {note}", note=note) for note in self.notes)])


def score_files(
    solution_path: Path,
    submission_path: Path,
    metric_names: Sequence[str],
    *,
    positive: str | None = None,
    train: Path | None = None,
    test: Path | None = None,
    unit_column: str = "",
    time_column: str = "",
    season_length: int | None = None,
    targets: Sequence[str] = (),
    target_metrics: Sequence[str] = (),
    target_weights: Sequence[float] = (),
    **parameters: object,
) -> OfflineScores:
    """The first metric decides what is a valid prediction; another that can't take it scores None.

    With several targets each metric gives its mean over them, and `target_metrics` come before all.
    """
    limits = Limits.from_environment()
    metrics = [get_metric(name).bind(parameters) for name in (*target_metrics, *metric_names)]
    check_parameters(all_parameters(), parameters)
    first = len(target_metrics) or 1
    metrics[first:] = [side.beside(metrics[0], parameters) for side in metrics[first:]]
    for metric in metrics:
        metric.require_parameters(parameters)
    with in_file(_("the training file")):
        training = read_table(_load(train, limits), limits) if train else None
    with in_file(_("the test file")):
        testing = read_table(_load(test, limits), limits) if test else None
    context = Context(training, testing, unit_column, time_column, season_length)
    submission = _load(submission_path, limits)
    header = _header(submission, limits)
    with in_file(_("the solution")):
        table, keys = context.keyed(read_table(_load(solution_path, limits), limits), header, targets)
        labels = context.labels_of(table.without(keys.names if KEY_COLUMN in table.names else ()), metrics)
    targets = targets or _several_targets(labels, header)
    ranking = _ranking(metrics[:first], targets, bool(target_metrics), target_weights)
    with in_file(_("the solution")):
        solution = solution_from_table(labels, ranking, positive=positive, targets=targets)
    solution, input_notes = context.supply(_with_classes(solution, ranking), table, metrics)
    task, shape = solution.task, shape_of(ranking, _with_public_range(solution))
    form = SubmissionSpec(shape.task, solution.ids)
    predictions = read_predictions(
        submission,
        form,
        shape,
        limits,
        lambda _header: keys if keys.names else context.keys_in_test(table, metrics),
    )

    notes = [*_positive_notes(task, positive), *input_notes, *predictions.notes]
    used = {each.name for metric in metrics for each in metric.parameters}
    notes += [
        _("--{option} has no effect with these metrics and this target.", option=name.replace("_", "-"))
        for name in (
            *parameters,
            *(["positive"] if positive and not any(each.is_binary for each in task.each) else []),
        )
        if name not in used
    ]
    parts = {"public": solution.public, "private": solution.private}
    sides = [_mean_over_targets(side, ranking, predictions.values, task) for side in metrics[first:]]
    metrics = [ranking, *parts_of(ranking, task), *(side for side in sides if side.name != ranking.name)]
    scores: dict[str, Scores] = {board: dict.fromkeys(metric.name for metric in metrics) for board in parts}
    parts = {board: part for board, part in parts.items() if len(part.rows)}
    for metric in metrics:
        seen_as = _task_for(metric, solution)
        if not replace(shape, task=seen_as).suits(metric, predictions.values):
            notes.append(
                _(
                    "{metric} has no score: it can't take these predictions or this target.",
                    metric=metric.title,
                )
            )
            continue
        for board, part in parts.items():
            score, remarks = _score(metric, Sample(part, predictions.values, seen_as))
            scores[board][metric.name] = score
            notes += [
                _("{metric} has no {board} score. {remark}", metric=metric.title, board=board, remark=remark)
                for remark in remarks
            ]
    if "public" in parts:
        notes += ranking.notes(ranking.score(Sample(solution.public, predictions.values, task)), task)
    return OfflineScores(scores["public"], scores["private"] if "private" in parts else None, notes)


def _header(submission: bytes, limits: Limits) -> list[str]:
    """Empty for a file that can't be read, so that the solution's faults come first."""
    try:
        return read_grid(submission, limits, rows=PROBE).header
    except Refusal:
        return []


def _several_targets(solution: Table, header: list[str]) -> list[str]:
    """None for a solution with one. Among several, a column called weight is one if it is predicted too."""
    if len(label_columns(solution)) < 2:
        return []
    predicted = {
        name for name in solution.names if any(re.fullmatch(f"{re.escape(name)}(_.+)?", h) for h in header)
    }
    return label_columns(solution, predicted - {"Usage"})


def _ranking(
    metrics: list[Metric], targets: Sequence[str], is_for_each: bool, weights: Sequence[float]
) -> Metric:
    count = max(len(targets), 1)
    if (is_for_each and len(metrics) != count) or len(weights) not in (0, count):
        message = _(
            "Give one metric and one weight for each target, in this order: {targets}.",
            targets=listing(targets, len(targets)) or _("the only one"),
        )
        raise Refusal(Fault("target_metrics", message))
    if problem := check_weights(weights):
        raise Refusal(Fault("target_weights", problem))
    return combine(metrics if is_for_each else metrics * count, weights)


def _mean_over_targets(side: Metric, ranking: Metric, predictions: Floats, task: Task) -> Metric:
    """A further metric, on predictions that were read for `ranking`. It is as it was for one target."""
    if not task.targets:
        return side
    shape, mean = shape_of(ranking, task), combine([side] * len(task.targets), ranking.shares)
    if not all(
        own.suits(side, values) for own, values in zip(shape.each, shape.split(predictions), strict=True)
    ):
        return side

    def compute(sample: Sample) -> float:
        total = total_score(mean, [side.score(own) for own in samples_by_target(ranking, sample)])
        return math.nan if total is None else total

    return replace(mean, compute=compute)


def _with_classes(solution: Solution, metric: Metric) -> Solution:
    """An order of classes may have some that no test row has, which a submission can name all the same."""
    task, order = solution.task, metric.values.get(CLASS_ORDER.name, ())
    if task.targets:
        each = [
            _with_classes(solution.of_target(index), term).task for index, term in enumerate(metric.terms)
        ]
        return replace(solution, task=Task.joined(each))
    if not (more := tuple(label for label in order if Classes(task.classes).find(label) is None)):
        return solution
    return replace(solution, task=replace(task, kind=Kind.MULTICLASS, classes=task.classes + more))


def _task_for(metric: Metric, solution: Solution) -> Task:
    """A target of 0 and 1 is both a number and two classes, so metrics of either kind can score it."""
    task = solution.task
    if task.kind in metric.needs:
        return task
    if task.classes == ("0", "1"):
        return replace(task, kind=Kind.REGRESSION, classes=())
    if task.is_numeric and {*solution.public.y, *solution.private.y} == {0, 1}:
        return replace(task, kind=Kind.BINARY, classes=("0", "1"))
    return task


def _score(metric: Metric, sample: Sample) -> tuple[float | None, list[str]]:
    if faults := metric.check_labels(sample.part, sample.task):
        return None, [fault.message for fault in faults]
    score = metric.score(sample)
    return score, [_("It is undefined for these predictions.")] if score is None else []


def _load(path: Path, limits: Limits) -> bytes:
    """Reads at most one byte past the limit, which is enough for the reader to refuse the file."""
    try:
        with path.open("rb") as file:
            return file.read(limits.upload_bytes + 1)
    except OSError as error:
        raise Refusal(
            Fault("no_file", _("Can't open {path}: {reason}.", path=path, reason=error.strerror))
        ) from error


def _with_public_range(solution: Solution) -> Task:
    """There is no training file here, so the public labels show the target's scale in its place."""
    y = solution.public.y
    if not solution.task.is_numeric or not len(y):
        return solution.task
    return replace(solution.task, train_range=(float(y.min()), float(y.max())))


def _positive_notes(task: Task, positive: str | None) -> list[str]:
    if task.targets:
        return [each.about(note) for each in task.targets for note in _positive_notes(each, positive)]
    if positive or task.positive is None or truth_of(task.positive):
        return []
    return [
        _(
            "The positive class is {positive}. Choose the other with --positive.",
            positive=quote(task.positive),
        )
    ]
