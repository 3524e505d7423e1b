"""A file goes when nothing uses it any longer, and never before."""

import re
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F

from competition.core import file_cleanup, storage
from competition.core.file_usage import holding_files, review_files, rows_naming_files
from competition.core.models import FileReview
from competition.hosting import drafts, preparation
from competition.ops.backups import archive, tables
from competition.submissions import intake
from scoring.limits import Limits
from tests.grading import schemes as s
from tests.storage.disk import doctor
from tests.support import data
from tests.support.cast import as_file, drain, in_days
from tests.support.pages import form_values

pytestmark = pytest.mark.django_db


def named():
    return {key for key, _model, _pk in rows_naming_files()}


def in_another_thread(function):
    """With a database connection of its own, as another process would have."""

    def run():
        try:
            function()
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


@contextmanager
def elsewhere(start):
    """Another request is inside `start()`, a context manager, for as long as this lasts."""
    inside, leave = threading.Event(), threading.Event()

    def stay():
        with start():
            inside.set()
            leave.wait(30)

    thread = in_another_thread(stay)
    assert inside.wait(30)
    try:
        yield
    finally:
        leave.set()
        thread.join()


@contextmanager
def uploading(content):
    """A request that has stored the bytes. It goes on to write their row."""
    with holding_files():
        storage.hold_file(storage.key_of(content))
        yield


def test_a_deleted_draft_takes_its_files_but_not_those_it_shares(cast, contest, disk):
    before = disk.after_sweep()
    draft = cast.draft(title="The same table")
    draft.submit(cast.teacher)
    assert len(disk.after_sweep() - before) >= 6
    s.succeeded(cast.teacher.delete(draft.path))
    assert disk.after_sweep() == before
    assert not FileReview.objects.exists()


def test_replaced_data_goes(cast, disk):
    draft = cast.draft()
    draft.submit(cast.teacher)
    old = disk.after_sweep()
    s.succeeded(cast.teacher.send(f"{draft.path}/data", data=as_file(data.wages(700, 1)), target="wage"))
    assert disk.after_sweep() == named()
    assert not old & named()


def test_refused_uploads_leave_nothing(cast, disk, monkeypatch):
    assert cast.create(target="absent").status_code == 422
    assert disk.after_sweep() == set()

    contest = cast.contest(daily_limit=1)
    read = intake.read_upload

    def as_another_takes_the_quota(content, scoring):
        monkeypatch.undo()
        contest.submit_off_by(cast.ann, 1, 1)
        return read(content, scoring)

    monkeypatch.setattr(intake, "read_upload", as_another_takes_the_quota)
    assert contest.upload(cast.ann).status_code == 429
    assert disk.after_sweep() == named()


def test_an_accepted_upload_writes_no_review(cast, contest, disk, transactional_db):
    disk.after_sweep()
    assert contest.upload(cast.ann).status_code == 202
    assert not FileReview.objects.exists()


def test_a_draft_deleted_while_its_job_runs_leaves_nothing(cast, disk, monkeypatch):
    monkeypatch.setattr(drafts, "SMALL_DATA", Limits(rows=10))
    draft, check_up = cast.draft(), preparation.check_up

    def deleted_meanwhile(*arguments, **options):
        s.succeeded(cast.teacher.delete(draft.path))
        return check_up(*arguments, **options)

    monkeypatch.setattr(preparation, "check_up", deleted_meanwhile)
    drain()
    assert disk.after_sweep() == set()


def test_files_between_the_two_screens_stay_for_a_day(cast, disk):
    web, content = cast.teacher.web, data.to_csv(data.wages())
    first, second = (
        person.web.post(f"/courses/{course.slug}/new", {"data": as_file(content, "wages.csv")}).url
        for person, course in [(cast.teacher, cast.course), (cast.colleague, cast.other_course)]
    )
    assert disk.after_sweep() == {storage.key_of(content)}
    assert web.post(first, form_values(web.get(first)) | {"target": "wage"}).status_code == 302
    s.succeeded(cast.teacher.delete("/competitions/wages"))
    assert disk.after_sweep() == {storage.key_of(content)}
    assert cast.colleague.web.get(second).status_code == 200
    assert FileReview.objects.update(due_at=F("due_at") - timedelta(days=1)) == 1
    assert disk.after_sweep() == set()
    assert "Upload them again" in cast.colleague.web.get(second).text


