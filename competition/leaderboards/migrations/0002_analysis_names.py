"""Release 0.1.0 named an analysis by its function's dotted path, which was also part of its key."""

import hashlib
import json

from django.apps.registry import Apps
from django.db import migrations

EDITION = 2
NAMES = {
    "competition.leaderboards.comparisons.compute_comparison": "comparison",
    "competition.leaderboards.debrief.compute_class_analysis": "class_analysis",
    "competition.leaderboards.ranks.compute_ranking": "ranking",
    "competition.leaderboards.reports.compute_report": "report",
}


def name_analyses(apps: Apps, schema_editor: object) -> None:
    analyses = apps.get_model("leaderboards", "Analysis").objects
    for path, name in NAMES.items():
        for pk, inputs in list(analyses.filter(function=path).values_list("pk", "inputs")):
            key = hashlib.sha256(json.dumps([EDITION, name, inputs], sort_keys=True).encode()).hexdigest()
            analyses.filter(pk=pk).update(function=name, key=key)


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0001_initial")]
    operations = [migrations.RunPython(name_analyses, migrations.RunPython.noop)]
