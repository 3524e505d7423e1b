from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import transaction

from competition.accounts.actions import ensure_user, issue_token
from competition.accounts.links import password_path
from competition.core.links import absolute_url
from competition.ops.schema import ensure_schema
from scoring.faults import Refusal


class Command(BaseCommand):
    help = (
        "Create accounts. Prints a line for each: the address, an API token and a one-time link to set a "
        "password. An account that exists keeps what it has, and gets a new token and link."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("emails", nargs="+", metavar="EMAIL")
        parser.add_argument("--instructor", action="store_true", help="may create courses")
        parser.add_argument("--admin", action="store_true", help="may also make instructors")

    def handle(self, *, emails: list[str], instructor: bool, admin: bool, **options: Any) -> None:
        ensure_schema()
        with transaction.atomic():
            lines = [_add(email, instructor, admin) for email in emails]
        self.stdout.write("\n".join(lines))


def _add(email: str, instructor: bool, admin: bool) -> str:
    try:
        user = ensure_user(email)
    except Refusal as refusal:
        raise CommandError(f"No account was made. “{email}”: {refusal}") from None
    user.is_instructor |= instructor or admin
    user.is_admin |= admin
    user.save()
    return f"{user.email} {issue_token(user, 'Command line')} {absolute_url(password_path(user))}"
