import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from competition.core.celery import QUEUES
from competition.core.heartbeats import runs_on_this_machine
from competition.core.leases import stopping
from competition.core.worker import Worker
from competition.ops.schema import ensure_schema


class Command(BaseCommand):
    help = "Score submissions and run heavy jobs, for a site that has REDIS_URL. Start as many as you like."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QUEUES, help="take only this kind of work")
        parser.add_argument(
            "--check", action="store_true", help="only test that one is alive on this machine"
        )

    def handle(self, *, queue: str | None, check: bool, **options: Any) -> None:
        if check:
            if not runs_on_this_machine():
                raise CommandError("No worker on this machine has been heard from lately.")
            return
        if not settings.REDIS_URL:
            raise CommandError(
                "REDIS_URL is not set. Without it no worker is needed: `podium serve` scores too."
            )
        ensure_schema()
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *_: stopping.set())
        worker = Worker([queue] if queue else QUEUES)
        consumer = worker.start_in_background()
        self.stdout.write("The worker is running.")
        self.stdout.flush()
        while consumer.is_alive() and not stopping.is_set():
            consumer.join(0.2)
        asked_to_stop = stopping.is_set()
        worker.stop()
        if not asked_to_stop:
            raise CommandError("Celery stopped. The cause is above.")
