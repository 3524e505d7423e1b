from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from competition.ops.backups.archive import write_backup
from scoring.limits import MEGABYTE


class Command(BaseCommand):
    help = "Write everything into one archive. The site can stay in use meanwhile."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            damaged = write_backup(file)
        except OSError as error:
            raise CommandError(f"No backup was made: {error}") from None
        size = file.stat().st_size / MEGABYTE
        self.stdout.write(f"Wrote {file} ({size:.1f} MB). It holds every solution, so keep it from students.")
        for description in damaged:
            self.stderr.write(f"Left out, as it is damaged or missing: {description}.")
        if damaged:
            self.stderr.write("Keep your earlier backups, which may have these files.")
