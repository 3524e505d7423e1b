"""Logs and error pages hold no label or token, whatever fails."""

import io
import logging
import subprocess
import sys
import warnings
from unittest.mock import patch

import pytest
from django.test import Client

from competition.core import celery
from competition.core.leases import process_due
from competition.core.logs import RedactingFormatter
from competition.submissions import judging
from competition.submissions.models import Submission
from tests.support.sites import ROOT

# Joined here, as a traceback shows the lines of the source.
SECRET = "".join(["731", "954"])


def crash(*arguments, **options):
    try:
        float(f"{SECRET},5")
    except ValueError as error:
        raise KeyError(SECRET) from error


@pytest.fixture
def log():
    """Reads what the site's own handler writes."""
    (handler,) = (one for one in logging.root.handlers if isinstance(one.formatter, RedactingFormatter))
    with patch.object(handler, "stream", io.StringIO()) as stream:
        yield stream.getvalue


def test_a_crash_in_a_page_or_in_the_api(cast, contest, log):
    for client in (cast.ann.web, cast.ann.api):
        client.raise_request_exception = False
    with patch("competition.handouts.queries.data_file", crash):
        page = cast.ann.web.get(f"{contest.page}/data/test.csv")
        answer = cast.ann.get(f"{contest.path}/files/test.csv")
    assert (page.status_code, answer.status_code) == (500, 500)
    assert log().count("KeyError") >= 2
    token = cast.ann.api.defaults["HTTP_AUTHORIZATION"].split()[1]
    for secret in (SECRET, token, cast.ann.web.cookies["podium_session"].value):
        assert secret not in log() + page.text + answer.text


@pytest.mark.parametrize("path", [f"/place/{SECRET}", f"/place/{SECRET}%C3%A9", f"/place/{SECRET}%0A"])
def test_a_crash_behind_a_secret_link(db, log, path):
    with patch("competition.web.views.joining.place_with_secret", crash):
        page = Client(raise_request_exception=False).get(path)
    assert "Internal Server Error: /place/<secret>" in log()
    assert SECRET not in log() + page.text


def test_a_crash_in_judging(cast, contest, log):
    submission = contest.upload(cast.ann).json()["id"]
    with patch.object(judging, "Ladder", crash):
        process_due(Submission, judging.judge_claimed)
    assert f"Submission {submission} failed on attempt 1" in log()
    assert SECRET not in log() + cast.ann.get(f"/submissions/{submission}").text


def test_a_crash_that_celery_reports(db, log):
    with patch.object(celery, "wake_lanes", crash):
        celery.app.tasks["podium.wake"].apply(["core.Job"])
    assert "raised unexpected: KeyError" in log()
    assert SECRET not in log()


@pytest.mark.thorough
def test_a_crash_and_a_warning_in_the_process_of_a_job():
    program = (
        "from unittest.mock import patch; import django; django.setup(); import tests.leaks.test_logs as t\n"
        "from competition.core import job_process as child\n"
        "with patch('competition.core.tasks.run_handler', t.warn_and_crash),"
        " patch.object(child, '_end_with_parent'): child.main(7, 1)"
    )
    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    for kept in ("Job 7 failed", "KeyError", "UserWarning", "test_logs.py"):
        assert kept in result.stderr
    assert SECRET not in result.stderr + result.stdout


def warn_and_crash(claim):
    warnings.warn(f"An odd cell:\n{SECRET}", stacklevel=1)
    crash()
