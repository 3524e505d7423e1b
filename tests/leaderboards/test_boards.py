"""The rules of the two boards. An error of e on a board's rows gives an MSE of e² there."""

from itertools import product

import pytest

from tests.support import data
from tests.support.cast import body_of, drain, error_codes


def standings(rows):
    return [(row["rank"], round(row["score"], 6)) for row in rows]


def pick(contest, person, *submissions):
    return person.put(f"{contest.path}/finals", submissions=[submission["id"] for submission in submissions])


def test_the_public_board_has_each_teams_best_and_no_row_without_a_score(cast, contest):
    for error in (3, 1, 2):
        contest.submit_off_by(cast.ann, error, 9)
    contest.submit_off_by(cast.bob, 2, 0)
    contest.upload(cast.cy)
    rows = contest.rows(person=cast.bob)
    assert [(row["rank"], row["score"], row["entries"], row["mine"]) for row in rows] == [
        (1, 1, 3, False),
        (2, 4, 1, True),
    ]
    assert cast.bob.get(f"{contest.path}/leaderboard", limit=1, offset=1).json()["rows"] == rows[1:]


def test_higher_is_better_where_the_metric_says_so(cast, binary_contest):
    for person, error in ((cast.ann, 5), (cast.bob, 0.01), (cast.bob, 50)):
        binary_contest.submit(person, data.noisy(binary_contest.solution, error))
    binary_contest.reveal()
    for board in ("public", "private"):
        assert [(row["mine"], row["score"] == 1) for row in binary_contest.rows(board, cast.bob)] == [
            (True, True),
            (False, False),
        ]


def test_equal_shown_scores_share_a_rank_earliest_first(cast, contest):
    contest.submit_off_by(cast.cy, 3, 0)
    contest.submit_off_by(cast.bob, 2.000002, 0)
    contest.submit_off_by(cast.ann, 2.000001, 0)
    contest.submit_off_by(cast.bob, 2.0000001, 0)
    rows = contest.rows(person=cast.bob)
    assert standings(rows) == [(1, 4), (1, 4), (3, 9)]
    assert rows[0]["mine"]


def test_the_private_board_has_full_precision_shared_ranks_and_movement(cast, contest):
    dee = cast.student("dee")
    for person, public, private in [
        (cast.ann, 1, 3),
        (cast.bob, 2, 1.0000002),
        (cast.cy, 3, 1.0000001),
        (dee, 4, 3),
    ]:
        contest.submit_off_by(person, public, private)
    contest.reveal()
    rows = contest.rows("private", cast.ann)
    assert [(row["rank"], row["movement"]) for row in rows] == [(1, 2), (2, 0), (3, -2), (3, 1)]
    assert rows[0]["score"] == pytest.approx(1.0000001**2, rel=1e-11)


@pytest.mark.parametrize(
    ("picked", "counted"),
    [([], 25), ([2], 9), ([3], 1), ([0, 1], 25), ([2, 3], 1), ([0], 25)],
)
def test_the_best_private_score_among_the_final_picks_counts(cast, contest, picked, counted):
    sent = [contest.submit_off_by(cast.ann, *errors) for errors in [(1, 6), (2, 5), (3, 3), (4, 1)]]
    pick(contest, cast.ann, sent[3])
    assert pick(contest, cast.ann, *(sent[index] for index in picked)).status_code == 200
    contest.reveal()
    assert standings(contest.rows("private")) == [(1, counted)]


def test_which_picks_are_refused(cast, contest):
    own = [contest.submit(cast.ann) for _ in range(3)]
    elsewhere = cast.contest().submit(cast.ann)
    assert error_codes(pick(contest, cast.ann, *own)) == ["too_many_picks"]
    for foreign in (contest.submit(cast.bob), elsewhere, {"id": 10**30}):
        assert pick(contest, cast.ann, foreign).status_code == 404
    cast.teacher.post(f"/submissions/{own[0]['id']}/invalidate", reason="Copied")
    assert error_codes(pick(contest, cast.ann, own[0])) == ["invalid_pick"]
    contest.close()
    assert error_codes(pick(contest, cast.ann, own[1])) == ["closed"]


