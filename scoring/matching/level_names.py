"""Tells which quantile a name stands for, in the spellings that R, Python, Stata and Excel give."""

import re
from collections.abc import Callable, Sequence

from scoring.metrics.quantiles import place_of

_NUMBER = r"(?P<number>\d*[.,_]?\d+(?:e-\d+)?)"
_PREFIX = r"(?:(?:quantiles?|percentile|pred(?:iction)?|level|tau|pct|q|p|x)[ _.:=(\[-]*?)*"
# R turns the name 5% into X5., and 2.5 % into X2.5..
_QUANTILE = re.compile(rf"[ _.:-]*?{_PREFIX}{_NUMBER}(?P<percent> ?%|\.\.?|th)?[)\]]?")
_LOWER = {"lower", "low", "lo", "lwr", "lb", "lcl", "lpl", "l"}
_UPPER = {"upper", "high", "hi", "up", "upr", "ub", "ucl", "upl", "u"}
_MAX_LENGTH = 60


def _as_probability(number: str) -> float:
    return float(number)


def _as_percentage(number: str) -> float:
    return float(number) / 100


def _as_decimals(number: str) -> float:
    """As in q025 and q975."""
    return float(f"0.{number}") if number.isdecimal() and len(number) > 1 else 0


def _without_its_point(number: str) -> float:
    """Stata turns q0.05 into q005."""
    return float(f"0.{number[1:]}") if number.isdecimal() and number.startswith("0") else 0


def places_of(names: Sequence[str], levels: tuple[float, ...], target: str) -> list[int | None]:
    """For each name, the place of its level among `levels`, or None.

    A bare number such as 05 can be read in several ways. All the names are read in one way: the first of
    those that find the most levels.
    """
    names = [without_target(name, target) for name in names]
    bare = [found["number"] for name in names if (found := _QUANTILE.fullmatch(name))]
    readings = [_as_probability, _as_percentage, _without_its_point, _as_decimals]
    if all(float(_pointed(number)) < 1 for number in bare):
        readings.remove(_as_percentage)  # 0.5 is not half a per cent
    found_by = ([place_of(_level(name, reading), levels) for name in names] for reading in readings)
    return max(found_by, key=lambda places: len(set(places) - {None}))


def end_of(name: str) -> int | None:
    """0 if it names a lower bound and 1 if an upper one, whatever the level."""
    words = set(re.findall("[a-z]+", name.removesuffix("bound")))
    is_lower, is_upper = bool(words & _LOWER), bool(words & _UPPER)
    return None if is_lower == is_upper else int(is_upper)


def without_target(name: str, target: str) -> str:
    """In lower case, and without the target's name, which may hold digits or a word such as “high”."""
    name = name.casefold()
    rest = re.sub(rf"(?<![a-z0-9]){re.escape(target.casefold())}(?![a-z0-9])", "", name, count=1)
    return (rest.strip(" _:-") or name)[:_MAX_LENGTH]


def _level(name: str, reading: Callable[[str], float]) -> float:
    """0 if the name has none."""
    if found := _QUANTILE.fullmatch(name):
        return (_as_percentage if found["percent"] else reading)(_pointed(found["number"]))
    numbers = re.findall(r"\d+(?:[.,]\d+)?", name)
    if (end := end_of(name)) is not None and numbers:
        # As in Lo 95. A model's name may come first, and have digits of its own.
        share = float(_pointed(numbers[-1]))
        share /= 100 if share >= 1 else 1
        return (1 + share) / 2 if end else (1 - share) / 2
    return 0.5 if name.strip(".") == "median" else 0


def _pointed(number: str) -> str:
    return re.sub("[,_]", ".", number)
