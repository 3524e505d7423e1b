import gzip
import io
import zipfile
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.core import mail
from django.utils import timezone

from competition.core.leases import due
from competition.corrections import actions
from competition.corrections.proposals import propose
from competition.hosting.models import Competition
from competition.hosting.stored import solution_of
from competition.publishing.tasks import record_pulse, reveal_all_due
from competition.submissions import rescoring
from competition.submissions.models import Submission
from tests.grading import schemes
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes, in_days
from tests.support.outcomes import later_files, private_scores, supply
from tests.support.pages import form_values

TRAIN, TEST, TRUTH = later_files(data.wages(260), "wage", 60)


@pytest.fixture
def later(cast):
    return cast.contest(train=TRAIN, test=TEST, target="wage", outcomes="later")


def off_by(errors, truth=TRUTH):
    return truth.assign(wage=truth.wage + errors)


def reveal(contest):
    return contest.cast.teacher.post(f"{contest.path}/reveal")


def test_from_forecasts_to_the_reveal(cast, later):
    later.submit(cast.ann, off_by(1))
    sent = later.upload(cast.ann, off_by(np.repeat([2, 4], 30)))
    assert (sent.status_code, sent.json()["status"], sent.json()["is_final"]) == (
        202,
        "awaiting_outcomes",
        True,
    )
    assert not due(Submission).exists()
    assert later.upload(cast.ann, TRUTH[1:]).status_code == 422
    drain()
    assert {row["state"] for row in cast.ann.get(f"{later.path}/baselines").json()["items"]} == {
        "awaiting_outcomes"
    }
    later.close()
    assert (reveal(later).status_code, error_codes(reveal(later))) == (409, ["awaiting_outcomes"])

    assert supply(later, TRUTH[:30]).json()["known_rows"] == 30
    own = cast.ann.get(f"/submissions/{sent.json()['id']}").json()
    assert (own["status"], own["public_score"], own["private_score"]) == ("scored", None, None)
    assert cast.ann.get(later.path).json()["rows_left_out"] is None
    assert "30 of the 60" in reveal(later).json()["warnings"][0]
    assert private_scores(later) == {"Ann": pytest.approx(4)}
    assert sum(row["baseline"] for row in later.rows("private")) == 2
    assert "30 of the 60 test rows have no outcome" in cast.ann.web.get(f"{later.page}/leaderboard").text

    assert supply(later, TRUTH.sample(frac=1, random_state=0)).json()["known_rows"] == 60
    assert private_scores(later) == {"Ann": pytest.approx(10)}
    drain()
    assert cast.ann.get(f"{later.path}/debrief").json()["teams"][0]["private_score"] == pytest.approx(10)


def test_pages_work_at_every_stage(cast, later):
    own = later.submit(cast.ann, off_by(1))["id"]
    shared = ["/", "/data", "/submissions", "/leaderboard", "/baselines", "/debrief", f"/submissions/{own}"]
    staff = [
        f"/manage/{tab}"
        for tab in ("", "checkup", "outcomes", "submissions", "corrections", "integrity", "grades")
    ]
    staff += [
        f"{page}?board=private" for page in ("/leaderboard", "/debrief", "/ceremony", f"/submissions/{own}")
    ]
    for step in (later.close, lambda: supply(later, TRUTH[:1]), later.reveal):
        step()
        assert cast.teacher.post(f"{later.path}/integrity").status_code < 300
        drain()
        for person, pages in ((cast.ann, shared), (cast.teacher, staff)):
            for page in pages:
                assert person.web.get(later.page + page).status_code == 200, page


def test_grades_wait_for_outcomes_and_go_by_the_latest_file(cast, later):
    linear = {"baseline": {"name": "linear"}, "points": 10}
    parts = [{"kind": kind, "title": kind} | linear for kind in ("line", "solo_line")]
    assert cast.teacher.put(f"{later.path}/grades/scheme", parts=parts).status_code == 200
    for student, errors in ((cast.ann, (500, 1)), (cast.bob, (1, 500))):
        for error in errors:
            later.submit(student, off_by(error))
    drain()
    assert cast.teacher.web.get(f"{later.page}/manage/grades").status_code == 200
    assert schemes.release(later).status_code >= 400

    supply(later, TRUTH)
    later.reveal()

    assert schemes.release(later).status_code == 204
    assert sorted(schemes.points(later).values()) == [0, 0, 20]


def test_kaggles_client_is_told_that_a_waiting_file_is_complete(cast, later):
    later.submit(cast.ann, TRUTH)

    def call(name):
        return cast.ann.post(f"/competitions.CompetitionApiService/{name}", competitionName=later.slug).json()

    (sent,) = call("ListSubmissions")["submissions"]
    assert (sent["status"], sent["errorDescription"], sent["publicScore"]) == ("COMPLETE", "", "")
    assert call("GetLeaderboard")["submissions"] == []


