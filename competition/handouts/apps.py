from importlib import import_module

from django.apps import AppConfig


class HandoutsConfig(AppConfig):
    name = "competition.handouts"

    def ready(self) -> None:
        import_module(f"{self.name}.unpacking")  # connects the signal receivers