def test_staff_uploads_are_shown_if_marked_and_never_ranked(cast, contest):
    contest.submit_off_by(cast.ann, 2, 2)
    contest.submit_off_by(cast.teacher, 1, 1, description="OLS", on_board=True)
    hidden = contest.submit_off_by(cast.assistant, 3, 3, description="Forest")
    contest.submit_off_by(cast.bob, 4, 4, on_board=True)
    assert [(row["rank"], row["baseline"]) for row in contest.rows(person=cast.ann)] == [
        (None, True),
        (1, False),
        (2, False),
    ]
    assert cast.ann.get(f"/submissions/{hidden['id']}").status_code == 404
    cast.teacher.patch(f"/submissions/{hidden['id']}", on_board=True)
    contest.reveal()
    assert standings(contest.rows("private", cast.ann)) == [(None, 1), (1, 4), (None, 9), (2, 16)]


def test_invalidating_needs_a_reason_is_logged_and_can_be_undone(cast, contest):
    contest.submit_off_by(cast.ann, 3, 3)
    best = contest.submit_off_by(cast.ann, 1, 1)
    pick(contest, cast.ann, best)
    route = f"/submissions/{best['id']}"
    assert cast.ann.delete(route).status_code == 405
    assert cast.ann.post(f"{route}/invalidate", reason="Oops").status_code == 403
    assert cast.assistant.post(f"{route}/invalidate", reason=" ").status_code == 422
    cast.assistant.post(f"{route}/invalidate", reason="Used the test labels")
    assert cast.ann.get(route).json()["invalidated_reason"] == "Used the test labels"
    assert standings(contest.rows()) == standings(contest.rows("private")) == [(1, 9)]
    assert cast.ann.post(f"{route}/reinstate").status_code == 403
    cast.teacher.post(f"{route}/reinstate")
    assert standings(contest.rows()) == standings(contest.rows("private")) == [(1, 1)]
    assert contest.log()[:2] == [
        f"Reinstated submission {best['id']}.",
        f"Invalidated submission {best['id']}: Used the test labels",
    ]


def test_every_change_to_the_rules_is_logged(contest):
    contest.change(daily_limit=7, final_picks=2, rules="No *peeking*")
    contest.reveal()
    log = contest.log()
    assert log[0] == "Revealed the private leaderboard."
    assert log[1].startswith("Changed “deadline” from")
    assert log[2:4] == ["Changed “submissions a day” from 5 to 7.", "Edited the rules."]


def test_exports_have_real_names_as_text(cast, contest):
    cast.ann.user.name = '=HYPERLINK("x")'
    cast.ann.user.save()
    contest.upload(cast.ann, data.off_by(contest.solution, 2, 3))
    drain(jobs=False)
    for board, score in (("public", 4), ("private", 9)):
        table = data.from_csv(body_of(cast.teacher.web.get(f"{contest.page}/leaderboard.csv?board={board}")))
        assert (table.names[0], table.emails[0]) == ('\'=HYPERLINK("x")', "ann@example.org")
        assert table.score[0] == pytest.approx(score)


def test_staff_see_and_search_the_class_lists_name(cast, contest):
    cast.course.memberships.filter(user=cast.ann.user).update(listed_name="Annabel Archer")
    contest.submit(cast.ann)
    contest.submit(cast.bob)
    page = cast.teacher.web.get(f"{contest.page}/manage/submissions", {"q": "archer"})
    assert [view.author for view in page.context["views"]] == ["Annabel Archer"]


def test_every_window_is_a_slice_of_the_whole_board(cast, contest):
    for error, person in enumerate((cast.ann, cast.bob, cast.cy), 1):
        contest.submit_off_by(person, error, 0)
    cast.bob.patch(f"{contest.path}/team", name="Bäume ✓")
    for person in (cast.ann, cast.bob, cast.cy, cast.teacher):
        whole = contest.rows(person=person)
        assert whole[1]["team"] == "Bäume ✓"
        for offset, limit in product((0, 1, 2, 3, 10**30), (0, 1, 2, 10**30)):
            window = person.get(f"{contest.path}/leaderboard", offset=offset, limit=limit).json()
            assert (window["rows"], window["total"]) == (whole[offset:][:limit], 3)
