"""Writing TOML, which the standard library can only read. TOML has no null, so None is left out."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo


def toml_text(document: Mapping[str, Any], zone: ZoneInfo) -> str:
    """Keys are plain names. Times are written on the clocks of `zone`, with their offset."""
    return "".join(_table(document, zone, ""))


def _table(table: Mapping[str, Any], zone: ZoneInfo, prefix: str) -> Iterator[str]:
    """What lies inside an array of tables is written inline."""
    nested = {key: value for key, value in table.items() if isinstance(value, dict) or _has_tables(value)}
    yield from _pairs({key: value for key, value in table.items() if key not in nested}, zone, "\n")
    for key, value in nested.items():
        if isinstance(value, list):
            for each in value:
                yield f"\n[[{prefix}{key}]]\n"
                yield from _pairs(each, zone, "\n")
        else:
            if not all(isinstance(inner, dict) or _has_tables(inner) for inner in value.values()):
                yield f"\n[{prefix}{key}]\n"
            yield from _table(value, zone, f"{prefix}{key}.")


def _has_tables(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _pairs(table: Mapping[str, Any], zone: ZoneInfo, end: str = "") -> list[str]:
    return [f"{key} = {_value(value, zone)}{end}" for key, value in table.items() if value is not None]


def _value(value: object, zone: ZoneInfo) -> str:
    match value:
        case datetime():
            return value.astimezone(zone).isoformat()
        case dict():
            return f"{{ {', '.join(_pairs(value, zone))} }}"
        case list() | tuple():
            return f"[{', '.join(_value(each, zone) for each in value)}]"
        case _:
            # JSON's strings, numbers and booleans are TOML's, but for one control character.
            return json.dumps(value, ensure_ascii=False, allow_nan=False).replace("\x7f", r"\u007f")
