"""The demo's generated passwords, kept in its data folder so that every start can print them."""

import json
import multiprocessing
import secrets

import django
from django.conf import settings
from django.core.management import CommandError
from django.db import transaction

INSTRUCTOR = "instructor@example.org"
STUDENT = "student@example.org"


def ensure_demo() -> dict[str, str]:
    """Passwords by address. The first call builds the demo."""
    from competition.courses.models import Course  # the child imports this module before Django is set up

    note = settings.DATA_DIR / "sign-ins.json"
    if not Course.objects.exists():
        print("Fitting the demo's models. This takes a few seconds, the first time only.", flush=True)
        passwords = {email: secrets.token_urlsafe(9) for email in (INSTRUCTOR, STUDENT)}
        note.touch(mode=0o600)
        note.write_text(json.dumps(passwords))
        # In a child, so that the server doesn't carry scikit-learn and pandas for the rest of its life.
        builder = multiprocessing.get_context("spawn").Process(target=_build, args=[passwords])
        builder.start()
        builder.join()
        if builder.exitcode:
            raise CommandError("The demo could not be built. The cause is above.")
    return dict(json.loads(note.read_text()))


def _build(passwords: dict[str, str]) -> None:
    django.setup()
    from competition.ops.demo.building import build_demo

    with transaction.atomic():
        build_demo(passwords)
