import os
import subprocess
import sys

SCRIPT = """
import django.core.management
from competition.config.command import main

django.core.management.execute_from_command_line = lambda arguments: None
main()
import numpy as np

print([float(x @ x) for x in np.random.default_rng(0).normal(size=(20, 50_000))])
"""


def test_the_host_s_number_of_threads_changes_no_digit_of_the_server_s_sums():
    def sums(threads):
        environment = os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
        return subprocess.check_output([sys.executable, "-c", SCRIPT, "worker"], env=environment)

    assert sums("1") == sums("2")
