from importlib import import_module

from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "competition.workflows"

    def ready(self) -> None:
        import_module(f"{self.name}.matched_places")
        import_module(f"{self.name}.team_names")
