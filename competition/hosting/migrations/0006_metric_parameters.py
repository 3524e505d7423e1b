from django.apps.registry import Apps
from django.db import migrations, models


def quantiles_as_parameters(apps: Apps, schema_editor: object) -> None:
    for scoring in apps.get_model("hosting", "Scoring").objects.exclude(quantile=None):
        scoring.parameters = {"quantile": scoring.quantile}
        scoring.save(update_fields=["parameters"])


class Migration(migrations.Migration):
    dependencies = [("hosting", "0005_storage_keys")]

    operations = [
        migrations.AddField(
            model_name="scoring",
            name="parameters",
            field=models.JSONField(default=dict, help_text="Those that were given, for it or a side metric"),
        ),
        migrations.RunPython(quantiles_as_parameters),
        migrations.RemoveField(model_name="scoring", name="quantile"),
    ]
