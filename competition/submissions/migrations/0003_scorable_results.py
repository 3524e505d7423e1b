from django.apps.registry import Apps
from django.db import migrations, models


def mark_unscorable(apps: Apps, schema_editor: object) -> None:
    """Until now, only a file that didn't count had no public score."""
    apps.get_model("submissions", "PublicResult").objects.filter(score=None).update(is_scorable=False)


class Migration(migrations.Migration):
    dependencies = [
        ("submissions", "0002_storage_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="publicresult",
            name="is_scorable",
            field=models.BooleanField(default=True, help_text="This scoring version can take the file"),
        ),
        migrations.AlterField(
            model_name="publicresult",
            name="score",
            field=models.FloatField(
                help_text="Null with no public board, or if it isn't scorable", null=True
            ),
        ),
        migrations.RunPython(mark_unscorable, migrations.RunPython.noop),
    ]
