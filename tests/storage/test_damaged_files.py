"""A damaged file is noticed, is rebuilt if it can be, and otherwise harms only itself."""

import io
import json
import os
import zipfile

import pytest
from django.core.management import call_command

from competition.core import storage
from competition.core.leases import process_due
from competition.core.models import Job
from competition.core.outages import StorageUnavailable
from competition.hosting import rebuilding, stored
from competition.ops.backups import tables
from competition.ops.backups.archive import verified_backup
from competition.simulations.models import Lab, Simulation
from competition.submissions.judging import judge_claimed
from competition.submissions.models import Submission
from tests.grading import schemes as s
from tests.storage.disk import doctor
from tests.support import data
from tests.support.cast import Contest, as_file, body_of, drain, error_codes, in_days

DAMAGED = ["stored_file_damaged"]


def correct(contest, by=1, switch=True):
    """Every true wage rises, so that everything is scored again."""
    teacher, solution = contest.cast.teacher, contest.solution.assign(wage=contest.solution.wage + by)
    response = teacher.send(f"{contest.path}/corrections", solution=as_file(solution, "solution.csv"))
    in_hand = s.succeeded(response).json()["in_hand"]
    if switch:
        s.succeeded(teacher.post(f"{contest.path}/corrections/{in_hand['id']}/switch"))
    return in_hand


def scores(contest):
    return [round(row["score"], 4) for row in contest.rows() if not row["baseline"]]


def restore(contest, sent, content=None):
    fields = {} if content is None else {"file": as_file(content)}
    return contest.cast.assistant.send(f"/submissions/{sent['id']}/restore-file", **fields)


def members(response):
    archive = zipfile.ZipFile(io.BytesIO(body_of(s.succeeded(response))))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def sent(cast, contest):
    """Ann's, Bob's and Cy's submissions, best first."""
    people = (cast.ann, cast.bob, cast.cy)
    return [contest.submit_off_by(person, 2 + n, 2 + n) for n, person in enumerate(people)]


@pytest.mark.parametrize("harm", ["zero", "halve", "remove"])
def test_predictions_are_rebuilt_from_the_upload(contest, sent, disk, harm):
    key = Submission.objects.get(pk=sent[0]["id"]).predictions
    getattr(disk, harm)(key)
    correct(contest)
    assert scores(contest) == [1, 4, 9]
    assert storage.is_intact(key)


@pytest.mark.parametrize("name", ["train.csv", "test.csv", "sample_submission.csv"])
def test_a_handed_out_file_is_rebuilt_from_the_instructors(cast, contest, disk, name):
    key = contest.competition.scoring.dataset.files[name]["key"]
    whole, before = disk.path(key).read_bytes(), disk.after_sweep()
    disk.halve(key)
    assert body_of(cast.ann.get(f"{contest.path}/files/{name}")) == whole
    assert disk.after_sweep() == before


def test_the_solution_and_the_ids_are_rebuilt_for_a_score(cast, contest, disk):
    predictions, scoring = data.off_by(contest.solution, 3, 3), contest.competition.scoring
    disk.zero(scoring.solution), disk.remove(scoring.dataset.ids)
    stored._solution.cache_clear(), stored._form.cache_clear()
    assert contest.submit(cast.ann, predictions)["public_score"] == 9


def test_a_fitted_baselines_predictions_are_rebuilt_too(contest, disk):
    drain()
    keys = list(Submission.objects.values_list("predictions", flat=True))
    assert keys
    for key in keys:
        disk.zero(key)
        assert storage.key_of(storage.read_stored(key)) == key


def test_a_large_table_is_rebuilt_by_one_job(cast, contest, disk, monkeypatch):
    monkeypatch.setattr(rebuilding, "_MAX_BYTES_IN_A_REQUEST", 10)
    disk.halve(contest.competition.scoring.dataset.files["train.csv"]["key"])
    for person in (cast.ann, cast.bob):
        assert "being made again" in person.get(f"{contest.path}/files/train.csv").text
    assert Job.objects.filter(handler="rebuild_data").count() == 1
    drain()
    assert cast.ann.get(f"{contest.path}/files/train.csv").status_code == 200


