import multiprocessing
import os
import socket
import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connections
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer

from competition.accounts.links import setup_path
from competition.accounts.queries import has_admin
from competition.core.links import remember_served_url
from competition.ops.demo.sign_ins import ensure_demo
from competition.ops.schema import ensure_schema

# Each open browser tab holds a connection, so this is the size of the largest audience.
CONNECTIONS_PER_PROCESS = 8192
# A server that fails sooner than this can't start at all.
MIN_RUN_SECONDS = 8


class Command(BaseCommand):
    help = "Migrate the database and serve the site. Without REDIS_URL it scores submissions too."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Only the whole word `--demo` sets the demo's own data folder, before the options are parsed.
        parser.allow_abbrev = False
        parser.add_argument("--demo", action="store_true", help="a ready-made course, in its own data folder")
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--processes", type=int, default=min(2, os.cpu_count() or 1), help="web processes"
        )

    def handle(self, *, demo: bool, host: str, port: int, processes: int, **options: Any) -> None:
        _require_free_port(host, port)
        ensure_schema()
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        remember_served_url(url := f"http://{shown_host}:{port}")
        self._announce(settings.SITE_URL or url, ensure_demo() if demo else {})
        connections.close_all()
        # A forked copy would inherit pyarrow's thread pools without their threads.
        multiprocessing.set_start_method("spawn", force=True)
        while _crashed_after_running(_server(host, port, processes)):
            self.stderr.write("The web processes crashed. Starting them again.")

    def _announce(self, url: str, passwords: dict[str, str]) -> None:
        self.stdout.write(f"Podium is starting at {url}/ with its data in {settings.DATA_DIR}")
        for email, password in passwords.items():
            self.stdout.write(f"  Sign in as {email} with the password {password}")
        if settings.REDIS_URL:
            self.stdout.write("Submissions are scored by `podium worker`.")
        if not has_admin():
            self.stdout.write(
                f"Create the administrator's account with this one-time link:\n  {url}{setup_path()}"
            )
        self.stdout.flush()


def _require_free_port(host: str, port: int) -> None:
    """Refuses a port in use. The server shares ports, so a second site would take half of the requests."""
    try:
        family, *_, address = socket.getaddrinfo(host, port)[0]
        socket.create_server(address, family=family).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Can't listen on {host}:{port} ({error}). Choose another with --port.") from None


def _server(host: str, port: int, processes: int) -> MPServer:
    return MPServer(
        "competition.config.asgi:application",
        address=str(socket.getaddrinfo(host, port)[0][4][0]),
        port=port,
        interface=Interfaces.ASGI,
        workers=processes,
        websockets=False,
        backlog=4096,
        backpressure=CONNECTIONS_PER_PROCESS,
        respawn_failed_workers=True,
        workers_kill_timeout=15,
        log_level=LogLevels.error,
    )


def _crashed_after_running(server: MPServer) -> bool:
    """Serves, and says whether to start again. Granian gives up if a process dies twice in a few seconds, as
    two deadly files in a row can cause."""
    started = time.monotonic()
    try:
        server.serve()
    except SystemExit:
        if server.interrupt_signal or time.monotonic() - started < MIN_RUN_SECONDS:
            raise
        return True
    return False
