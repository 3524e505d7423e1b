import logging

from django.apps import AppConfig

from competition.core.lookups import register_bounded_lookups


class CoreConfig(AppConfig):
    name = "competition.core"

    def ready(self) -> None:
        from competition.core.file_usage import watch_key_fields

        register_bounded_lookups()
        watch_key_fields()
        logging.captureWarnings(True)
