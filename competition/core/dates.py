"""Days in the site's language. Django has the names; they are looked up once, as tables list many days."""

from datetime import date
from functools import cache

from django.utils.dates import MONTHS_3, WEEKDAYS_ABBR


def day_and_month(day: date) -> str:
    return f"{day.day} {_month(day.month)}"


def format_date(day: date) -> str:
    return f"{_weekday(day.weekday())} {day_and_month(day)} {day.year}"


@cache
def _month(number: int) -> str:
    return str(MONTHS_3[number]).title()


@cache
def _weekday(number: int) -> str:
    return str(WEEKDAYS_ABBR[number])
