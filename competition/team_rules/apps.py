from importlib import import_module

from django.apps import AppConfig


class TeamRulesConfig(AppConfig):
    name = "competition.team_rules"

    def ready(self) -> None:
        for module in ("places", "team_names"):
            import_module(f"{self.name}.{module}")  # connects its signal receivers
