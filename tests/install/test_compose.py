"""The compose file, as Docker reads it. Its commands run against real services in tests/services."""

import shutil
import subprocess

import pytest
import yaml

from tests.support.sites import ROOT


@pytest.fixture(scope="module")
def services():
    if (
        shutil.which("docker")
        and subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0
    ):
        compose = ["docker", "compose"]
    elif shutil.which("docker-compose"):
        compose = ["docker-compose"]
    else:
        pytest.skip("Docker Compose is not installed")
    result = subprocess.run([*compose, "config"], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


def test_every_service_is_checked_and_the_stores_are_not_exposed(services):
    for name in ("web", "worker", "postgres", "redis"):
        assert services[name]["healthcheck"]["test"]
        assert ("ports" in services[name]) == (name == "web")
    assert services["postgres"]["volumes"]


def test_web_and_worker_share_files_and_settings(services):
    web, worker = services["web"], services["worker"]
    assert (web["volumes"], web["environment"]) == (worker["volumes"], worker["environment"])
    assert (web["command"][:2], worker["command"]) == (["podium", "serve"], ["podium", "worker"])
