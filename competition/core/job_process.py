"""The child process of one heavy job: `python -m competition.core.job_process PK ATTEMPT`."""

import gc
import logging
import os
import sys
import threading

import django

from competition.core.outages import OUTAGE_EXIT_CODE, is_outage


def main(pk: int, attempt: int) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Imports make many objects and no garbage, so collecting would only slow the start.
    gc.disable()
    django.setup()
    from competition.core.jobs import handlers
    from competition.core.leases import Claim
    from competition.core.models import Job
    from competition.core.tasks import run_handler

    handlers()
    gc.freeze()
    gc.enable()
    try:
        run_handler(Claim(Job, pk, attempt))
    except Exception as error:
        # Through the log's formatter, which keeps the data out of it.
        logging.getLogger(__name__).exception("Job %s failed", pk)
        sys.exit(OUTAGE_EXIT_CODE if is_outage(error) else 1)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