def test_what_cannot_be_rebuilt_is_refused_until_its_source_is_stored_again(cast, contest, disk):
    dataset = contest.competition.scoring.dataset
    disk.halve(dataset.files["train.csv"]["key"]), disk.zero(dataset.sources["data"]["key"])
    response = cast.ann.get(f"{contest.path}/files/train.csv")
    assert (response.status_code, error_codes(response)) == (409, DAMAGED)
    assert cast.ann.web.get(f"{contest.page}/data/train.csv").status_code == 409
    assert cast.ann.get(f"{contest.path}/files/test.csv").status_code == 200
    cast.draft(title="Wages again")
    assert cast.ann.get(f"{contest.path}/files/train.csv").status_code == 200


def test_a_damaged_corrected_solution_gives_no_score_and_blames_no_file(cast, contest, disk):
    correct(contest)
    disk.zero(contest.competition.scoring.solution)
    stored._solution.cache_clear()
    number = contest.upload(cast.ann).json()["id"]
    with pytest.raises(storage.DamagedFile):
        drain(jobs=False)
    assert not Submission.objects.get(pk=number).public_results.exists()


def test_simulated_tables_and_labs_are_drawn_again(cast, disk):
    fields = {"course": cast.course.slug, "title": "Curve", "deadline": in_days(7)}
    slug = s.succeeded(cast.teacher.send("/simulations", generator="curve", **fields)).json()["slug"]
    contest = Contest(cast, slug)
    train = contest.file("train.csv")
    disk.remove(Simulation.objects.get().table)
    disk.halve(contest.competition.scoring.dataset.files["train.csv"]["key"])
    assert contest.file("train.csv").equals(train)

    labs = f"/courses/{cast.course.slug}/labs"
    number = s.succeeded(cast.teacher.post(labs, title="Lab", generator="curve")).json()["id"]
    whole = members(cast.ann.get(f"{labs}/{number}/lab.zip"))
    disk.halve(Lab.objects.get().archive)
    assert members(cast.ann.get(f"{labs}/{number}/lab.zip")) == whole


def test_another_competitions_damage_does_not_stop_a_new_draft(cast, contest, disk):
    dataset = contest.competition.scoring.dataset
    disk.remove(dataset.fingerprint), disk.remove(dataset.sources["data"]["key"])
    cast.draft(title="Other", data=data.wages(seed=1))


def test_a_correction_goes_on_and_the_grades_wait_for_the_file(cast, contest, sent, disk):
    s.save(contest, s.bands({1: 1, 3: 0.5}, lift_near_ties=False))
    uploaded = disk.lose(sent[0])
    (listed,) = correct(contest)["preview"]["unscorable"]
    assert listed["submission"] == sent[0]["id"]
    assert "damaged" in listed["reason"]
    contest.reveal()
    assert scores(contest) == [4, 9]
    assert s.points(contest)["Ann"] is None
    refusal = s.release(contest).text
    assert "damaged" in refusal
    assert str(sent[0]["id"]) in refusal

    assert error_codes(restore(contest, sent[0])) == DAMAGED
    assert error_codes(restore(contest, sent[0], uploaded + b"\n")) == ["file"]
    assert restore(contest, sent[0], uploaded).json()["public_score"] == 1
    assert scores(contest) == [1, 4, 9]
    assert s.points(contest)["Ann"] == 100
    s.succeeded(s.release(contest))


def test_a_score_that_a_correction_lost_is_named_before_the_reveal(cast, contest, sent, disk):
    uploaded, told = disk.lose(sent[0]), f"are damaged: “{sent[0]['id']}”"
    contest.change(metric="mae")
    contest.close()
    assert told in cast.teacher.get(f"{contest.path}/status").json()["reveal_warnings"][0]
    for page in ("", "reveal"):
        assert told in cast.teacher.web.get(f"{contest.page}/manage/{page}").text
    restore(contest, sent[0], uploaded)
    assert cast.teacher.post(f"{contest.path}/reveal").json()["warnings"] == []