def test_a_part_may_repeat_but_not_contradict(cast, later):
    supply(later, TRUTH[:30])
    version = later.competition.current_scoring_id

    assert "nothing changed" in supply(later, TRUTH[:10]).json()["notes"][0]
    assert supply(later, TRUTH[:10].assign(wage=np.nan)).json()["known_rows"] == 30
    refused = supply(later, off_by(1)[28:])
    assert error_codes(refused) == ["outcomes_differ"]
    assert "2 rows" in refused.text
    assert error_codes(supply(later, TRUTH[:1].assign(Usage="Public"))) == ["outcomes_differ"]
    assert error_codes(supply(later, TRUTH[30:].assign(id=TRUTH.id + 1))) == ["unknown_ids"]
    assert error_codes(supply(later, pd.concat([TRUTH, TRUTH]))) == ["repeated_ids"]
    assert supply(later, TRUTH[30:].assign(wage="soon")).status_code == 422
    assert supply(later, TRUTH[["id"]]).status_code == 422
    assert supply(later, TRUTH, cast.assistant).status_code == 403
    assert later.competition.current_scoring_id == version


def test_a_correction_revises_and_withdraws_outcomes(cast, later):
    later.submit(cast.ann, TRUTH)
    supply(later, TRUTH[:11])
    later.reveal()
    revised = TRUTH[:2].assign(wage=[TRUTH.wage[0] + 10, np.nan])

    in_hand = cast.teacher.send(f"{later.path}/corrections", solution=as_file(revised)).json()["in_hand"]
    assert in_hand["preview"]["changed_labels"] == 2
    assert private_scores(later) == {"Ann": 0}
    assert supply(later, TRUTH[20:]).status_code == 409
    cast.teacher.post(f"{later.path}/corrections/{in_hand['id']}/switch")
    assert private_scores(later) == {"Ann": pytest.approx(10)}

    emptied = cast.teacher.send(f"{later.path}/corrections", solution=as_file(TRUTH.assign(wage=np.nan)))
    assert error_codes(emptied) == ["no_scores"]


def test_parts_that_come_while_a_job_scores_add_up(cast, later, monkeypatch):
    later.submit(cast.ann, off_by(np.repeat([2, 4], 30)))
    later.close()
    with monkeypatch.context() as patch:
        patch.setattr(rescoring, "_BATCH", 1)
        assert supply(later, TRUTH[:30]).json()["status"] == "scoring"
        later.cast.teacher.get(f"{later.path}/status")
        assert supply(later, TRUTH[30:]).json()["known_rows"] == 60
        assert error_codes(reveal(later)) == ["still_scoring"]
    drain()

    assert not actions.open_correction(later.competition)
    assert private_scores(later) == {"Ann": pytest.approx(10)}


def test_public_outcomes_make_a_board_but_the_latest_still_counts(cast, later):
    later.submit(cast.ann, off_by(1))
    later.submit(cast.ann, off_by(3))
    supply(later, TRUTH[:20].assign(Usage="Public"))

    assert [row["score"] for row in later.rows(person=cast.ann)] == [1]
    assert later.competition.outcomes_known_at is None
    supply(later, TRUTH[20:])
    assert private_scores(later) == {"Ann": pytest.approx(9)}


def test_nobody_gets_extra_time_once_the_answer_is_known(cast, later):
    later.change(late_days=3)
    later.submit(cast.bob, off_by(2))
    team = later.competition.teams.get().pk
    assert (
        cast.teacher.patch(f"{later.path}/teams/{team}/exceptions", extension=in_days(9)).status_code == 200
    )
    later.close()
    assert later.submit(cast.bob, off_by(1))["days_late"] == 0

    assert "have ended" in supply(later, TRUTH).json()["notes"][0]

    for student in (cast.ann, cast.bob):
        assert error_codes(later.upload(student, TRUTH)) == ["closed"]
    assert error_codes(
        cast.teacher.patch(f"{later.path}/teams/{team}/exceptions", extension=in_days(10))
    ) == ["extension"]
    assert reveal(later).status_code == 200
    assert [(row["score"], row["days_late"]) for row in later.rows("private")] == [(pytest.approx(1), 0)]


def test_outcomes_before_the_deadline_warn_or_close(cast, later):
    assert "Uploads are open" in supply(later, TRUTH[:30]).json()["notes"][0]
    assert later.submit(cast.ann, off_by(1))["status"] == "scored"

    page = cast.teacher.web.post(f"{later.page}/manage/outcomes", {"file": as_file(TRUTH), "close": "on"})

    assert page.status_code == 302
    assert error_codes(later.upload(cast.ann, TRUTH)) == ["closed"]


