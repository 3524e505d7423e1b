"""The shell examples in the docs, run as they stand."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import data
from tests.support.manual import block, blocks, section
from tests.support.sites import ROOT


def run(site, script, **variables):
    podium = f'podium() {{ "{sys.executable}" "{ROOT}/manage.py" "$@"; }}\n'
    environment = (
        site.environment | variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    )
    result = subprocess.run(
        ["bash", "-e", "-c", podium + script],
        cwd=site.folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.thorough
def test_the_api_and_deployment_pages(embedded_site):
    site = embedded_site
    teacher = run(site, block("deployment.md", "Accounts", "sh")).split()[1]
    (student,) = site.add_users("ann")
    (site.folder / "wages.csv").write_bytes(data.to_csv(data.wages()))
    script = block("api.md", "The HTTP API", "sh") + block("api.md", "Scoring with no site", "sh")
    output = run(site, script, SITE=site.url, TEACHER=teacher, STUDENT=student.token)
    offline = json.loads(output[output.rindex('{"public"') :])
    (own,) = (
        row for row in student.get("/competitions/wages/leaderboard", board="private")["rows"] if row["mine"]
    )
    assert offline["private"]["mse"] == pytest.approx(own["score"], rel=1e-12)
    assert "Restored" in run(site, blocks(section("deployment.md", "Backups"), "sh")[0])