def test_after_a_term_the_store_holds_what_rows_name_and_no_key_is_undeclared(cast, disk):
    fields = {"course": cast.course.slug, "title": "Curve", "deadline": in_days(7)}
    s.succeeded(cast.teacher.send("/simulations", generator="curve", **fields))
    labs = f"/courses/{cast.course.slug}/labs"
    for title in ("Kept", "Deleted"):
        lab = s.succeeded(cast.teacher.post(labs, title=title, generator="curve")).json()
    s.succeeded(cast.teacher.delete(f"{labs}/{lab['id']}"))
    contest = cast.contest()
    s.save(contest, s.report())
    for person in (cast.ann, cast.bob):
        contest.submit(person)
        s.succeeded(s.attach(contest, person, f"%PDF {person.user.name}".encode()))
    drain()
    corrections = f"{contest.path}/corrections"
    discarded = cast.teacher.send(
        corrections, solution=as_file(contest.solution.assign(wage=contest.solution.wage + 1))
    )
    s.succeeded(cast.teacher.delete(f"{corrections}/{discarded.json()['in_hand']['id']}"))
    # Under this metric the sample submission changes, and the baselines are fitted again.
    in_hand = s.succeeded(cast.teacher.send(corrections, metric="mae")).json()["in_hand"]
    s.succeeded(cast.teacher.post(f"{corrections}/{in_hand['id']}/switch"))
    s.succeeded(cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise"))
    drain()

    ever_stored = set(storage.stored_keys())
    assert disk.after_sweep() == named()
    assert storage.key_of(b"%PDF Ann") in ever_stored - named()
    rows = b"".join(
        line for model in apps.get_models() if model is not FileReview for line in tables.dump(model)
    )
    assert set(re.findall("[0-9a-f]{64}", rows.decode())) & ever_stored == named()


def test_a_file_stays_while_another_request_holds_the_same_bytes(cast, disk):
    draft, content = cast.draft(), data.to_csv(data.wages())
    with elsewhere(lambda: uploading(content)):
        s.succeeded(cast.teacher.delete(draft.path))
        assert storage.key_of(content) in disk.after_sweep()
    assert disk.after_sweep() == set()


def test_an_upload_keeps_its_files_between_storing_them_and_writing_its_row(cast, contest, disk, monkeypatch):
    record = intake._record

    def swept_meanwhile(access, submission, *rest):
        keys, taken = {submission.original, submission.predictions}, []

        def try_their_locks():
            for key in keys:
                with file_cleanup.try_exclusive_lock(file_cleanup.lock_name(key)) as is_free:
                    taken.append(is_free)

        in_another_thread(try_their_locks).join()
        assert taken == [False, False]
        record(access, submission, *rest)

    monkeypatch.setattr(intake, "_record", swept_meanwhile)
    assert contest.submit(cast.ann)["status"] == "scored"


def test_bytes_stored_during_their_deletion_are_kept(disk, monkeypatch, transactional_db):
    key, writers, swept = storage.store(b"shared"), [], threading.Event()
    review_files([key])

    def upload():
        with holding_files():
            storage.store(b"shared")
            swept.wait(30)

    def delete_as_an_upload_comes(key):
        writers.append(in_another_thread(upload))
        writers[0].join(0.2)  # it would be done by now, did it not wait
        storage.delete_stored(key)

    monkeypatch.setattr(file_cleanup, "delete_stored", delete_as_an_upload_comes)
    file_cleanup.delete_unused_files()
    swept.set()
    writers[0].join()
    assert storage.read_stored(key) == b"shared"


def test_a_backup_keeps_the_files_of_its_moment(cast, disk, tmp_path, monkeypatch, transactional_db):
    draft = cast.draft()
    files, list_keys = disk.after_sweep(), archive.stored_keys

    def deleted_after_the_snapshot():
        s.succeeded(cast.teacher.delete(draft.path))
        in_another_thread(file_cleanup.delete_unused_files).join()
        return list_keys()

    monkeypatch.setattr(archive, "stored_keys", deleted_after_the_snapshot)
    assert archive.write_backup(tmp_path / "backup.zip") == []
    with archive.verified_backup(tmp_path / "backup.zip") as (zipped, _manifest):
        assert {f"files/{key}" for key in files} <= set(zipped.namelist())
    assert disk.after_sweep() == set()


def test_files_that_this_database_never_knew_go_only_when_asked(cast, disk):
    stray = storage.store(b"left by a crash")
    assert disk.after_sweep() == {stray}
    assert "Is it the right one" in doctor("--delete-unused")
    cast.draft()
    assert "Unused files deleted: 1." in doctor("--delete-unused")
    assert set(storage.stored_keys()) == named()
