import io
import zipfile
from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone
from sklearn.metrics import mean_squared_error

from competition.core.uploads import RECEIVED_AT
from competition.submissions.models import Submission
from tests.support import data
from tests.support.cast import body_of, drain


def call(person, method, follow=False, **fields):
    path, body = f"/api/v1/competitions.CompetitionApiService/{method}", {"competitionName": "wages"} | fields
    response = person.api.post(path, body, "application/json")
    return person.api.get(response["Location"]) if follow else response


class Sending:
    def __init__(self, person, predictions):
        self.person, self.content = person, data.to_csv(predictions)
        self.ticket = call(
            person, "StartSubmissionUpload", fileName="p.csv", contentLength=len(self.content)
        ).json()

    def put(self, content=None, **meta):
        client = Client(enforce_csrf_checks=True)
        return client.put(self.ticket["createUrl"], content or self.content, **meta).status_code

    def create(self, person=None, **fields):
        return call(
            person or self.person, "CreateSubmission", blobFileTokens=self.ticket["token"], **fields
        ).json()


@pytest.fixture
def good(contest):
    return data.noisy(contest.solution, 20)


def test_repeating_any_step_makes_one_submission(cast, contest, good):
    sending = Sending(cast.ann, good)
    assert "has not arrived" in sending.create()["message"]
    assert [sending.put(), sending.put(), sending.put(sending.content.replace(b"1", b"2"))] == [200] * 3
    first = sending.create(submissionDescription="x" * 600)
    assert "cut to 500" in first["message"]
    assert sending.create(submissionDescription="later")["ref"] == first["ref"]
    drain(jobs=False)
    (item,) = call(cast.ann, "ListSubmissions").json()["submissions"]
    expected = data.oracle(mean_squared_error, contest.solution, good, "Public")
    assert (item["status"], float(item["publicScore"])) == ("COMPLETE", float(f"{expected:.5g}"))
    assert item["description"] == "x" * 500
    assert call(cast.ann, "GetSubmissionLimits").json()["numAllowedNow"] == 4
    assert body_of(call(cast.ann, "DownloadSubmission", True, submissionId=item["ref"])) == sending.content


def test_the_deadline_goes_by_the_last_byte(cast, contest, good):
    deadline = timezone.now() + timedelta(minutes=5)
    contest.change(deadline=deadline.isoformat())
    in_time, held_back = Sending(cast.ann, good), Sending(cast.bob, good)
    with time_machine.travel(deadline + timedelta(minutes=1)):
        in_time.put(**{RECEIVED_AT: deadline - timedelta(seconds=1)})
        held_back.put()
        assert Submission.objects.entries().get().pk == in_time.create()["ref"]
        said = contest.upload(cast.bob).json()["errors"][0]["message"]
        assert held_back.create() == {"code": 400, "message": said}


def test_an_upload_that_is_never_collected_spends_quota(cast, contest, good):
    contest.change(daily_limit=1)
    first, second = Sending(cast.ann, good), Sending(cast.ann, good)
    first.put()
    second.put()
    assert "today's limit of 1" in second.create()["message"]
    assert Submission.objects.entries().count() == 1


def test_a_ticket_is_for_one_whole_file_from_one_person(cast, good):
    sending, revoked, old = (Sending(person, good) for person in (cast.ann, cast.cy, cast.ann))
    assert sending.put(sending.content[:-3]) == 400
    cast.cy.user.tokens.all().delete()
    assert revoked.put() == 401
    with time_machine.travel(timezone.now() + timedelta(hours=3)):
        assert old.put() == 400
    assert not Submission.objects.entries().exists()
    sending.put()
    assert "no such upload" in sending.create(cast.bob)["message"]


def test_private_scores_wait_for_the_reveal(cast, contest):
    ref = contest.submit_off_by(cast.ann, 2, 3)["id"]
    contest.submit_off_by(cast.bob, 3, 1)

    def scores(person, **fields):
        return [row["score"] for row in call(person, "GetLeaderboard", **fields).json()["submissions"]]

    for person in (cast.ann, cast.teacher):
        assert scores(person) == ["4.0", "9.0"]
        assert call(person, "GetSubmission", ref=ref).json()["privateScore"] == ""
    assert call(cast.bob, "GetSubmission", ref=ref).status_code == 400
    assert cast.bob.get(f"/kaggle/submissions/{ref}/p.csv").status_code == 400
    assert scores(cast.ann, pageSize=1, pageToken="1") == ["9.0"]
    contest.reveal()
    assert list(map(float, scores(cast.ann))) == pytest.approx([1, 9])
    assert scores(cast.ann, overridePublic=True) == ["4.0", "9.0"]
    assert float(call(cast.ann, "GetSubmission", ref=ref).json()["privateScore"]) == pytest.approx(9)


def test_the_solution_is_not_handed_out(cast, contest):
    archive = zipfile.ZipFile(io.BytesIO(body_of(call(cast.teacher, "DownloadDataFiles", True))))
    assert archive.namelist() == ["train.csv", "test.csv", "sample_submission.csv"]
    assert "for the course's staff" in call(cast.ann, "DownloadDataFile", fileName="solution.csv").text
    assert call(cast.outsider, "ListCompetitions").json()["competitions"] == []
    for method in ("ListDataFiles", "DownloadDataFiles", "GetLeaderboard", "StartSubmissionUpload"):
        assert "no such competition" in call(cast.outsider, method).json()["message"]


def test_malformed_calls_and_revoked_tokens_are_refused(cast, contest):
    for method, fields in [
        ("GetSubmission", {"ref": 10**30}),
        ("ListDataFiles", {"competitionName": "a\0"}),
        ("ListDataFiles", {"pageToken": "x"}),
        ("DownloadDataFile", {"fileName": "../a/b"}),
        ("StartSubmissionUpload", {"contentLength": 10**12}),
        ("CreateSubmission", {}),
        ("CreateCodeSubmission", {}),
    ]:
        assert call(cast.ann, method, **fields).json()["code"] == 400
    cast.ann.user.tokens.all().delete()
    assert call(cast.ann, "ListCompetitions").status_code == 401
