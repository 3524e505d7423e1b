"""Schemes found their baselines by title. Each now refers to the baseline that its title meant."""

from typing import Any

from django.db import migrations


def refer_to_baselines(apps: Any, schema_editor: Any) -> None:
    for stored in apps.get_model("grading", "StoredScheme").objects.all():
        fits = apps.get_model("baselines", "Fit").objects.filter(competition=stored.competition_id)
        names = dict(fits.values_list("submission", "name"))
        baselines = apps.get_model("submissions", "Submission").objects.filter(
            competition=stored.competition_id, purpose="baseline"
        )
        oldest_first = list(baselines.order_by("pk"))
        for part in stored.definition["parts"]:
            for holder in part.get("tiers", [part]):
                if ref := holder.get("baseline"):
                    number = _meant(ref, oldest_first)
                    ref.update(submission=number, name=names.get(number) if number else None)
        stored.save()


def _meant(ref: dict[str, Any], baselines: list[Any]) -> int | None:
    """The baseline that grades were worked out from, or failing that the one that was chosen."""
    numbered = [one for one in baselines if one.pk == ref.get("submission")]
    namesakes = [
        one
        for one in numbered + baselines
        if (one.description or one.filename).strip() == ref["title"] and not one.invalidated_reason
    ]
    return next((int(one.pk) for one in namesakes + numbered), None)


class Migration(migrations.Migration):
    dependencies = [("grading", "0002_storage_keys"), ("baselines", "0001_initial")]

    operations = [migrations.RunPython(refer_to_baselines, migrations.RunPython.noop)]
