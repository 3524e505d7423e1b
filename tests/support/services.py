"""Real PostgreSQL and Redis servers on loopback, started for the tests that ask for them."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=90, ignoring=()):
    """The limit only ends a hang. It says nothing about speed."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        try:
            if value := condition():
                return value
        except ignoring:
            pass
        time.sleep(min(0.02 + waited / 10, 0.5))  # asking often would slow what is waited for
    raise AssertionError(f"Gave up waiting for {what}")


class Postgres:
    def __init__(self, programs):
        self.programs, self.port = programs, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="podium-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--username=podium", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    @staticmethod
    def find_programs():
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        found = debian[-1] if debian else shutil.which("initdb")
        return found and Path(found).resolve().parent

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        name = f"podium_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, database):
        return f"postgres://podium@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


def find_program(*names):
    return next(filter(None, map(shutil.which, names)), None)


class Redis:
    PROGRAMS = ("redis-server", "valkey-server", "redis6-server", "redict-server")

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        program = find_program(*self.PROGRAMS)
        command = [program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        wait_for(redis.from_url(self.url).ping, "Redis", ignoring=redis.ConnectionError)

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def postgres():
    if not (programs := Postgres.find_programs()):
        pytest.skip("PostgreSQL's server programs are not installed")
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def redis_server():
    if not find_program(*Redis.PROGRAMS):
        pytest.skip("neither redis-server nor valkey-server is on the PATH")
    server = Redis()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def bucket():
    """Settings for an S3 server on loopback, with dummy keys."""
    import boto3
    from moto.server import ThreadedMotoServer

    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{port}"
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1", **keys).create_bucket(Bucket="podium")
    yield {name.upper(): value for name, value in keys.items()} | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "PODIUM_S3_BUCKET": "podium",
        "PODIUM_S3_ENDPOINT": endpoint,
        "PODIUM_SECRET_KEY": "the same on every machine, " * 2,
    }
    server.stop()
