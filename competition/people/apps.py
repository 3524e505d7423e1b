from importlib import import_module

from django.apps import AppConfig


class PeopleConfig(AppConfig):
    name = "competition.people"

    def ready(self) -> None:
        import_module(f"{self.name}.matched_places")  # connects its signal receivers
