"""Saving edited settings, with a line in the log for each."""

from collections.abc import Mapping
from datetime import datetime

from django.db import models

from competition.core.refusals import validate
from competition.courses.access import CourseAccess
from scoring.language import _


def apply_changes(access: CourseAccess, row: models.Model, changes: Mapping[str, object]) -> None:
    """Writes only what differs, so that one edit never undoes another."""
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
            old, new = (
                _format_value(access, before[field.name]),
                _format_value(access, getattr(row, field.name)),
            )
            log_change(access, field.verbose_name, old, new)


def log_change(access: CourseAccess, setting: object, old: str, new: str) -> None:
    access.log(_("Changed “{setting}” from {old} to {new}.", setting=setting, old=old, new=new))


def _format_value(access: CourseAccess, value: object) -> str:
    match value:
        case datetime():
            return access.course.format_time(value)
        case bool():
            return _("yes") if value else _("no")
        case None | "":
            return _("none")
        case _:
            return str(value)