def test_invalidating_settles_it_too(cast, contest, sent, disk):
    s.save(contest, s.bands({1: 1, 3: 0.5}, lift_near_ties=False))
    disk.lose(sent[2])
    correct(contest)
    contest.reveal()
    assert s.release(contest).status_code == 409
    s.succeeded(cast.teacher.post(f"/submissions/{sent[2]['id']}/invalidate", reason="Its file is lost"))
    s.succeeded(s.release(contest))


def test_a_file_put_back_on_its_page_joins_the_correction_in_hand(cast, contest, sent, disk):
    uploaded, page = disk.lose(sent[0]), f"{contest.page}/manage/submissions/{sent[0]['id']}/restore-file"
    in_hand = correct(contest, switch=False)
    assert "damaged or missing" in cast.assistant.web.get(page).text
    assert cast.assistant.web.post(page, {"file": as_file(uploaded)}).status_code == 302
    assert "exactly what was uploaded" in cast.assistant.web.get(page).text
    assert cast.teacher.get(f"{contest.path}/corrections").json()["in_hand"]["preview"]["unscorable"] == []
    s.succeeded(cast.teacher.post(f"{contest.path}/corrections/{in_hand['id']}/switch"))
    assert scores(contest) == [1, 4, 9]


def test_ranks_and_the_debrief_go_on_for_the_rest(cast, contest, sent, disk):
    s.save(contest, s.bands({1: 1, 3: 0.5}, lift_near_ties=True))
    uploaded = disk.lose(sent[0])
    contest.reveal()
    drain()
    note = f"stored files are damaged: {sent[0]['id']}."

    def plausible():
        rows = [row for row in contest.rows("private") if not row["baseline"]]
        return [row["plausible_ranks"] for row in rows]

    assert plausible() == [None, [1, 2], [2, 3]]
    assert note in cast.bob.web.get(f"{contest.page}/leaderboard?board=private").text
    assert cast.bob.web.get(f"{contest.page}/debrief").text.count(note) == 2
    assert cast.bob.get(f"{contest.path}/debrief").json()["lost"] == [sent[0]["id"]]
    assert note in s.release(contest).text
    assert "damaged" in cast.ann.get(f"/submissions/{sent[0]['id']}/report").text

    s.succeeded(restore(contest, sent[0], uploaded))
    contest.rows("private"), drain()
    assert plausible() == [[1, 1], [2, 2], [3, 3]]
    s.succeeded(cast.ann.get(f"/submissions/{sent[0]['id']}/report"))
    s.succeeded(s.release(contest))


def test_the_only_teams_loss_is_named(cast, contest, disk):
    disk.lose(contest.submit(cast.ann))
    contest.reveal()
    drain()
    assert "stored files are damaged" in s.succeeded(cast.ann.web.get(f"{contest.page}/debrief")).text


def test_an_integrity_check_goes_on_for_the_rest(cast, contest, sent, disk):
    disk.lose(sent[1])
    s.succeeded(cast.teacher.post(f"{contest.path}/integrity"))
    drain()
    result = cast.teacher.get(f"{contest.path}/integrity").json()["result"]
    assert (result["teams"], result["lost"], result["unreadable"]) == (2, [sent[1]["id"]], 0)
    assert f"damaged: {sent[1]['id']}." in cast.teacher.web.get(f"{contest.page}/manage/integrity").text


