"""Replacing the solution or the metric of a published competition."""

import re

import pytest
from sklearn import metrics

from competition.core.leases import claim_next
from competition.core.models import Job, Status
from competition.core.tasks import run_handler
from competition.corrections import actions
from competition.corrections.models import Correction
from competition.corrections.previews import pending_correction
from competition.leaderboards.models import Analysis
from competition.submissions import intake, judging, rescoring
from competition.submissions.models import PublicResult, Submission
from tests.support import data
from tests.support.cast import as_file, body_of, drain, error_codes
from tests.support.pages import form_values
from tests.support.teams import history, remaining


@pytest.fixture
def in_a_job(monkeypatch):
    """Batches of one submission, so that two are too many for a request."""
    monkeypatch.setattr(rescoring, "_BATCH", 6_000)
    monkeypatch.setattr(actions, "_MAX_PAUSE_SECONDS", 0)


def start(contest, **fields):
    if "solution" in fields:
        fields["solution"] = as_file(fields["solution"], "solution.csv")
    return contest.cast.teacher.send(f"{contest.path}/corrections", **fields)


def in_hand(contest):
    return contest.cast.teacher.get(f"{contest.path}/corrections").json()["in_hand"]


def switch(contest):
    response = contest.cast.teacher.post(f"{contest.path}/corrections/{in_hand(contest)['id']}/switch")
    assert response.status_code == 200, response.content


def shifted(contest, by):
    return contest.solution.assign(wage=contest.solution.wage + by)


def scores(contest, board="public"):
    return [round(row["score"], 6) for row in contest.rows(board) if not row["baseline"]]


def all_that_ann_sees(contest):
    ann, first = contest.cast.ann, history(contest, contest.cast.ann)[0]["id"]
    routes = ["", "/leaderboard", "/submissions", "/corrections", "/team", "/files/sample_submission.csv"]
    pages = ["/", "/data", "/leaderboard", "/submissions", f"/submissions/{first}", "/team"]
    bodies = [body_of(ann.get(contest.path + route)) for route in routes]
    bodies += [ann.web.get(contest.page + page).content for page in pages]
    return [re.sub(rb'value="\w{64}"|data-now="[^"]*"', b"", body) for body in bodies]


def test_a_new_solution_is_previewed_unseen_and_then_switched_at_once(cast, contest):
    contest.submit_off_by(cast.ann, 1, 5), contest.submit_off_by(cast.bob, 4, 2)
    ann, bob = (row["team"] for row in contest.rows())
    before = all_that_ann_sees(contest)
    response = start(contest, solution=shifted(contest, 6).iloc[::-1], note="Wages were net.")
    assert response.status_code == 202
    preview = response.json()["in_hand"]["preview"]
    moves = {
        board: [
            (m["team"], m["rank_before"], m["rank_after"], round(m["score_after"])) for m in preview[board]
        ]
        for board in ("public", "private")
    }
    assert moves == {
        "public": [(bob, 2, 1, 4), (ann, 1, 2, 25)],
        "private": [(ann, 2, 1, 1), (bob, 1, 2, 16)],
    }
    assert (preview["changed_labels"], preview["moved_rows"]) == (len(contest.solution), 0)
    assert all_that_ann_sees(contest) == before
    switch(contest)
    assert (scores(contest), scores(contest, "private")) == ([4, 25], [1, 16])
    assert remaining(contest, cast.ann) == 4
    assert "The solution was corrected. Wages were net." in cast.ann.web.get(f"{contest.page}/data").text
    assert contest.file("solution.csv").wage.tolist() == pytest.approx(shifted(contest, 6).wage.tolist())
    assert "Switched to a correction: The solution was corrected." in contest.log()


def test_discarding_leaves_no_trace_even_for_a_running_job(cast, contest, in_a_job):
    contest.submit(cast.ann), contest.submit(cast.bob)
    before = all_that_ann_sees(contest)
    correction_id = start(contest, metric="mae").json()["in_hand"]["id"]
    assert error_codes(start(contest, metric="rmse")) == ["correcting"]
    assert cast.teacher.patch(contest.path, metric="rmse", title="New").status_code == 409
    assert cast.teacher.delete(f"{contest.path}/corrections/{correction_id}").status_code == 204
    run_handler(claim_next(Job))
    assert PublicResult.objects.count() == 2
    assert all_that_ann_sees(contest) == before
    assert cast.teacher.post(f"{contest.path}/corrections/{correction_id}/switch").status_code == 404


