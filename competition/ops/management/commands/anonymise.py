from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from competition.accounts.models import User
from competition.ops.schema import ensure_schema
from competition.people.anonymising import anonymise_everywhere
from scoring.faults import Refusal


class Command(BaseCommand):
    help = "Say what anonymising an account in every course would change. With --yes, do it, for good."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument(
            "--keep", action="append", default=[], metavar="TERM", help="leave this name or id in texts"
        )
        parser.add_argument("--yes", action="store_true", help="go ahead")

    def handle(self, *, email: str, keep: list[str], yes: bool, **options: Any) -> None:
        ensure_schema()
        if not (account := User.objects.with_address(email).first()):
            raise CommandError(f"No account has the address “{email}”.")
        try:
            outcome = anonymise_everywhere(account, None, keep=keep, preview=not yes)
        except Refusal as refusal:
            raise CommandError(f"Nothing was changed. {refusal}") from None
        # As a repr, so that nobody's text can send the terminal a control sequence.
        mentions = [f"Replaced: {term!r} in {excerpt!r}" for term, excerpt in outcome.mentions]
        end = "Done." if yes else "This is a preview, and nothing was changed. Add --yes to go ahead."
        self.stdout.write("\n".join([*outcome.summary, *mentions, end]))
