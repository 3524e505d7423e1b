import logging

from django.apps import AppConfig

from competition.core.lookups import register_bounded_lookups


class CoreConfig(AppConfig):
    name = "competition.core"

    def ready(self) -> None:
        register_bounded_lookups()
        logging.captureWarnings(True)
