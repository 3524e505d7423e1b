"""Child processes that neither outlive their parent nor stay dead."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess

logger = logging.getLogger(__name__)

GRACE_SECONDS = 20


def end_with_parent() -> None:
    """Exits when the parent does, which if killed would leave this process holding the port or the queue."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, name="parent", daemon=True).start()


def set_on_stop_signal(event: threading.Event) -> None:
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: event.set())


def keep_running(count: int, target: Callable[..., None], *arguments: object) -> None:
    """Until a stop signal comes, replace any of the processes that dies."""

    def start() -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
        process.start()
        return process

    asked_to_stop = threading.Event()
    set_on_stop_signal(asked_to_stop)
    processes = [start() for _ in range(count)]
    while not asked_to_stop.wait(0.5):
        for index, process in enumerate(processes):
            if not process.is_alive():
                logger.warning(
                    "Process %s ended with code %s. Starting another.", process.pid, process.exitcode
                )
                processes[index] = start()
    for process in processes:
        process.terminate()
    for process in processes:
        process.join(GRACE_SECONDS)
        process.kill()
