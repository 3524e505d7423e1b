"""A fixed cast and a running competition, for tests in this process.

No worker runs here: `drain()` does the waiting work, by the same code.
"""

import json
from datetime import timedelta
from functools import cached_property

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from competition.accounts.actions import create_user, issue_token
from competition.core.leases import claim_next, due
from competition.core.models import Job
from competition.core.tasks import run_handler
from competition.courses.actions import create_course
from competition.courses.models import Membership, Role
from competition.hosting.access import competition_access
from competition.hosting.models import Competition
from competition.notices.models import OutgoingMail
from competition.notices.sending import send_outgoing
from competition.submissions.judging import judge_claimed
from competition.submissions.models import Submission
from tests.support import data


def drain(jobs=True):
    """Unlike a worker, this lets a crash reach the test."""
    while due(Submission).exists() or (jobs and (due(Job).exists() or due(OutgoingMail).exists())):
        while claim := claim_next(Submission):
            judge_claimed(claim)
        if jobs and (claim := claim_next(Job)):
            run_handler(claim)
        if jobs and (claim := claim_next(OutgoingMail)):
            send_outgoing(claim)


def in_days(days):
    return (timezone.now() + timedelta(days=days)).isoformat()


def body_of(response):
    return b"".join(response.streaming_content) if response.streaming else response.content


def error_codes(response):
    return [error["code"] for error in response.json()["errors"]]


def as_file(content, name="predictions.csv"):
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else data.to_csv(content))


class Person:
    """A user, with the API (`get`, `post`, `send`…) and a signed-in browser (`web`)."""

    def __init__(self, name, course=None, role=Role.STUDENT, **flags):
        self.user = create_user(f"{name}@example.org", name.title())
        vars(self.user).update(flags)
        self.user.save()
        if course:
            Membership.objects.create(course=course, user=self.user, role=role)

    @cached_property
    def api(self):
        return Client(headers={"Authorization": f"Bearer {issue_token(self.user, 'test')}"})

    @cached_property
    def web(self):
        client = Client()
        client.force_login(self.user)
        return client

    def get(self, path, **query):
        return self.api.get(f"/api/v1{path}", query)

    def send(self, path, headers=None, **fields):
        """Multipart."""
        return self.api.post(f"/api/v1{path}", fields, headers=headers)

    def post(self, path, **body):
        return self._json("POST", path, body)

    def patch(self, path, **body):
        return self._json("PATCH", path, body)

    def put(self, path, **body):
        return self._json("PUT", path, body)

    def delete(self, path):
        return self.api.delete(f"/api/v1{path}")

    def _json(self, method, path, body):
        return self.api.generic(method, f"/api/v1{path}", json.dumps(body), "application/json")


class Cast:
    """Ann, Bob and Cy study in the course. The outsider is in none, and the colleague teaches another."""

    def __init__(self):
        self.teacher = Person("teacher", is_instructor=True)
        self.course = create_course(self.teacher.user, "Econometrics", "Europe/Paris")
        self.assistant = Person("assistant", self.course, Role.ASSISTANT)
        self.ann, self.bob, self.cy = (self.student(name) for name in ("ann", "bob", "cy"))
        self.outsider = Person("outsider")
        self.colleague = Person("colleague", is_instructor=True)
        self.other_course = create_course(self.colleague.user, "Statistics", "UTC")

    def student(self, name):
        return Person(name, self.course)

    def create(self, **fields):
        """The API's answer to a new competition; by default MSE on generated wages."""
        fields = {
            "course": self.course.slug,
            "title": "Wages",
            "metric": "mse",
            "deadline": in_days(7),
        } | fields
        if "train" not in fields:
            fields = {"data": data.wages(), "target": "wage"} | fields
        files = {
            role: as_file(fields[role], f"{role}.csv")
            for role in ("data", "train", "test", "solution")
            if role in fields
        }
        return self.teacher.send("/competitions", **fields | files)

    def draft(self, **fields):
        response = self.create(**fields)
        assert response.status_code == 201, response.content
        return Contest(self, response.json()["slug"])

    def contest(self, **fields):
        contest = self.draft(**fields)
        response = self.teacher.post(f"{contest.path}/publish")
        assert response.status_code == 200, response.content
        return contest


class Contest:
    """A competition, driven through the API. Jobs such as fitting baselines wait for a full `drain()`."""

    def __init__(self, cast, slug):
        self.cast, self.slug = cast, slug
        self.path, self.page = f"/competitions/{slug}", f"/c/{slug}"

    @property
    def competition(self):
        return Competition.objects.get(slug=self.slug)

    @cached_property
    def solution(self):
        return self.file("solution.csv")

    def access(self, person):
        return competition_access(person.user, self.slug)

    def file(self, name):
        return data.from_csv(body_of(self.cast.teacher.get(f"{self.path}/files/{name}")))

    def upload(self, person, predictions=None, headers=None, **fields):
        """The API's answer; nothing is scored yet."""
        content = data.noisy(self.solution, 1) if predictions is None else predictions
        return person.send(f"{self.path}/submissions", headers, file=as_file(content), **fields)

    def submit(self, person, predictions=None, **fields):
        """The scored submission."""
        response = self.upload(person, predictions, **fields)
        assert response.status_code == 202, response.content
        drain(jobs=False)
        return person.get(f"/submissions/{response.json()['id']}").json()

    def submit_off_by(self, person, public, private, **fields):
        return self.submit(person, data.off_by(self.solution, public, private), **fields)

    def change(self, **settings):
        response = self.cast.teacher.patch(self.path, **settings)
        assert response.status_code == 200, response.content
        return response.json()

    def close(self):
        self.change(deadline=in_days(-1))

    def reveal(self):
        self.close()
        response = self.cast.teacher.post(f"{self.path}/reveal")
        assert response.status_code == 200, response.content

    def rows(self, board="public", person=None):
        response = (person or self.cast.teacher).get(f"{self.path}/leaderboard", board=board)
        assert response.status_code == 200, response.content
        return response.json()["rows"]

    def log(self):
        return [
            line["text"]
            for line in self.cast.teacher.get(f"/courses/{self.cast.course.slug}/log").json()["items"]
        ]


@pytest.fixture
def cast(db):
    return Cast()


@pytest.fixture
def contest(cast):
    """Open, with no submission yet: MSE on wages."""
    return cast.contest()


@pytest.fixture
def binary_contest(cast):
    """Open, with no submission yet: AUC on claims."""
    return cast.contest(title="Claims", data=data.claims(), target="claim", metric="auc")
