"""Release 0.1.0 let a late file fill an empty slot. In a revealed competition it becomes the team's own pick,
so that the board stays as the class saw it, unless it would only cost points that are yet to be released."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from scoring.metrics import get_metric


def keep_late_picks(apps: Apps, schema_editor: object) -> None:
    competitions = apps.get_model("hosting", "Competition").objects.exclude(revealed_at=None)
    for competition in competitions.filter(late_days__gt=0, late_penalty__gt=0):
        has_scheme, has_release = (
            apps.get_model("grading", name).objects.filter(competition=competition).exists()
            for name in ("StoredScheme", "Release")
        )
        for team in apps.get_model("teams", "Team").objects.filter(competition=competition):
            deadline = max(competition.deadline, team.extension or competition.deadline)
            entries = _best_first(apps, competition.current_scoring, team)
            for final in sorted(entries, key=lambda entry: not entry.is_picked)[: competition.final_picks]:
                if final.received_at >= deadline and (has_release or not has_scheme or final is entries[0]):
                    final.is_picked = True
                    final.save(update_fields=["is_picked"])


def _best_first(apps: Apps, scoring: Any, team: Any) -> list[Any]:
    results = apps.get_model("submissions", "PublicResult").objects.filter(
        scoring=scoring,
        score__isnull=False,
        submission__team=team,
        submission__purpose="entry",
        submission__invalidated_reason="",
    )

    def order(result: Any) -> tuple[Any, ...]:
        loss = get_metric(scoring.metric_name).sort_key(result.score)
        return result.held, loss, result.submission.received_at, result.submission_id

    return [result.submission for result in sorted(results.select_related("submission"), key=order)]


class Migration(migrations.Migration):
    dependencies = [("leaderboards", "0003_forget_uncapped_tests"), ("grading", "0001_initial")]
    operations = [migrations.RunPython(keep_late_picks, migrations.RunPython.noop)]
