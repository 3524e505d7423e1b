from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from competition.ops.backups.archive import restore_backup


class Command(BaseCommand):
    help = "Restore a backup into an empty installation, on SQLite or PostgreSQL."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            restore_backup(file)
        except OSError as error:
            raise CommandError(f"The backup was not restored: {error}") from None
        self.stdout.write("Restored. Start the site, or restart it if it is running.")
