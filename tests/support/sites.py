"""Real `podium serve` and `podium worker` processes, driven over HTTP."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support import data
from tests.support.cast import in_days
from tests.support.services import free_port, wait_for

ROOT = Path(__file__).parents[2]


class Remote:
    """One user's API client."""

    def __init__(self, site, email, token, password_link):
        self.site, self.email, self.token, self.password_link = site, email, token, password_link

    def call(self, method, path, expect=None, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        response = requests.request(
            method, f"{self.site.url}/api/v1{path}", headers=headers, timeout=90, **options
        )
        assert expect in (None, response.status_code), response.text
        return response

    def get(self, path, **query):
        return self.call("GET", path, 200, params=query).json()

    def table(self, path):
        return data.from_csv(self.call("GET", path, 200).content)

    def upload(self, path, predictions, **options):
        content = predictions if isinstance(predictions, bytes) else data.to_csv(predictions)
        return self.call(
            "POST", f"{path}/submissions", files={"file": ("predictions.csv", content)}, **options
        )

    def judged(self, submission_id):
        def finished():
            submission = self.get(f"/submissions/{submission_id}")
            return submission if submission["status"] != "pending" else None

        return wait_for(finished, f"submission {submission_id} to be scored")


class Site:
    def __init__(self, folder, command=(sys.executable, ROOT / "manage.py"), **environment):
        self.folder, self.command, self.port = folder, command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        own = ("DATABASE_URL", "PODIUM_", "AWS_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        self.environment = inherited | {"PODIUM_DATA_DIR": str(folder / "data")} | environment
        self.processes = []
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "output.log").touch()

    @property
    def output(self):
        return (self.folder / "output.log").read_text()

    def run(self, *arguments, check=True):
        command = [*self.command, *arguments]
        result = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        assert result.returncode == 0 or not check, result.stderr
        return result

    def start(self, *arguments):
        with (self.folder / "output.log").open("a") as log:
            process = subprocess.Popen(
                [*self.command, *arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, *options):
        self.server = self.start("serve", "--port", str(self.port), *options)

        def is_ready():
            assert self.server.poll() is None, self.output
            return requests.get(f"{self.url}/healthz", timeout=30).ok

        wait_for(is_ready, "the site", seconds=180, ignoring=requests.ConnectionError)
        return self

    def start_worker(self):
        self.worker = self.start("worker")
        return self.worker

    def kill(self, process):
        """`kill -9`, for a process that this site started and its children."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.processes.remove(process)

    def stop(self):
        for process in list(self.processes):
            self.kill(process)
        print(self.output[-6000:])  # pytest shows it if the test failed

    def add_users(self, *names, instructor=False):
        options = ["--instructor"] if instructor else []
        lines = self.run("adduser", *options, *(f"{name}@example.org" for name in names)).stdout.splitlines()
        return [Remote(self, *line.split(" ")) for line in lines]

    def open_contest(self, teacher, students, table=None, **fields):
        """The API path of a published competition; by default MSE on generated wages."""
        course = teacher.call(
            "POST", "/courses", 201, json={"name": "Econometrics", "timezone": "UTC"}
        ).json()
        for student in students:
            student.call("POST", "/courses/join", 200, json={"code": course["join_code"]})
        defaults = {
            "course": course["slug"],
            "title": "Wages",
            "metric": "mse",
            "target": "wage",
            "deadline": in_days(7),
        }
        files = {"data": ("table.csv", data.to_csv(data.wages() if table is None else table))}
        slug = teacher.call("POST", "/competitions", 201, data=defaults | fields, files=files).json()["slug"]
        path = f"/competitions/{slug}"
        wait_for(lambda: teacher.call("POST", f"{path}/publish").status_code != 409, "the data")
        teacher.call("POST", f"{path}/publish", 200)
        return path


@pytest.fixture
def new_site(tmp_path):
    """Makes sites that are not yet started, and ends their processes after the test."""
    sites = []

    def make(**options):
        sites.append(Site(tmp_path / f"site-{len(sites)}", **options))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()


@pytest.fixture
def embedded_site(new_site):
    return new_site().serve()


@pytest.fixture
def scaled_site(new_site, postgres, redis_server):
    site = new_site(DATABASE_URL=postgres.new_database(), REDIS_URL=redis_server.url)
    site.start_worker()
    return site.serve()


@pytest.fixture(params=["embedded", "scaled"])
def site(request):
    return request.getfixturevalue(f"{request.param}_site")
