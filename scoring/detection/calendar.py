"""Recognises years and dates by their values, and tells how far apart they are."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from scoring.arrays import Floats, Ints
from scoring.reading.dates import DAYS, PERIODS, YEAR, fits, likely_readings, moments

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
        return (numbers - 1970) * DAYS_IN_A_YEAR
    if (numbers % 1).any():
        return None
    for dates in (numbers // 10 * 10_000 + numbers % 10 * 300 + 1, numbers * 100 + 1, numbers):
        month, day = dates // 100 % 100, dates % 100
        if are_years(dates // 10_000) and ((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all():
            return _days(dates)
    return None


def days_of_text(spellings: pa.Array) -> Floats | None:
    """Days since 1970, if all are dates or periods in one spelling."""
    cells, readings = pa.chunked_array([spellings]), []
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return np.asarray(spellings.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy() / 86_400e6)
    if not any(character.isdigit() for character in spellings[0].as_py()):
        return None
    for layout in (*DAYS, *PERIODS):
        if fits(cells[:1], layout).all() and not (found := moments(cells, layout)).null_count:
            dates, clock = np.divmod(found.to_numpy(), YEAR // 10_000)
            if "p" in layout:  # the day's place holds a week or a half-year
                length = DAYS_IN_A_YEAR / (53 if (dates % 100).max() > 2 else 2)
                readings.append((dates // 10_000 - 1970) * DAYS_IN_A_YEAR + dates % 100 * length)
            else:
                readings.append(_days(dates) + clock / (YEAR // 10_000))
    # 01/02/2024 and 01/03/2024 are more likely a month apart than a day.
    return max((readings[place] for place in likely_readings(readings)), key=step, default=None)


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
