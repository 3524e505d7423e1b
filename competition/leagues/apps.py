from importlib import import_module

from django.apps import AppConfig


class LeaguesConfig(AppConfig):
    name = "competition.leagues"

    def ready(self) -> None:
        for module in ("passing_on", "reopening"):
            import_module(f"{self.name}.{module}")  # connects its signal receivers
