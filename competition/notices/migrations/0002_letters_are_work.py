"""Mail takes the leases and tries that all background work has, and a post can be taken back."""

import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models


def translate_states(apps: Apps, schema_editor: object) -> None:
    mails = apps.get_model("notices", "OutgoingMail").objects
    for state, status in {"waiting": "pending", "sent": "done", "failed": "failed"}.items():
        mails.filter(state=state).update(status=status, queued_at=models.F("created_at"))


class Migration(migrations.Migration):
    dependencies = [("notices", "0001_initial")]

    operations = [
        migrations.AddField(
            "post",
            "taken_back",
            models.BooleanField(default=False, help_text="Hidden by its author, which spares the replies"),
        ),
        migrations.RemoveIndex("letter", "letter_waiting"),
        migrations.RenameModel("Letter", "OutgoingMail"),
        migrations.AlterField(
            "outgoingmail",
            "competition",
            models.ForeignKey("hosting.competition", models.CASCADE, related_name="mails"),
        ),
        migrations.AlterField(
            "outgoingmail",
            "announcement",
            models.ForeignKey("notices.announcement", models.CASCADE, null=True, related_name="mails"),
        ),
        migrations.RemoveField("outgoingmail", "not_before"),
        migrations.RemoveField("outgoingmail", "tries"),
        migrations.AddField("outgoingmail", "attempt", models.PositiveIntegerField(default=0)),
        migrations.AddField("outgoingmail", "lease_until", models.DateTimeField(blank=True, null=True)),
        migrations.AddField(
            "outgoingmail", "queued_at", models.DateTimeField(default=django.utils.timezone.now)
        ),
        migrations.AddField("outgoingmail", "tries_left", models.PositiveSmallIntegerField(default=4)),
        migrations.AddField(
            "outgoingmail",
            "status",
            models.CharField(
                choices=[("pending", "Pending"), ("done", "Done"), ("failed", "Failed")],
                default="pending",
                max_length=10,
            ),
        ),
        migrations.RunPython(translate_states, migrations.RunPython.noop),
        migrations.RemoveField("outgoingmail", "state"),
        migrations.AddField(
            model_name="outgoingmail",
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
            model_name="outgoingmail",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["id"], name="outgoingmail_pending"
            ),
        ),
    ]