def test_a_file_that_the_new_metric_cannot_take_is_listed_and_stops_counting(cast, binary_contest):
    contest, solution = binary_contest, binary_contest.solution
    good, weak = data.noisy(solution, 0.5), data.noisy(solution, 2)
    log_odds = good.assign(claim=10 * good.claim - 5)
    picked = contest.submit(cast.ann, log_odds)["id"]
    cast.ann.put(f"{contest.path}/finals", submissions=[picked])
    contest.submit(cast.ann, weak)
    only = contest.submit(cast.bob, log_odds)["id"]
    preview = start(contest, metric="brier").json()["in_hand"]["preview"]
    assert [file["submission"] for file in preview["unscorable"]] == [picked, only]
    assert [move["rank_after"] for move in preview["public"]] == [1, None]
    switch(contest)
    assert scores(contest, "private") == [
        round(data.oracle(metrics.brier_score_loss, solution, weak, "Private"), 6)
    ]
    refused = cast.ann.get(f"/submissions/{picked}").json()
    assert (refused["public_score"], refused["is_final"]) == (None, False)
    assert "between 0 and 1" in " ".join(refused["notes"])
    assert error_codes(cast.ann.put(f"{contest.path}/finals", submissions=[picked])) == ["invalid_pick"]
    contest.change(metric="auc")
    assert len(scores(contest)) == 2


@pytest.mark.parametrize(
    ("changes", "refitted"),
    [({"positive": "0"}, True), ({"metric": "accuracy"}, True), ({"ladder": True}, False)],
)
def test_a_preview_gives_no_score_to_a_baseline_that_will_be_fitted_again(
    cast, binary_contest, changes, refitted
):
    drain()
    assert start(binary_contest, **changes).status_code < 300
    preview = pending_correction(binary_contest.access(cast.teacher)).preview
    for moves in (preview.public, preview.private):
        assert {move.team for move in moves} == {"Constant", "Logit"}
        assert all(move.score_before is not None for move in moves)
        assert {(move.refitted, move.score_after is None) for move in moves} == {(refitted, refitted)}
    assert preview.unscorable == []


def test_the_sample_follows_the_metric_and_a_new_positive_class_is_scored_right(cast, binary_contest):
    contest = binary_contest
    assert contest.change(metric="f1")["task"]["needs"] == "label"
    assert set(contest.file("sample_submission.csv").claim) == {0}
    labels = data.noisy(contest.solution, 1).round().astype(int)
    contest.submit(cast.ann, labels)
    for positive in (0, 1):
        assert contest.change(positive=str(positive))["task"]["positive"] == str(positive)
        right = data.oracle(
            lambda y, p, positive=positive: metrics.f1_score(y, p, pos_label=positive),
            contest.solution,
            labels,
            "Private",
        )
        contest.submit(cast.bob, labels)
        assert scores(contest, "private") == [round(right, 6)] * 2
    told = cast.ann.get(f"{contest.path}/corrections").json()["items"]
    assert told[0]["summary"] == "The positive class is now “1”."


def test_what_cannot_be_scored_is_refused(cast, binary_contest):
    contest, solution = binary_contest, binary_contest.solution
    for fields in (
        {"solution": solution.iloc[1:]},
        {"solution": solution.assign(claim=solution.claim.where(solution.Usage == "Public", 0))},
        {"solution": solution.assign(Usage="Public")},
        {"solution": b""},
        {"solution": solution},
        {"metric": "mae"},
        {"metric": "unc"},
        {"metric": "no\0such"},
        {"quantile": 7},
        {"positive": "maybe"},
        {"side_metrics": ["auc"]},
        {"metric": "brier", "note": "\0"},
        {},
    ):
        assert start(contest, **fields).status_code == 422, fields
    assert cast.teacher.patch(contest.path, metric="mae", title="New").status_code == 422
    assert cast.teacher.patch(contest.path, public_share=0.5).status_code == 403
    assert (contest.competition.title, Correction.objects.count()) == ("Claims", 0)


def test_only_instructors_correct(cast, contest):
    one = f"{contest.path}/corrections/{start(contest, metric='mae').json()['in_hand']['id']}"
    for person, status in ((cast.assistant, 403), (cast.ann, 403), (cast.colleague, 404)):
        answers = [person.post(f"{one}/switch"), person.post(f"{one}/retry"), person.delete(one)]
        answers.append(person.send(f"{contest.path}/corrections", metric="rmse"))
        assert {answer.status_code for answer in answers} == {status}


def test_patching_the_metric_after_the_reveal_switches_at_once(cast, contest):
    file = data.noisy(contest.solution, 30)
    submission = contest.submit(cast.ann, file)
    contest.reveal()
    assert contest.change(metric="pinball", quantile=0.9)["metric"] == "pinball"
    right = data.oracle(
        lambda y, p: metrics.mean_pinball_loss(y, p, alpha=0.9), contest.solution, file, "Private"
    )
    assert cast.ann.get(f"/submissions/{submission['id']}").json()["private_score"] == pytest.approx(right)
    contest.change(metric="pinball", quantile=0.9)
    assert Correction.objects.count() == 1


def test_patches_build_on_one_that_is_still_being_rescored(cast, contest, in_a_job):
    contest.submit_off_by(cast.ann, 2, 1), contest.submit_off_by(cast.bob, 3, 1)
    assert contest.change(metric="mae")["metric"] == "mse"
    contest.change(metric="mse")
    assert in_hand(contest) is None
    contest.change(metric="mae")
    contest.change(side_metrics=["r2"])
    drain()
    assert scores(contest) == [2, 3]
    assert contest.competition.scoring.side_metric_names == ["r2"]