def test_one_class_so_far_holds_the_reveal_and_shows_students_nothing(cast):
    train, test, truth = later_files(data.claims(260), "claim", 60)
    seen = []
    for title, labels in (("One", [0, 0, 0, 0]), ("Two", [0, 1, 0, 1])):
        contest = cast.contest(title=title, train=train, test=test, metric="auc", outcomes="later")
        own = contest.submit(cast.ann, truth.assign(claim=np.linspace(0.1, 0.9, 60)))["id"]
        contest.close()
        state = supply(contest, truth[:4].assign(claim=labels)).json()
        view = cast.ann.get(f"/submissions/{own}").json()
        told = [each["summary"] for each in cast.ann.get(f"{contest.path}/corrections").json()["items"]]
        seen.append(
            (told, {key: value for key, value in view.items() if key not in ("id", "received_at", "team")})
        )
        assert error_codes(supply(contest, truth[4:5].assign(claim=2))) == ["unknown_labels"]
        assert (bool(state["problem"]), reveal(contest).status_code) == (
            (True, 409) if title == "One" else (False, 200)
        )

    assert seen[0] == seen[1]


def test_an_outcome_that_the_metric_cannot_take_is_refused(cast):
    contest = cast.contest(
        train=TRAIN.assign(wage=TRAIN.wage.where(TRAIN.index > 0, 0)),
        test=TEST,
        metric="mape",
        outcomes="later",
    )

    assert "Outcomes like the training rows" in cast.teacher.get(f"{contest.path}/checkup").text
    assert "leave its outcome empty" in supply(contest, TRUTH[:2].assign(wage=[0, 5])).text
    assert supply(contest, TRUTH[:2].assign(wage=[np.nan, 5])).json()["known_rows"] == 1


def test_a_timed_reveal_waits_for_every_outcome_and_says_so_once(cast, later, settings):
    settings.EMAIL_HOST = "mail.example.org"
    later.submit(cast.ann, off_by(1))
    past = timezone.now() - timedelta(hours=2)
    record_pulse()
    Competition.objects.update(deadline=past, reveal_at=past)
    Submission.objects.update(received_at=past - timedelta(hours=1))
    for part in (None, None, TRUTH[:30]):
        if part is not None:
            supply(later, part)
        reveal_all_due()
        drain()
        assert "waits for outcomes" in cast.teacher.get(f"{later.path}/status").json()["reveal_hold"]
    assert sum("waits for outcomes" in letter.body for letter in mail.outbox) == 1

    supply(later, TRUTH[30:])
    reveal_all_due()

    assert later.competition.revealed_at


def test_weights_are_told_before_any_outcome_and_used_after(cast):
    contest = cast.contest(train=TRAIN, test=TEST, outcomes="later", weight_column="education")
    assert cast.ann.get(contest.path).json()["structure"]["weight_column"] == "education"
    contest.submit(cast.ann, off_by(errors := np.arange(60)))
    supply(contest, TRUTH)

    assert private_scores(contest) == {"Ann": pytest.approx(np.average(errors**2, weights=TEST.education))}


@pytest.mark.parametrize("feature", ["weight", "usage"])
def test_a_feature_beside_the_outcomes_is_no_weight_or_usage(cast, feature):
    train, test = (each.rename(columns={"education": feature}) for each in (TRAIN, TEST))
    contest = cast.contest(train=train, test=test, outcomes="later")
    contest.submit(cast.ann, off_by(errors := np.arange(60)))
    supply(contest, test.assign(wage=TRUTH.wage))

    assert private_scores(contest) == {"Ann": pytest.approx(np.mean(errors**2))}


def test_a_feature_in_a_solution_without_ids_is_no_weight(cast):
    train, test = (each.drop(columns="id").rename(columns={"education": "weight"}) for each in (TRAIN, TEST))
    contest = cast.draft(train=train, test=test, solution=test.assign(wage=TRUTH.wage))

    assert solution_of(contest.competition.scoring).weights is None


def test_a_labelled_test_file_without_ids_can_have_its_usage_corrected(cast):
    test = TEST.drop(columns="id").assign(wage=TRUTH.wage, Usage=["Public", "Private"] * 30)
    scoring = cast.contest(train=TRAIN.drop(columns="id"), test=test, target="wage").competition.scoring
    corrected = test.assign(Usage=["Public", "Private", "Private"] * 20).to_csv(index=False).encode()

    assert len(solution_of(propose(scoring, scoring, {}, corrected).scoring).public.rows) == 20


