"""Deliveries leave their retries to their job, and two models get plainer names."""

from django.apps.registry import Apps
from django.db import migrations, models


def rename_job_argument(apps: Apps, schema_editor: object) -> None:
    for job in apps.get_model("core", "Job").objects.filter(
        handler="sync_roster", arguments__has_key="tie_id"
    ):
        job.arguments["link_id"] = job.arguments.pop("tie_id")
        job.save(update_fields=["arguments"])


class Migration(migrations.Migration):
    dependencies = [("lms", "0001_initial"), ("core", "0002_handler_names")]

    operations = [
        migrations.RemoveField("delivery", "failures"),
        migrations.AlterField(
            "delivery", "at", models.DateTimeField(help_text="When it was queued, or last tried")
        ),
        migrations.RenameModel("Tie", "CourseLink"),
        migrations.RenameModel("Column", "GradeColumn"),
        migrations.AlterField(
            "courselink",
            "platform",
            models.ForeignKey("lms.platform", models.CASCADE, related_name="course_links"),
        ),
        migrations.RenameField("gradecolumn", "tie", "link"),
        migrations.RemoveConstraint("enrolment", "one_enrolment_each"),
        migrations.RenameField("enrolment", "tie", "link"),
        migrations.AddConstraint(
            "enrolment", models.UniqueConstraint(fields=("link", "subject"), name="one_enrolment_each")
        ),
        migrations.RunPython(rename_job_argument, migrations.RunPython.noop),
    ]
