"""Release 0.1.0 stored an id that pandas had written as 21730392.0 in that spelling, which no LMS knows."""

import re
from typing import Any

from django.db import migrations

_LMS_IDS = ("ID", "SIS User ID", "SIS Login ID", "ID number")


def _whole(text: str) -> str:
    return found[1] if (found := re.fullmatch(r"([0-9]{1,15})\.0", text)) else text


def drop_decimals(apps: Any, schema_editor: Any) -> None:
    members = apps.get_model("courses", "Membership").objects.using(schema_editor.connection.alias)
    for member in list(members.exclude(student_id="", lms_fields={})):
        student_id = _whole(member.student_id)
        fields = {key: _whole(cell) if key in _LMS_IDS else cell for key, cell in member.lms_fields.items()}
        if student_id != member.student_id:
            # A later list may have added the student again. Only staff know which place to keep.
            if members.filter(course=member.course_id, student_id=student_id).exists():
                continue
            member.former_names = sorted({*member.former_names, member.student_id})
        elif fields == member.lms_fields:
            continue
        member.student_id, member.lms_fields = student_id, fields
        member.save(update_fields=["student_id", "lms_fields", "former_names"])


class Migration(migrations.Migration):
    dependencies = [("courses", "0002_anonymised_identifier")]
    operations = [migrations.RunPython(drop_decimals, migrations.RunPython.noop)]
