"""Letters take the leases and tries that all background work has."""

import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def translate_states(apps: Apps, schema_editor: object) -> None:
    letters = apps.get_model("notices", "Letter").objects
    for state, status in {"waiting": "pending", "sent": "done", "failed": "failed"}.items():
        letters.filter(state=state).update(status=status, queued_at=models.F("created_at"))


class Migration(migrations.Migration):
    dependencies = [("notices", "0001_initial")]

    operations = [
        migrations.RemoveIndex("letter", "letter_waiting"),
        migrations.RemoveField("letter", "not_before"),
        migrations.RemoveField("letter", "tries"),
        migrations.AddField("letter", "attempt", models.PositiveIntegerField(default=0)),
        migrations.AddField("letter", "lease_until", models.DateTimeField(blank=True, null=True)),
        migrations.AddField("letter", "queued_at", models.DateTimeField(default=django.utils.timezone.now)),
        migrations.AddField("letter", "tries_left", models.PositiveSmallIntegerField(default=4)),
        migrations.AddField(
            "letter",
            "status",
            models.CharField(
                choices=[("pending", "Pending"), ("done", "Done"), ("failed", "Failed")],
                default="pending",
                max_length=10,
            ),
        ),
        migrations.RunPython(translate_states, migrations.RunPython.noop),
        migrations.RemoveField("letter", "state"),
        migrations.AddField(
            model_name="letter",
            name="state",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(
                    models.When(status="pending", then=models.Value("waiting")),
                    models.When(status="done", then=models.Value("sent")),
                    default=models.Value("failed"),
                ),
                output_field=models.CharField(max_length=10),
            ),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["id"], name="letter_pending"
            ),
        ),
    ]
