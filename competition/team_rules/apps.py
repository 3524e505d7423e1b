from importlib import import_module

from django.apps import AppConfig


class TeamRulesConfig(AppConfig):
    name = "competition.team_rules"

    def ready(self) -> None:
        import_module(f"{self.name}.team_names")  # connects its signal receivers
