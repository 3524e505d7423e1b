"""What the operator's commands refuse."""

from contextlib import nullcontext

import pytest
from django.core.management import CommandError, call_command, load_command_class

from competition.ops.backups import archive, tables
from tests.grading.schemes import attach, report, save


def test_a_backup_never_lacks_a_file_that_its_rows_name(
    cast, contest, tmp_path, monkeypatch, django_capture_on_commit_callbacks
):
    contest.submit(cast.ann)
    save(contest, report())
    assert attach(contest, cast.ann, b"By Ann alone").status_code == 201
    listing = archive.stored_keys

    def listed_after_anonymising():
        with django_capture_on_commit_callbacks(execute=True):
            cast.teacher.post(f"/courses/{cast.course.slug}/people/{cast.ann.user.pk}/anonymise")
        return listing()

    monkeypatch.setattr(tables, "snapshot", nullcontext)  # the test is one transaction already
    with monkeypatch.context() as racing, pytest.raises(CommandError, match="try again"):  # noqa: PT012
        racing.setattr(archive, "stored_keys", listed_after_anonymising)
        call_command("backup", tmp_path / "backup.zip")
    assert not list(tmp_path.iterdir())
    call_command("backup", tmp_path / "backup.zip")
    assert (tmp_path / "backup.zip").exists()


def test_no_abbreviation_starts_the_demo_in_the_real_data_folder():
    parser = load_command_class("competition.ops", "serve").create_parser("podium", "serve")
    assert parser.parse_args(["--demo"]).demo
    with pytest.raises(CommandError, match="unrecognized"):
        parser.parse_args(["--dem"])
