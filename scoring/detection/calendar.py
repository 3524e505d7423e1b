"""Recognises years and dates by their values, and tells how far apart they are."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.reading.dates import YEAR, column_readings, likely_readings

DAYS_IN_A_YEAR = 365.25
_FIRST_YEAR, _LAST_YEAR = 1600, 2100
_STEPS_IGNORED = 3
# The days in a step, and the steps in a season: a year of half-years down to weeks, or a week of days.
_SEASONS = {DAYS_IN_A_YEAR / steps: steps for steps in (1, 2, 4, 6, 12, 26, 52)} | {1.0: 7}


def are_years(numbers: Floats) -> bool:
    return bool(numbers.min() >= _FIRST_YEAR and numbers.max() <= _LAST_YEAR)


def days_of_numbers(numbers: Floats) -> Floats | None:
    """Days since 1970, if all are like 2024, 2024.25, 20241 (a quarter), 202403 or 20240301."""
    if are_years(numbers):
        months = numbers % 1 * 100
        if months.min() > 0.99 and months.max() < 12.01 and np.allclose(months, months.round()):  # 2024.03
            return _days(numbers // 1 * 10_000 + months.round() * 100 + 1)
        if np.allclose(months := numbers * 12, months.round(), 0, 0.07):  # 2024.25, or 2024.08 for February
            return _days(months.round() // 12 * 10_000 + months.round() % 12 * 100 + 101)
        return (numbers - 1970) * DAYS_IN_A_YEAR
    if (numbers % 1).any():
        return None
    for dates in (numbers // 10 * 10_000 + numbers % 10 * 300 - 199, numbers * 100 + 1, numbers):
        month, day = dates // 100 % 100, dates % 100
        if are_years(dates // 10_000) and ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return _days(dates)
    return None


def days_of_text(spellings: pa.Array) -> Floats | None:
    """Days since 1970, if all are dates or periods in one spelling."""
    # 01/02/2024 and 01/03/2024 are more likely a month apart than a day.
    return max(readings_of_text(spellings), key=step, default=None)


def readings_of_text(spellings: pa.Array) -> list[Floats]:
    """The days since 1970 on which these dates or periods start, under each likely reading."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return [spellings.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy() / 86_400e6]
    if not any(character.isdigit() for character in spellings[0].as_py()):
        return []
    readings = []
    for layout, moments in column_readings(spellings):
        dates, clock = np.divmod(moments, YEAR // 10_000)
        if "p" in layout.lower():  # the day's place holds a week or a half-year
            length = DAYS_IN_A_YEAR / (53 if (dates % 100).max() > 2 else 2)
            readings.append(_days(dates // 10_000 * 10_000 + 101) + (dates % 100 - 1) * length)
        else:
            readings.append(_days(dates) + clock / (YEAR // 10_000))
    return [readings[place] for place in likely_readings(readings)]


def step(times: Floats) -> float:
    """The usual distance between neighbours. A short one, since a sample or a weekend leaves gaps."""
    gaps = np.sort(np.diff(np.unique(times)))
    return float(gaps[min(_STEPS_IGNORED, len(gaps) // 10)]) if len(gaps) else np.inf


def season_of_step(length: float) -> int:
    """The steps of so many days in a year; in a week for daily data, and in a day for anything finer."""
    if length < 0.75:
        return round(1 / length) if length > 1 / 2000 else 1
    return _SEASONS[min(_SEASONS, key=lambda usual: abs(np.log(usual / length)))]


def season_of_days(days: Floats) -> int:
    """It counts only the weekdays or times of day that occur, since markets and offices close."""
    length = step(days)
    season = season_of_step(length)
    if length < 0.75:
        return min(season, len(np.unique(np.round(days % 1 / length))))
    return len(np.unique(days // 1 % 7)) if season == 7 else season


def _days(dates: Floats | Ints) -> Floats:
    """Of numbers like 20240301."""
    whole = dates.astype(np.int64)
    months = (whole // 10_000 - 1970) * 12 + whole // 100 % 100 - 1
    return np.asarray(months.astype("datetime64[M]").astype("datetime64[D]").astype(float) + whole % 100 - 1)