def test_each_of_several_targets_may_come_in_its_own_part(cast):
    train, test, truth = TRAIN, TEST.drop(columns="experience"), TRUTH.assign(experience=TEST.experience)
    contest = cast.contest(train=train, test=test, target=["wage", "experience"], outcomes="later")
    contest.submit(cast.ann, truth.assign(wage=truth.wage + 2, experience=truth.experience + 4))
    contest.close()

    assert supply(contest, truth[["id", "wage"]]).json()["problem"]
    assert not supply(contest, truth[["experience", "id"]][:9]).json()["problem"]
    assert private_scores(contest) == {"Ann": pytest.approx(10)}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"outcomes": "now"}, "files"),
        ({"test": TEST.assign(wage=1.0)}, "target_in_test"),
        ({"solution": TRUTH}, "outcomes"),
        ({"public_share": 0.5}, "public_share"),
        ({"disguise": True}, "disguise"),
        ({"ladder": True}, "ladder"),
        ({"metric": "mase"}, None),
        ({"metric": "formula", "formula": "p - y"}, None),
    ],
)
def test_what_cannot_work_is_refused_before_publishing(cast, fields, code):
    made = cast.create(**{"train": TRAIN, "test": TEST, "target": "wage", "outcomes": "later"} | fields)
    if code:
        assert error_codes(made) == [code]
    else:
        assert cast.teacher.post(f"/competitions/{made.json()['slug']}/publish").status_code == 422


@pytest.mark.parametrize(
    ("fields", "is_known"),
    [
        ({"train": TRAIN, "test": TEST}, False),
        ({"train": TRAIN, "test": TEST}, True),
        ({"data": pd.concat([TRAIN, TEST]).drop(columns="id")}, False),
        ({"data": data.panel(4, 20), "target": "sales", "horizon": 2}, False),
    ],
)
def test_clones_and_exports_keep_the_rows_and_the_outcomes(cast, fields, is_known):
    later = cast.contest(**fields, outcomes="later")
    if is_known:
        supply(later, TRUTH[:40])
    archive = zipfile.ZipFile(io.BytesIO(body_of(cast.teacher.get(f"{later.path}/export"))))
    files = {name.split(".")[0]: as_file(archive.read(name), name) for name in archive.namelist()}
    imported = cast.teacher.send("/competition-files", definition=files.pop("competition"), **files)
    cloned = cast.teacher.send(f"{later.path}/clone", course=cast.course.slug, days=7)

    for made in (imported, cloned):
        assert made.status_code == 201, made.text
        details = cast.teacher.get(
            f"/competitions/{made.json().get('competition', made.json())['slug']}"
        ).json()
        assert (details["outcomes"], details["has_public_board"]) == ("now" if is_known else "later", False)
        pd.testing.assert_frame_equal(Contest(cast, details["slug"]).solution, later.file("solution.csv"))


@pytest.mark.parametrize("targets", [["wage"], ["wage", "experience"]])
def test_a_formula_is_tried_on_the_training_rows(cast, targets):
    fields = {"metric": "formula", "formula": "education * abs(p - y)", "outcomes": "later"}
    draft = cast.draft(train=TRAIN, test=TEST.drop(columns=targets[1:]), target=targets, **fields)
    scores = [score for _, score in cast.teacher.get(f"{draft.path}/checkup").json()["formula_trial"]]
    means = [(TRAIN.education * (TRAIN[name] - TRAIN[name].mean()).abs()).mean() for name in targets]
    assert scores[::4] == pytest.approx(means)
    assert scores[0] > scores[2] > scores[3] == 0


def test_a_team_enters_one_forecast_unless_more_are_allowed(cast, later):
    both = [later.submit(cast.ann, off_by(error))["id"] for error in (-50, 50)]
    assert error_codes(cast.ann.put(f"{later.path}/finals", submissions=both)) == ["too_many_picks"]

    fields = {"data": data.panel(4, 20), "target": "sales", "horizon": 2}
    assert cast.draft(outcomes="later", final_picks=2, **fields).competition.final_picks == 2
    ordinary = cast.draft(**fields)
    assert ordinary.competition.final_picks == 2
    assert ordinary.change(outcomes="later")["final_picks"] == 1


def test_the_form_gives_one_final_pick_too(cast):
    files = {"train": as_file(gzip.compress(data.to_csv(TRAIN)), "pay.csv.gz"), "test": as_file(TEST)}
    page = cast.teacher.web.post(f"/courses/{cast.course.slug}/new", files, follow=True)
    cast.teacher.web.post(page.redirect_chain[-1][0], form_values(page))
    assert Competition.objects.values_list("title", "final_picks").get() == ("pay", 1)


def test_no_on_time_forecast_is_picked_with_hindsight(cast, later, time_machine):
    def pick(*ids):
        return cast.ann.put(f"{later.path}/finals", submissions=ids).status_code

    later.change(late_days=2)
    low, high = (later.submit(cast.ann, off_by(error))["id"] for error in (-50, 50))
    assert pick(low) == 200
    time_machine.move_to(in_days(7.5))
    late = later.submit(cast.ann, off_by(0))["id"]
    assert [pick(high), pick(), pick(low), pick(late)] == [403, 403, 200, 200]
