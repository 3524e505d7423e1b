"""The application that `podium serve` runs in each web process."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "competition.config.settings")
django.setup(set_prefix=False)

from competition.config.gateway import Gateway  # noqa: E402

application = Gateway()
