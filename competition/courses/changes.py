"""Saving edited settings, with a line in the log for each."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import models

from competition.core.refusals import validate
from competition.courses.access import CourseAccess
from scoring.language import _


def apply_changes(access: CourseAccess, row: models.Model, changes: Mapping[str, object]) -> None:
    """Validates, saves and logs the changes. Only what differs is written, so no edit undoes another."""
    before = {name: getattr(row, name) for name, value in changes.items() if getattr(row, name) != value}
    for name in before:
        setattr(row, name, changes[name])
    validate(row)
    row.save(update_fields=list(before))
    for field in row._meta.concrete_fields:
        if field.name not in before:
            continue
        if isinstance(field, models.TextField):
            access.log(_("Edited the {setting}.", setting=field.verbose_name))
        else:
            log_change(access, field.verbose_name, before[field.name], getattr(row, field.name))


def log_change(access: CourseAccess, setting: object, *values: Any, is_share: bool = False) -> None:
    """Logs a setting's old and new values, in words."""

    def text(value: Any) -> str:
        match value:
            case datetime():
                return access.course.format_time(value)
            case bool():
                return _("yes") if value else _("no")
            case None | "" | ():
                return _("none")
            case tuple():
                return ", ".join(map(str, value))
        return f"{value * 100:g}%" if is_share else str(value)

    old, new = map(text, values)
    access.log(_("Changed “{setting}” from {old} to {new}.", setting=setting, old=old, new=new))
