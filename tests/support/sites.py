"""Real `podium serve` and `podium worker` processes, driven over HTTP."""

import contextlib
import io
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dj_database_url
import pytest
import requests
from django.core.management import call_command
from django.db import ConnectionHandler, connections
from django.test import override_settings

from competition.config.secret_key import stored_secret_key
from tests.support import data
from tests.support.cast import in_days
from tests.support.services import free_port, wait_for

ROOT = Path(__file__).parents[2]
TWO_PROCESSES = ("--processes", "2")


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
        own = ("DATABASE_URL", "PODIUM_", "AWS_", "PYTHONDONTWRITEBYTECODE")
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
        lines = self._adduser(*options, *(f"{name}@example.org" for name in names)).splitlines()
        return [Remote(self, *line.split(" ")) for line in lines]

    def _adduser(self, *arguments):
        return self.run("adduser", *arguments).stdout

    def open_contest(self, teacher, students, table=None, baselines=False, **fields):
        """The API path of a published competition; by default MSE on generated wages.

        Each default baseline takes a process to fit, so they are left out unless asked for.
        """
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
        for name in () if baselines else ("constant", "linear"):
            teacher.call("DELETE", f"{path}/baselines/{name}", 204)
        wait_for(lambda: teacher.call("POST", f"{path}/publish").status_code != 409, "the data")
        teacher.call("POST", f"{path}/publish", 200)
        return path


class QuickSite(Site):
    """Spares process starts: one web process unless told otherwise, and `adduser` runs in the test's own."""

    def __init__(self, folder, django_db_blocker, **options):
        super().__init__(folder, **options)
        self.blocker = django_db_blocker

    def serve(self, *options):
        return super().serve("--processes", "1", *options)

    def _adduser(self, *arguments):
        (folder := self.folder / "data").mkdir(exist_ok=True)
        url = self.environment.get("DATABASE_URL", f"sqlite:///{folder}/podium.sqlite3")
        database = dj_database_url.parse(url)
        if "DATABASE_URL" not in self.environment:
            database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30}

        def run():
            # Connections belong to a thread, so the test's own database is untouched.
            connections["default"] = ConnectionHandler({"default": database})["default"]
            call_command("adduser", *arguments, stdout=(printed := io.StringIO()))
            connections["default"].close()
            return printed.getvalue()

        own = {
            "DATA_DIR": folder,
            "SECRET_KEY": self.environment.get("PODIUM_SECRET_KEY") or stored_secret_key(folder),
            "SITE_URL": self.environment.get("PODIUM_URL", self.url),
        }
        with self.blocker.unblock(), override_settings(**own), ThreadPoolExecutor(1) as thread:
            return thread.submit(run).result()


@pytest.fixture(scope="session")
def migrated_store(tmp_path_factory, django_db_blocker):
    """An SQLite file with the tables and an administrator."""
    site = QuickSite(tmp_path_factory.mktemp("migrated"), django_db_blocker)
    site._adduser("--admin", "first-administrator@example.org")
    return site.folder / "data" / "podium.sqlite3"


@pytest.fixture
def new_site(tmp_path, django_db_blocker):
    """Makes empty installations that are not yet started, and ends their processes after the test."""
    sites = []

    def make(**options):
        sites.append(QuickSite(tmp_path / f"site-{len(sites)}", django_db_blocker, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()


@pytest.fixture
def ready_site(new_site, migrated_store):
    """Like `new_site`, but past the first start: with a copy of the migrated store."""

    def make(**options):
        site = new_site(**options)
        (site.folder / "data").mkdir(exist_ok=True)
        shutil.copy(migrated_store, site.folder / "data")
        return site

    return make


@pytest.fixture
def embedded_site(ready_site):
    return ready_site().serve()


@pytest.fixture
def scaled_site(new_site, postgres, redis_server):
    site = new_site(DATABASE_URL=postgres.new_database(), REDIS_URL=redis_server.url)
    site.start_worker()
    return site.serve(*TWO_PROCESSES)


@pytest.fixture
def two_process_site(ready_site):
    """Embedded, for races and faults: as by default, two web processes share the store and the scoring."""
    return ready_site().serve(*TWO_PROCESSES)


@pytest.fixture(
    params=["two_process_site", pytest.param("scaled_site", marks=pytest.mark.thorough)],
    ids=["embedded", "scaled"],
)
def site(request):
    return request.getfixturevalue(request.param)
