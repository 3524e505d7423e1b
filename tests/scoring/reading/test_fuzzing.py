import subprocess
import sys

import pytest

from tests.support.sites import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_damaged_files_are_read_or_refused_within_bounded_memory_and_time():
    command = [sys.executable, "-m", "tests.scoring.reading.fuzzing", "600"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    read, refused = map(int, run.stdout.split())
    assert min(read, refused) > 100
