"""Axes: a range of values, and round numbers to mark along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from competition.charts.chart import MINUS
from scoring.language import _

_SUFFIXES = ((1e9, _("bn")), (1e6, _("M")), (1e3, _("k")))
_MONTHS = (
    *(_("Jan"), _("Feb"), _("Mar"), _("Apr"), _("May"), _("Jun")),
    *(_("Jul"), _("Aug"), _("Sep"), _("Oct"), _("Nov"), _("Dec")),
)
_TIME_STEPS = [
    *(timedelta(minutes=count) for count in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)),
    *(timedelta(days=count) for count in (1, 2, 4, 7, 14, 28, 56, 91)),
]


class Tick(NamedTuple):
    value: float
    label: str


@dataclass(frozen=True)
class Axis:
    title: str
    start: float
    end: float
    ticks: tuple[Tick, ...] = ()
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """0 at the start of the axis and 1 at its end."""
        if self.logarithmic:
            return math.log(value / self.start) / math.log(self.end / self.start)
        return (value / 2 - self.start / 2) / (self.end / 2 - self.start / 2)

    def reversed(self) -> "Axis":
        return replace(self, start=self.end, end=self.start)

    def titled(self, title: str) -> "Axis":
        return replace(self, title=title)


def linear(title: str, values: Iterable[float], *, whole: bool = False, pad: float = 0.03) -> Axis:
    """Covers `values`, with `pad` of their range to spare at each end. `whole` marks only integers."""
    listed = [max(-1e300, min(value, 1e300)) for value in values] or [0, 1]
    low, high = min(listed), max(listed)
    if high - low <= max(abs(low) * 1e-9, 1e-300):
        room = 1 if whole or abs(low) < 1e-290 else abs(low) / 10
        low, high = (low if low == 0 else low - room), high + room
    step = max(_round_step((high - low) / 6), 1 if whole else 0)
    spare = (high - low) * pad
    start, end = low - spare, high + spare
    marks = [count * step for count in range(math.ceil(start / step - 1e-9), int(end // step) + 2)]
    marks = [mark for mark in marks if mark <= end + step * 1e-9]
    return Axis(title, start, end, tuple(Tick(mark, _label(mark, step, max(-low, high))) for mark in marks))


def ranks(title: str, last: int) -> Axis:
    axis = linear(title, [1, max(last, 2)], whole=True, pad=0.04)
    later = (tick for tick in axis.ticks if tick.value >= 1 + last / 12 and tick.value > 1)
    return replace(axis, ticks=(Tick(1, "1"), *later))


def logarithmic(title: str, values: Iterable[float]) -> Axis:
    listed = list(values) or [1]
    low, high = math.floor(math.log10(min(listed))), math.ceil(math.log10(max(listed)))
    high = max(high, low + 1)
    marks = [10.0**power for power in range(low, high + 1, math.ceil((high - low) / 6))]
    spare = 10 ** ((high - low) * 0.03)
    ticks = tuple(Tick(mark, _label(mark, mark, mark)) for mark in marks)
    return Axis(title, 10.0**low / spare, 10.0**high * spare, ticks, logarithmic=True)


def clock(title: str, first: datetime, last: datetime) -> Axis:
    """Values are timestamps. The marks fall on round local times in the zone of `first`."""
    start = first.timestamp()
    span = timedelta(seconds=max(last.timestamp() - start, 120))
    step = next((step for step in _TIME_STEPS if span / step <= 5), timedelta(days=span.days // 5 + 1))
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
    before = (first - midnight) // step
    spare = span.total_seconds() * 0.02
    start, end = start - spare, start + span.total_seconds() + spare
    moments = (midnight + step * count for count in range(before, before + 9))
    ticks = tuple(
        Tick(at.timestamp(), f"{at:%H:%M}" if at.hour or at.minute else _day(at))
        for at in moments
        if start <= at.timestamp() <= end
    )
    return Axis(title, start, end, ticks)


def _day(at: datetime) -> str:
    return _("{day} {month}", day=at.day, month=_MONTHS[at.month - 1])


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))


def _label(value: float, step: float, largest: float) -> str:
    """As many digits as tell one mark from the next."""
    if value == 0:
        return "0"
    step_power = math.floor(math.log10(step) + 1e-9)
    if not 1e-4 <= largest < 1e12:
        digits = max(math.floor(math.log10(abs(value)) + 1e-9) - step_power, 0)
        mantissa, power = f"{value:.{digits}e}".split("e")
        return f"{mantissa}e{int(power)}".replace("-", MINUS)
    for size, suffix in _SUFFIXES:
        if largest >= max(size, 1e4) and step >= size / 10:
            return f"{value / size:,g}{suffix}".replace("-", MINUS)
    return f"{value:,.{max(-step_power, 0)}f}".replace("-", MINUS)
