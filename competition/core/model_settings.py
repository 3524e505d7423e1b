"""Model fields that are settings. The field gives the type, the default and the bounds that are checked."""

from dataclasses import MISSING
from datetime import datetime
from typing import Any, TypeVar

from django.core.validators import MinValueValidator
from django.db import models
from django.utils.text import capfirst

from scoring.settings import Setting, Settings

F = TypeVar("F")

_TYPES = {
    models.BooleanField: bool,
    models.IntegerField: int,
    models.FloatField: float,
    models.DateTimeField: datetime,
    models.CharField: str,
    models.TextField: str,
}


class SettingGroup:
    """Declares model fields as settings, which share some options of `Setting`. Options need no migration."""

    def __init__(self, **shared: Any) -> None:
        self.shared = shared

    def __call__(self, field: F, **options: Any) -> F:
        vars(field)["setting"] = self.shared | options
        return field


def model_settings(model: type[models.Model]) -> Settings:
    """The settings that a model declares."""
    return {field.name: _read(field) for field in model._meta.concrete_fields if "setting" in vars(field)}


def _read(field: "models.Field[Any, Any]") -> Setting:
    kind = next(kind for field_class, kind in _TYPES.items() if isinstance(field, field_class))
    read = {
        "type": kind,
        "is_nullable": field.null,
        "default": field.get_default() if field.has_default() or field.blank else MISSING,
        "label": capfirst(field.verbose_name),
        "choices": dict(field.flatchoices) or None,
        "max_length": field.max_length,
    }
    match field.deconstruct()[3].get("validators"):  # those given, without the database's own range
        case [MinValueValidator() as low, high] if kind is not datetime:
            read["bounds"] = (low.limit_value, high.limit_value)
    return Setting(name=field.name, **read | vars(field)["setting"])