def test_uploads_during_a_job_end_right_and_no_board_is_ever_mixed(cast, contest, in_a_job, monkeypatch):
    for person, error in ((cast.ann, 5), (cast.bob, 6), (cast.cy, 7)):
        contest.submit_off_by(person, error, error)
    contest.change(metric="mae")
    arrivals, boards, progress = [(cast.ann, 2), (cast.bob, 3)], [], []

    def between_batches():
        if arrivals:
            person, error = arrivals.pop(0)
            contest.submit_off_by(person, error, error)
        elif not Submission.objects.filter(status=Status.PENDING):
            contest.upload(cast.cy, data.off_by(contest.solution, 4, 4))
        boards.append(scores(contest))
        progress.append(in_hand(contest)["progress"])

    monkeypatch.setattr(actions, "_let_uploads_go_first", between_batches)
    run_handler(claim_next(Job))
    assert boards == [[4, 36, 49], *[[4, 9, 49]] * 4]
    assert progress[:2] == pytest.approx([1 / 3, 2 / 3])
    assert scores(contest) == [2, 3, 7]
    drain()
    assert scores(contest) == scores(contest, "private") == [2, 3, 4]


def test_uploads_after_the_rescoring_are_in_the_preview_and_the_switch(cast, contest):
    contest.submit_off_by(cast.ann, 3, 3)
    start(contest, metric="mae")
    contest.submit_off_by(cast.ann, 2, 2)
    assert [
        move["score_after"] for move in in_hand(contest)["preview"]["public"] if not move["baseline"]
    ] == [2]
    correction_id = in_hand(contest)["id"]
    contest.submit_off_by(cast.bob, 5, 5)
    cast.teacher.post(f"{contest.path}/corrections/{correction_id}/switch")
    assert scores(contest) == [2, 5]


def test_a_switch_in_the_middle_of_intake_or_judging(cast, binary_contest, monkeypatch):
    contest, file = binary_contest, data.noisy(binary_contest.solution, 1)

    def switching_before_the_lock(module, metric):
        lock = module.locked
        monkeypatch.setattr(module, "locked", lambda row: (contest.change(metric=metric), lock(row))[1])

    switching_before_the_lock(intake, "brier")
    assert error_codes(contest.upload(cast.ann, file.assign(claim=file.claim + 1))) == ["out_of_range"]
    monkeypatch.undo()
    switching_before_the_lock(judging, "log_loss")
    right = data.oracle(metrics.log_loss, contest.solution, file, "Public")
    assert contest.submit(cast.ann, file)["public_score"] == pytest.approx(right, rel=1e-4)


def test_a_failed_or_lost_job_can_be_resumed(cast, contest, in_a_job):
    contest.submit_off_by(cast.ann, 2, 1), contest.submit_off_by(cast.bob, 3, 1)
    contest.change(metric="mae")
    claim_next(Job).finish(Status.FAILED)
    actions.resume_switches()
    assert (in_hand(contest)["status"], scores(contest)) == ("failed", [4, 9])
    cast.teacher.post(f"{contest.path}/corrections/{in_hand(contest)['id']}/retry")
    claim_next(Job).finish()
    actions.resume_switches()
    drain()
    assert scores(contest) == [2, 3]


def test_the_page_previews_and_switches_and_shows_private_scores_only_on_request(cast, contest):
    contest.submit_off_by(cast.ann, 2, 777)
    staff, page = cast.teacher.web, f"{contest.page}/manage/corrections"
    untouched = {"side_metrics": ["rmse", "mae", "r2"], "initial-side_metrics": ["rmse", "mae", "r2"]}
    values = form_values(staff.get(page)) | untouched
    assert "would change nothing" in staff.post(page, values).text
    preview = staff.post(page, values | {"metric": "mae"}, follow=True).text
    assert "Who moves" in preview
    assert "777.00" not in preview
    assert "777.00" in staff.get(f"{page}?board=private").text
    assert "is in force" in staff.post(f"{page}/{in_hand(contest)['id']}/switch", follow=True).text
    assert scores(contest) == [2]


def test_the_reveal_waits_for_an_ordered_switch_and_a_later_one_starts_analyses(cast, contest, in_a_job):
    contest.submit_off_by(cast.ann, 1, 1)
    contest.submit_off_by(cast.bob, 2, 2)
    contest.close()
    contest.change(metric="mae")
    assert error_codes(cast.teacher.post(f"{contest.path}/reveal")) == ["correcting"]
    drain()
    assert cast.teacher.post(f"{contest.path}/reveal").status_code == 200
    drain()
    contest.change(metric="mse")
    drain()
    done = Analysis.objects.filter(scoring=contest.competition.scoring).exclude(finished_at=None)
    kinds = {analysis.function.rpartition(".")[2] for analysis in done}
    assert kinds >= {"ranking", "class_analysis", "report"}
