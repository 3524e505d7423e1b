from collections import defaultdict
from typing import Any

from django.core.management.color import no_style
from django.db import migrations


def move_reports(apps: Any, schema_editor: Any) -> None:
    """Gives each competition with a report part, a report or a mark one hand-in that holds them."""
    hand_ins, folders, versions, marks = (
        apps.get_model("handins", name).objects for name in ("HandIn", "Folder", "Version", "Mark")
    )
    made: dict[int, Any] = {}
    folder_of: dict[int, Any] = {}

    def hand_in_of(competition_id: int, title: str = "Report") -> Any:
        if competition_id not in made:
            made[competition_id] = hand_ins.create(
                competition_id=competition_id, title=title, made_by_scheme=True
            )
        return made[competition_id]

    def folder_for(team: Any) -> Any:
        if team.pk not in folder_of:
            folder_of[team.pk] = folders.create(hand_in=hand_in_of(team.competition_id), team_id=team.pk)
        return folder_of[team.pk]

    for scheme in apps.get_model("grading", "StoredScheme").objects.exclude(competition=None).order_by("pk"):
        for part in scheme.definition["parts"]:
            if part["kind"] == "report":
                part["hand_in"] = hand_in_of(scheme.competition_id, " ".join(part["title"].split())).pk
                scheme.save()

    by_team = defaultdict(list)
    for report in apps.get_model("grading", "TeamReport").objects.select_related("submission__team"):
        by_team[report.submission.team].append(report)
    kept = (
        "id",
        "submission_id",
        "author_id",
        "received_at",
        "filename",
        "size",
        "file",
    )  # the API shows ids
    for team, reports in by_team.items():
        # The newest row counted, late or not.
        newest, last_arrival = max(one.pk for one in reports), max(one.received_at for one in reports)
        versions.bulk_create(
            versions.model(
                folder=folder_for(team),
                chosen_at=last_arrival if report.pk == newest else None,
                **{name: getattr(report, name) for name in kept},
            )
            for report in reports
        )
    for statement in schema_editor.connection.ops.sequence_reset_sql(no_style(), [versions.model]):
        schema_editor.execute(statement)

    for mark in apps.get_model("grading", "Mark").objects.select_related("team").order_by("pk"):
        marks.create(
            folder=folder_for(mark.team), version_id=mark.report_id, share=mark.share, comment=mark.comment
        )


class Migration(migrations.Migration):
    dependencies = [("grading", "0005_league_grades"), ("handins", "0001_initial")]

    operations = [migrations.RunPython(move_reports)]
