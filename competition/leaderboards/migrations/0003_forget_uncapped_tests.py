"""Release 0.1.0's tests of a gap could be fooled by one wild row. They are redone when asked for."""

from django.apps.registry import Apps
from django.db import migrations


def forget(apps: Apps, schema_editor: object) -> None:
    apps.get_model("leaderboards", "Analysis").objects.filter(function__in=["ranking", "comparison"]).delete()


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0002_analysis_names")]
    operations = [migrations.RunPython(forget, migrations.RunPython.noop)]
