"""The same promises in S3, on a running site, and in the first release's data folder."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends

from competition.core import storage
from competition.core.file_usage import rows_naming_files
from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import body_of, error_codes, in_days
from tests.support.services import wait_for


@pytest.fixture
def in_s3(disk, bucket, settings, monkeypatch):
    for name, value in bucket.items():
        monkeypatch.setenv(name, value)
    options = {"bucket_name": bucket["PODIUM_S3_BUCKET"], "endpoint_url": bucket["PODIUM_S3_ENDPOINT"]}
    backend = {"BACKEND": "competition.core.s3.BucketStorage", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"default": backend}


def test_in_s3_damage_is_noticed_and_unused_files_go(in_s3, cast, disk):
    def spoil(key):
        default_storage.save(storage.storage_name(key), ContentFile(b"spoilt"))

    draft = cast.draft()
    dataset, path = draft.competition.scoring.dataset, f"{draft.path}/files/train.csv"
    assert disk.after_sweep() == {key for key, _model, _pk in rows_naming_files()}
    whole = body_of(cast.teacher.get(path))
    spoil(dataset.files["train.csv"]["key"])
    assert body_of(cast.teacher.get(path)) == whole

    spoil(dataset.files["train.csv"]["key"]), storage.delete_stored(dataset.sources["data"]["key"])
    assert error_codes(cast.teacher.get(path)) == ["stored_file_damaged"]
    cast.teacher.delete(draft.path)
    assert disk.after_sweep() == set()


def test_in_s3_an_upload_is_stored_whole_and_a_failed_checksum_is_damage(in_s3, cast, contest):
    assert contest.upload(cast.ann).status_code == 202
    submission = Submission.objects.get()
    assert storage.is_intact(submission.original)
    assert storage.is_intact(submission.predictions)
    # The bytes change inside the bucket, under the checksum that it took when they came.
    objects = s3_backends[DEFAULT_ACCOUNT_ID]["aws"].buckets["podium"].keys
    objects[storage.storage_name(submission.predictions)].value = b"spoilt"
    assert not storage.is_intact(submission.predictions)


@pytest.mark.thorough
def test_a_running_site_deletes_a_drafts_files_by_itself(site):
    (teacher,) = site.add_users("teacher", instructor=True)
    course = teacher.call("POST", "/courses", 201, json={"name": "Econometrics", "timezone": "UTC"}).json()
    fields = {"course": course["slug"], "title": "Wages", "metric": "mse", "target": "wage"}
    files = {"data": ("table.csv", data.to_csv(data.wages()))}
    teacher.call("POST", "/competitions", 201, data=fields | {"deadline": in_days(7)}, files=files)

    def stored():
        return list(site.folder.glob("data/files/??/*"))

    assert len(stored()) >= 7
    teacher.call("DELETE", "/competitions/wages", 204)
    wait_for(lambda: not stored(), "the files to go")


@pytest.mark.thorough
def test_the_first_releases_folder_is_backed_up_before_its_upgrade_and_keeps_its_files(new_site, tmp_path):
    site = new_site()
    folder = site.folder / "data"
    zipfile.ZipFile(Path(__file__).parents[1] / "stores/0.1.0/data-folder.zip").extractall(folder)
    with closing(sqlite3.connect(folder / "podium.sqlite3")) as database:
        number, key = database.execute("SELECT id, original FROM submissions_submission").fetchone()
        rows = "".join(database.iterdump())
    (folder / "files" / storage.storage_name(key)).unlink()
    assert f"submission {number} in" in site.run("backup", tmp_path / "backup.zip").stderr

    named = {path for path in folder.glob("files/??/*") if path.name in rows}
    site.run("migrate")
    assert f"submission {number} in" in site.run("doctor", "--delete-unused", check=False).stdout
    assert set(folder.glob("files/??/*")) == named
