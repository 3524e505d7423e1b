"""Reading, checking and scoring a file with no server, beside the plain script."""

from functools import partial

from benchmarks.stage import Results, spelled, timed
from benchmarks.yardsticks import binary_solution, plain_script, shuffled_predictions
from scoring.feedback import judge
from scoring.matching import SubmissionSpec, read_solution
from scoring.metrics import get_metric
from scoring.predictions import read_predictions
from scoring.shapes import shape_for
from scoring.solution import Solution
from scoring.task import Needs
from tests.support.data import to_csv

CASES: list[tuple[str, int, bool, dict[str, str], int | None]] = [
    ("10,000 rows", 10_000, False, {}, None),
    ("1M rows, integer ids", 1_000_000, False, {}, 6),
    ("1M rows, text ids", 1_000_000, True, {}, 3),
    ("1M rows, semicolons and decimal commas", 1_000_000, False, {"sep": ";", "decimal": ","}, 3),
]


def podium(solution: Solution, form: SubmissionSpec, file: bytes) -> float:
    """All that the plain script computes: `mcb` is its isotonic fit, and the diagram its curve."""
    values = read_predictions(file, form, shape_for(Needs.SCORE, form.task)).values
    sides = [get_metric(name) for name in ("log_loss", "brier", "mcb")]
    return judge(solution, values, get_metric("auc"), sides).public.score


def scoring(results: Results) -> None:
    for name, rows, text_ids, spelling, goal in CASES:
        table = binary_solution(rows, text_ids)
        file = shuffled_predictions(table).to_csv(index=False, **spelling).encode()
        solution = read_solution(to_csv(table), get_metric("auc"))
        ours = partial(podium, solution, SubmissionSpec(solution.task, solution.ids), file)
        theirs = partial(plain_script, table, file, **spelling)
        if ours() != float(f"{theirs():.5g}"):
            raise RuntimeError("The scores differ")
        taken, script = timed(ours, 7), timed(theirs, 3)
        figure = f"{spelled(taken)}, {script / taken:.1f}× the script's speed"
        results.show(
            f"Read, check and score {name}",
            figure,
            f"{goal}×" if goal else "",
            goal and script / taken >= goal,
        )
