from importlib import import_module

from django.apps import AppConfig


class GradingConfig(AppConfig):
    name = "competition.grading"

    def ready(self) -> None:
        import_module(f"{self.name}.signals")  # connects its receivers
