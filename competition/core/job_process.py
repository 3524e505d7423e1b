"""The child process of one heavy job: `python -m competition.core.job_process PK ATTEMPT`."""

import os
import sys
import threading

import django


def main(pk: int, attempt: int) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    django.setup()
    from competition.core.job_runner import run_handler
    from competition.core.leases import Claim
    from competition.core.models import Job

    run_handler(Claim(Job, pk, attempt))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
