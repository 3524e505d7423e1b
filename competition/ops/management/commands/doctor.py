from typing import Any

from django.core.management import BaseCommand, CommandError

from competition.ops.diagnosis import CHECKS


class Command(BaseCommand):
    help = "Try each setting, and name what is wrong and how to mend it."
    requires_system_checks: list[str] = []

    def handle(self, **options: Any) -> None:
        wrong = 0
        for subject, check in CHECKS.items():
            faults = [" ".join(fault.split()) for fault in check()]
            wrong += len(faults)
            for line in faults or ["fine"]:
                self.stdout.write(f"{subject:<9} {line}")
        if wrong:
            raise CommandError(f"Things to mend: {wrong}.")