def test_zips_go_on_for_the_rest(cast, contest, sent, disk):
    s.save(contest, s.report())
    s.succeeded(s.attach(contest, cast.ann, b"%PDF Ann's"))
    disk.lose(sent[0]), disk.zero(storage.key_of(b"%PDF Ann's"))
    assert error_codes(cast.ann.get(f"/submissions/{sent[0]['id']}/file")) == DAMAGED
    contest.reveal()
    for response, notes, uploads in [
        (cast.teacher.web.get(f"{contest.page}/manage/submissions.zip"), 1, 2),
        (cast.teacher.get(f"{contest.path}/grades/finals.zip"), 2, 2),
        (cast.ann.web.get("/account/data.zip"), 2, 0),
    ]:
        names = [name for name in members(response) if not name.startswith("baselines/")]
        assert sum(name.endswith(".DAMAGED.txt") for name in names) == notes
        assert any(name.endswith(f"{sent[0]['id']}-predictions.csv.DAMAGED.txt") for name in names)
        assert sum(name.endswith("predictions.csv") for name in names) == uploads


def test_a_team_climbs_the_ladder_past_a_lost_rung(cast, disk):
    contest = cast.contest(ladder=True)
    disk.lose(contest.submit_off_by(cast.ann, 5, 5))
    assert contest.submit_off_by(cast.ann, 6, 6)["public_score"] == 25
    assert contest.submit_off_by(cast.ann, 2, 2)["public_score"] == 4


def test_a_file_lost_before_its_first_score_fails_as_podiums_fault(cast, contest, disk):
    sent = contest.upload(cast.ann, data.off_by(contest.solution, 2, 2)).json()
    uploaded = disk.lose(sent)
    for _try in range(5):
        process_due(Submission, judge_claimed)
        Submission.objects.update(lease_until=None)
    assert cast.ann.get(f"/submissions/{sent['id']}").json()["status"] == "failed"
    s.succeeded(restore(contest, sent, uploaded))
    drain(jobs=False)
    assert scores(contest) == [4]


def test_a_backup_mends_what_it_can_and_names_the_rest(contest, sent, disk, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "snapshot", tables.transaction.atomic)  # the test's own has begun
    everything, (lost, mendable) = (
        disk.after_sweep(),
        Submission.objects.filter(pk__in=[s["id"] for s in sent[:2]]).order_by("pk"),
    )
    disk.lose(sent[0]), disk.zero(mendable.predictions)
    warnings = io.StringIO()
    call_command("backup", tmp_path / "backup.zip", stdout=io.StringIO(), stderr=warnings)
    assert warnings.getvalue().count(f"submission {lost.pk} in {contest.slug}") == 2
    with verified_backup(tmp_path / "backup.zip") as (archive, manifest):
        kept = {name.removeprefix("files/") for name in archive.namelist() if name.startswith("files/")}
        assert kept == everything - {lost.original, lost.predictions}
        assert lost.original in json.dumps(manifest["damaged"])


def test_the_doctor_reads_the_whole_store(contest, sent, disk):
    assert "Files     fine" in doctor()
    disk.lose(sent[0]), disk.halve(contest.competition.scoring.dataset.files["train.csv"]["key"])
    assert "amaged" not in doctor("--quick")
    lines = [line for line in doctor().splitlines() if line.startswith("Files")]
    assert sum(f"submission {sent[0]['id']} in wages" in line and "backup" in line for line in lines) == 2
    assert sum("the data of wages" in line and "rebuilt" in line for line in lines) == 1
    assert "rebuilt" not in doctor()


def test_a_large_file_is_hashed_once_until_it_is_written_to(disk, monkeypatch):
    key, hashed, hash_file = storage.store(b"x" * 2**21), [], storage._key_of_file
    os.utime(disk.path(key), (0, 0))
    monkeypatch.setattr(storage, "_TRUSTED_SECONDS", 1e12)
    monkeypatch.setattr(storage, "_key_of_file", lambda file: hashed.append(key) or hash_file(file))
    assert [storage.is_intact(key), storage.is_intact(key), len(hashed)] == [True, True, 1]
    disk.zero(key)
    assert not storage.is_intact(key)


def test_an_unmounted_store_is_an_outage_and_not_a_loss(disk):
    key = storage.store(b"anything")
    disk.folder.rename(disk.folder.with_name("elsewhere"))
    with pytest.raises(StorageUnavailable):
        storage.read_stored(key)
