from django.apps.registry import Apps
from django.db import migrations, models


def tasks_from_positive_classes(apps: Apps, schema_editor: object) -> None:
    for scoring in apps.get_model("hosting", "Scoring").objects.exclude(positive=""):
        task = scoring.dataset.task_json
        classes = sorted(task["classes"], key=lambda label: label == scoring.positive)
        scoring.task_json = task | {"classes": classes}
        scoring.save(update_fields=["task_json"])


def label_outdated_checkups(apps: Apps, schema_editor: object) -> None:
    """A check-up from before a correction keeps its figures, and says which metric they are for."""
    for competition in apps.get_model("hosting", "Competition").objects.exclude(current_scoring=None):
        scoring = competition.current_scoring
        first, checkup = scoring.dataset.scorings.earliest("pk"), scoring.dataset.checkup
        if scoring != first and checkup and checkup["standard_errors"]:
            checkup["standard_errors"]["earlier_metric"] = first.metric_name
            scoring.checkup = checkup
            scoring.save(update_fields=["checkup"])


class Migration(migrations.Migration):
    dependencies = [
        ("hosting", "0003_reveal_hold_and_pulse"),
    ]

    operations = [
        migrations.AddField(
            model_name="formerslug",
            name="was_published",
            field=models.BooleanField(default=False, help_text="So students may have it"),
        ),
        migrations.AddField(
            model_name="scoring",
            name="task_json",
            field=models.JSONField(help_text="Set by a correction; otherwise the dataset's", null=True),
        ),
        migrations.RunPython(tasks_from_positive_classes, migrations.RunPython.noop),
        migrations.RunPython(label_outdated_checkups, migrations.RunPython.noop),
        migrations.RemoveField(model_name="scoring", name="positive"),
    ]
