"""What the site says and keeps of a board's units, periods and tails."""

import pyarrow as pa
import pytest

from competition.core.storage import read_stored, store
from competition.corrections.actions import start_correction
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from scoring.dependence import Dependence
from tests.support import data
from tests.support.cast import body_of, drain

PANEL = {"data": data.panel(30, 40), "target": "sales", "unit_column": "firm", "time_column": "year"}


@pytest.mark.parametrize("split", ["automatic", "random"])
def test_pages_say_that_a_panel_is_allowed_for_after_a_correction_too(cast, split):
    contest = cast.contest(**PANEL, split=split)
    sent = [contest.submit(cast.ann, data.noisy(contest.solution, error))["id"] for error in (1, 2)]
    corrected = contest.solution[["id", "sales"]].assign(sales=contest.solution.sales + 1)
    start_correction(contest.access(cast.teacher), {}, data.to_csv(corrected), automatic=True)
    drain()
    assert contest.file("solution.csv").sales.equals(corrected.sales)
    assert contest.file("solution.csv").iloc[:, 2:].equals(contest.solution.iloc[:, 2:])
    contest.reveal()
    pages = (
        f"{contest.page}/leaderboard",
        f"{contest.page}/submissions/compare?first={sent[0]}&second={sent[1]}",
    )
    for page in pages:
        cast.ann.web.get(page)
        drain()
        assert "rows of one unit, and of nearby periods, being alike" in cast.ann.web.get(page).text


def test_a_few_rows_decide_in_place_of_an_interval(cast, contest):
    wild = data.noisy(contest.solution, 1)
    wild.iloc[contest.solution.Usage.eq("Private").argmax(), 1] += 500
    sent = [contest.submit(cast.ann, wild)["id"], contest.submit(cast.bob)["id"]]
    contest.reveal()
    drain()
    rows = [row for row in contest.rows("private") if not row["baseline"]]
    assert [row["few_rows_decide"] for row in rows] == [False, True]
    exported = data.from_csv(body_of(cast.teacher.get(f"{contest.path}/leaderboard.csv", board="private")))
    assert exported.few_rows_decide.dropna().tolist() == [False, True]
    assert rows[1]["interval"][0] < rows[1]["score"] < rows[1]["interval"][1]
    assert cast.ann.web.get(f"{contest.page}/leaderboard").text.count("A few rows decide this score") == 1
    page = f"{contest.page}/submissions/compare?first={sent[0]}&second={sent[1]}"
    assert "A few rows decide this score" in cast.teacher.web.get(page).text


@pytest.mark.parametrize(
    ("split", "column", "kept"), [("time", "year", "periods"), ("group", "firm", "units")]
)
def test_the_first_release_s_blocks_become_periods_or_units(cast, split, column, kept):
    contest = cast.contest(**PANEL, split=split, split_column=column)
    scoring = contest.competition.scoring
    table = pa.ipc.open_file(read_stored(scoring.solution)).read_all()
    old, sink = (
        table.select(["ids", "y", "usage"]).append_column("blocks", table[kept]),
        pa.BufferOutputStream(),
    )
    with pa.ipc.new_file(sink, old.schema) as writer:
        writer.write_table(old)
    Scoring.objects.filter(pk=scoring.pk).update(solution=store(bytes(sink.getvalue())))
    count = getattr(Dependence.of(solution_of(scoring).private), kept)
    assert Dependence.of(solution_of(contest.competition.scoring).private) == Dependence(
        **{"units": 1, kept: count}
    )
