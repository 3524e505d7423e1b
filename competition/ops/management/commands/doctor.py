from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from competition.core.file_cleanup import delete_unused_files
from competition.core.file_usage import review_files
from competition.core.storage import stored_keys
from competition.ops.diagnosis import CHECKS
from competition.ops.stored_files import is_migrated, named_files


class Command(BaseCommand):
    help = "Try each setting and read every stored file, and name what is wrong and how to mend it."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--quick", action="store_true", help="Don't read the stored files.")
        parser.add_argument(
            "--delete-unused",
            action="store_true",
            help="First delete each stored file that this database doesn't name, such as a crash leaves.",
        )

    def handle(self, *, quick: bool, delete_unused: bool, **options: Any) -> None:
        if delete_unused:
            self.stdout.write(f"Unused files deleted: {_delete_unused():,}.")
        wrong = 0
        for subject, check in CHECKS.items():
            if quick and subject == "Files":
                continue
            faults = [" ".join(fault.split()) for fault in check()]
            wrong += len(faults)
            for line in faults or ["fine"]:
                self.stdout.write(f"{subject:<9} {line}")
        if wrong:
            raise CommandError(f"Things to mend: {wrong}.")


def _delete_unused() -> int:
    if not is_migrated():
        raise CommandError("Start the site once first, which brings the database up to date.")
    named, before = named_files(), set(stored_keys())
    if before and not before & set(named):
        raise CommandError("This database names none of the stored files. Is it the right one?")
    review_files(before - set(named))
    delete_unused_files(limit=None)
    return len(before - set(stored_keys()))
