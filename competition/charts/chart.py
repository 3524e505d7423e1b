"""A finished chart, and how the numbers in its table are written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from scoring.language import _

MAX_TABLE_ROWS = 200
MINUS = "−"
DASH = "–"

Cell = str | float | None


@dataclass(frozen=True)
class Chart:
    """`svg` is safe markup. Every other string is plain text, for the template to escape."""

    title: str
    sentence: str
    svg: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def number(value: float | None, digits: int = 4) -> str:
    if value is None:
        return DASH
    if isinstance(value, int) or 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}".replace("-", MINUS)
    if 1e-8 <= abs(value) < 1e-4:
        return f"{Decimal(f'{value:.{digits}g}'):f}".replace("-", MINUS)
    return f"{value + 0.0:,.{digits}g}".replace("-", MINUS)


def percent(share: float | None) -> str:
    return DASH if share is None else f"{share:.0%}"


def sentences(*parts: str) -> str:
    """Joins those that are not empty."""
    return " ".join(filter(None, parts))


def shows_the_top(drawn: int, total: int) -> str:
    return _("The chart shows the top {drawn}.", drawn=drawn) if total > drawn else ""


def table_rows(rows: Iterable[Sequence[Cell]], width: int, digits: int) -> tuple[tuple[str, ...], ...]:
    """The rows as text, cut off after `MAX_TABLE_ROWS`."""
    listed = list(rows)
    written = [
        tuple(cell if isinstance(cell, str) else number(cell, digits) for cell in row)
        for row in listed[:MAX_TABLE_ROWS]
    ]
    if more := len(listed) - len(written):
        written.append((_("and {more:,} more", more=more), *[""] * (width - 1)))
    return tuple(written)
