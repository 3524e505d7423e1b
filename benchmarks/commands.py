"""Starting up, and memory at rest."""

import time

from benchmarks.stage import Stage, timed
from benchmarks.yardsticks import binary_solution, shuffled_predictions
from tests.support.data import to_csv


def starting(stage: Stage) -> None:
    site, solution = stage.site, binary_solution(1000)
    (site.folder / "solution.csv").write_bytes(to_csv(solution))
    (site.folder / "mine.csv").write_bytes(to_csv(shuffled_predictions(solution)))
    stage.results.seconds("`podium --help`", timed(lambda: site.run("--help"), 5), 0.3)
    score = ["score", "solution.csv", "mine.csv", "--metric", "auc"]
    stage.results.seconds("`podium score` on a small file", timed(lambda: site.run(*score), 5), 1.5)
    contest = stage.contest(10_000, teams=30, each=3)
    site.kill(site.server)
    stage.results.seconds("`podium serve` on an existing store", timed(site.serve), 4)
    for seed in range(6):
        upload = stage.teacher.upload(contest.path, shuffled_predictions(contest.solution, seed), expect=202)
        stage.teacher.judged(upload.json()["id"])
    time.sleep(2)
    megabytes = stage.megabytes()
    work, figure = "Memory of Podium's processes at rest, after use", f"{megabytes:.0f} MB"
    if "REDIS_URL" in site.environment:
        stage.results.show(work, figure)
    else:
        stage.results.show(work, figure, "500 MB", megabytes <= 500)
