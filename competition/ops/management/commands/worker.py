from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connections

from competition.core.celery import QUEUES
from competition.core.processes import keep_running
from competition.core.status import runs_on_this_machine
from competition.ops.schema import ensure_schema
from competition.ops.worker_process import work


class Command(BaseCommand):
    help = "Score submissions and run heavy jobs, for a site that has REDIS_URL. Start as many as you like."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--processes", type=int, default=1, help="each scores one submission at a time")
        parser.add_argument("--queue", choices=QUEUES, help="take only this kind of work")
        parser.add_argument("--check", action="store_true", help="only test that one runs on this machine")

    def handle(self, *, processes: int, queue: str | None, check: bool, **options: Any) -> None:
        if check:
            if not runs_on_this_machine():
                raise CommandError("No worker on this machine has been heard from lately.")
            return
        if not settings.REDIS_URL:
            raise CommandError("REDIS_URL is not set, so no worker is needed: `podium serve` scores too.")
        ensure_schema()
        connections.close_all()
        self.stdout.write("The worker is starting.")
        self.stdout.flush()
        keep_running(processes, work, [queue] if queue else QUEUES)
