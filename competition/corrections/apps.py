from django.apps import AppConfig


class CorrectionsConfig(AppConfig):
    name = "competition.corrections"
    # Databases and backups of release 0.1.0 know the app's table and migrations by this label.
    label = "workflows"
