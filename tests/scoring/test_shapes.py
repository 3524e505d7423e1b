"""What every shape of prediction must do. A new one joins these tests through a metric that takes it."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from scoring.debrief import average_of_teams, skills
from scoring.faults import Refusal
from scoring.feedback import judge
from scoring.matching import SubmissionSpec
from scoring.metrics import Sample, all_metrics, get_metric
from scoring.predictions import read_predictions
from scoring.preparing import predictions_csv, sample_csv
from scoring.reading import read_table
from scoring.report import report
from scoring.shapes import SHAPES, Shape, shape_for, shape_of
from scoring.sides import side_choices
from scoring.similarity import Sign, find_copies
from scoring.solution import Solution, Usage
from scoring.task import Needs
from tests.scoring.reading.files import refusal_of
from tests.scoring.samples import BINARY, REGRESSION, TASKS, board, world
from tests.scoring.similarity.classroom import entries

ROWS = 200
IDS = pa.array([f"r{row}" for row in range(ROWS)])
# The first metric that ranks each shape, for each kind of task.
CASES = {
    f"{type(shape_of(metric, TASKS[kind])).__name__}-{kind}": (metric, TASKS[kind])
    for metric in reversed(all_metrics())
    for kind in metric.needs
    if metric.ranks
}


class Case:
    def __init__(self, metric, task):
        self.metric, self.task, self.shape = metric, task, shape_of(metric, task)
        self.y, self.truth = world(task.kind, ROWS)
        self.values = self.model(seed=1)

    def model(self, seed):
        estimates = np.column_stack([1 - self.truth, self.truth]) if self.task.is_binary else self.truth
        estimates = estimates * np.random.default_rng(seed).lognormal(sigma=0.5, size=estimates.shape)
        if self.task.classes:
            estimates /= estimates.sum(axis=1, keepdims=True)
        return self.shape.from_estimates(estimates, self.y, estimates)

    def read(self, file):
        return read_predictions(file, SubmissionSpec(self.task, IDS), self.shape)

    def badness(self, values):
        return self.metric.sort_key(self.metric.score(Sample(board(self.y), values, self.task)))


@pytest.fixture(params=CASES)
def case(request):
    return Case(*CASES[request.param])


def test_every_shape_is_named_and_tested():
    assert {shape.needs for shape in SHAPES} == set(Needs) - {Needs.SEVERAL}
    assert {type(shape_of(*each)) for each in CASES.values()} == set(SHAPES)


def test_a_file_reads_back_exactly_in_any_order(case):
    order = np.random.default_rng(0).permutation(ROWS)
    file = predictions_csv(case.shape, IDS.take(order), case.values[order])
    assert file.decode().splitlines()[0].split(",") == ["id", *case.shape.columns]
    read = case.read(file)
    assert np.array_equal(read.values, case.values)
    assert read.values.dtype == np.float64
    assert read.notes == ()


def test_the_sample_file_is_valid_and_constant(case):
    read = case.read(sample_csv(case.shape, IDS, np.append(case.y, np.nan)))
    [note] = read.notes
    assert "constant" in note
    assert case.badness(case.shape.perfect(case.y)) < case.badness(read.values)


@pytest.mark.parametrize("cell", ["", "NA", "inf", "1e60", "no idea"])
def test_a_bad_cell_is_refused_with_its_line(case, cell):
    lines = predictions_csv(case.shape, IDS, case.values).decode().splitlines()
    lines[7] = f"{lines[7].rpartition(',')[0]},{cell}"
    assert "line 8" in refusal_of(case.read, "\n".join(lines).encode())[1]


def test_a_missing_column_is_named(case):
    lines = predictions_csv(case.shape, IDS, case.values).decode().splitlines()
    file = "\n".join(line.rpartition(",")[0] for line in lines).encode()
    assert f"“{case.shape.columns[-1]}”" in refusal_of(case.read, file)[1]


def test_a_baselines_predictions_are_valid_however_wild_its_estimates(case):
    wild = np.eye(len(case.task.classes))[case.y.astype(int)] if case.task.classes else (case.y - 9) * 1e60
    for rule, _words in case.shape.baseline_rules(case.metric, case.y, wild):
        case.shape.check(rule(wild))
    with pytest.raises(Refusal):
        case.shape.check(np.column_stack([case.values, case.y]))


def test_it_can_be_judged_reported_and_pooled(case):
    usage = np.array([Usage.PUBLIC, Usage.PRIVATE] * (ROWS // 2), np.int8)
    solution, metric, task = Solution(case.task, IDS, case.y, usage), case.metric, case.task
    public = judge(solution, case.values, metric, side_choices(metric, task)).public
    assert sum(public.histogram.counts) == ROWS
    assert bool(public.reliability) != bool(case.shape.why_no_calibration(metric, public.histogram.edges))
    assert report(solution.private, task, metric, case.values).figures[metric.name] is not None
    files = [case.model(seed) for seed in range(5)]
    crowd = average_of_teams(solution.private, task, metric, files)
    assert metric.sort_key(crowd.score) <= metric.sort_key(crowd.median_team)
    assert bool(skills(solution.private, task, metric, "abcde", files)) == bool(
        public.reliability and not case.shape.levels
    )


def test_a_copy_is_found_and_honest_files_are_not(case):
    test = read_table(pa.table({"x": np.arange(ROWS) % 17}).to_pandas().to_csv(index=False).encode())
    files = [case.model(seed) for seed in (1, 2, 3, 1)]
    [finding] = find_copies(entries(files), test, case.shape).findings
    assert finding.sign is Sign.IDENTICAL


def test_the_instruction_keeps_the_tasks_words_as_text(case):
    classes = tuple(f"<b>{label}" for label in case.task.classes)
    task = replace(case.task, id_column="<b>id", target_column="<b>y", classes=classes)
    text = replace(case.shape, task=task).instruction_html
    assert "<code>&lt;b&gt;id</code>" in text
    assert "<b>" not in text
    assert "{" not in text


def test_numbers_keep_every_digit():
    values, shape = np.random.default_rng(0).normal(size=ROWS), shape_for(Needs.NUMBER, REGRESSION)
    values *= 10.0 ** np.arange(-25, 25).repeat(4)
    read = read_predictions(predictions_csv(shape, IDS, values), SubmissionSpec(REGRESSION, IDS), shape)
    assert np.array_equal(read.values, values)


@pytest.mark.parametrize(("task", "needs"), [(REGRESSION, Needs.SCORE), (BINARY, Needs.NUMBER)])
def test_an_installed_metric_may_pair_any_number_with_any_target(task, needs):
    case = Case(replace(get_metric("mse"), needs={task.kind: needs}), task)
    assert case.read(sample_csv(case.shape, IDS, case.y)).values == pytest.approx(case.y.mean(), rel=1e-5)


def test_a_shape_that_says_only_what_it_must_reads_its_columns_by_name():
    class Pair(Shape):
        needs, columns = "pair", ("low", "high")

        def instruction(self, **words):
            return ""

        def from_estimates(self, estimates, y, fitted):
            return np.column_stack([estimates, estimates])

    form, pair = SubmissionSpec(REGRESSION, IDS[:2]), Pair(REGRESSION)
    values = read_predictions(b"High,id,low\n4,r1,3\n2,r0,1\n", form, pair).values
    assert values.tolist() == [[1, 2], [3, 4]]
    assert pair.one_per_row(values).tolist() == [1.5, 3.5]
    assert not pair.suits(get_metric("mse"), values)
    assert refusal_of(read_predictions, b"id,low\nr0,1\nr1,3\n", form, pair)[0] == ["missing_columns"]
