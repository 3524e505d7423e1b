"""Finds from a table's values which of its rows belong together: units, time and the season length."""

from scoring.detection.codes import period_codes, unit_codes
from scoring.detection.detecting import MAX_GAPS, Detected, detect_structure
from scoring.detection.order import with_order_columns
from scoring.detection.times import start_days

__all__ = [
    "MAX_GAPS",
    "Detected",
    "detect_structure",
    "period_codes",
    "start_days",
    "unit_codes",
    "with_order_columns",
]
