"""Template filters, available in every template."""

from collections.abc import Mapping
from datetime import datetime
from ipaddress import ip_address
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

from cachetools import LRUCache, cached
from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from competition.core.dates import day_and_month
from competition.courses.models import Course
from competition.handouts.pictures import FOLDER
from competition.hosting.models import Competition
from competition.hosting.timeline import Phase
from competition.web.navigation import url_for
from competition.web.prose import ShownPicture, as_html
from scoring.language import _
from scoring.rounding import SCORE_DIGITS, SIDE_DIGITS

register = template.Library()
register.filter("url_for", url_for)

# Enough to tell two private scores apart in all but rare cases; the API and exports have every digit.
PRIVATE_DIGITS = 8
_PHASE_NAMES = {
    Phase.DRAFT: _("Draft"),
    Phase.UPCOMING: _("Upcoming"),
    Phase.OPEN: _("Open"),
    Phase.LATE: _("Late"),
    Phase.CLOSED: _("Closed"),
    Phase.REVEALED: _("Revealed"),
}


@cached(LRUCache(4_000_000, getsizeof=lambda pair: sum(map(len, pair))), lock=Lock())
def _with_html(text: str, is_post: bool, pictures: tuple[ShownPicture, ...] = ()) -> tuple[str, str]:
    """Returns the text too, so that it counts towards the cache's size: a user chooses its length."""
    return text, as_html(text, is_post, pictures)


@register.filter
def markdown(text: str, competition: Competition | None = None) -> SafeString:
    """With a competition, for its staff's texts, which may show its pictures."""
    return mark_safe(_with_html(text, False, _pictures_in(text, competition))[1])


@register.filter
def post_markdown(text: str, competition: Competition | None = None) -> SafeString:
    return mark_safe(_with_html(text, True, _pictures_in(text, competition))[1])


def _pictures_in(text: str, competition: Competition | None) -> tuple[ShownPicture, ...]:
    if not competition or FOLDER not in text:
        return ()
    return tuple(
        ShownPicture(
            FOLDER + each.name,
            reverse("picture", args=[competition.slug, each.name]),
            each.alt,
            each.width,
            each.height,
        )
        for each in competition.pictures.all()
    )


@register.filter
def phase_name(phase: Phase) -> str:
    return _PHASE_NAMES[phase]


@register.filter
def when(moment: datetime, course: Course) -> SafeString:
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), course.format_time(moment))


@register.filter
def short_time(moment: datetime, course: Course) -> str:
    """The day and the time, short enough for a table's row."""
    local = moment.astimezone(course.zone)
    return f"{day_and_month(local)}, {local:%H:%M %Z}"


@register.filter
def when_at_any_width(moment: datetime, course: Course) -> SafeString:
    return format_html(
        '<time class="off-phones" datetime="{}">{}</time><span class="on-phones">{}</span>',
        moment.isoformat(),
        course.format_time(moment),
        short_time(moment, course),
    )


@register.filter
def significant(value: float | str | None, digits: int) -> str:
    """Formats to significant digits, keeping trailing zeros so that a column of scores lines up."""
    if not isinstance(value, int | float):
        return "–"
    if 10**digits <= abs(value) < 1e12:
        return f"{value:,.0f}".replace("-", "−")
    return f"{value:#,.{digits}g}".rstrip(".").replace("-", "−")


@register.filter
def score(value: float | None) -> str:
    return significant(value, SCORE_DIGITS)


@register.filter
def side_score(value: float | None) -> str:
    return significant(value, SIDE_DIGITS)


@register.filter
def private_score(value: float | None) -> str:
    return significant(value, PRIVATE_DIGITS)


@register.filter
def rank_change(ranks: int | None) -> SafeString:
    """The ranks gained since the public board."""
    if not ranks:
        return mark_safe("" if ranks is None else "–")
    way, arrow, word = ("up", "▲", _("Up")) if ranks > 0 else ("down", "▼", _("Down"))
    return mark_safe(
        f'<span class="{way}"><span aria-hidden="true">{arrow}</span>'
        f'<span class="unseen">{word}</span> {abs(ranks)}</span>'
    )


@register.filter
def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


@register.filter
def get_item(mapping: Mapping[Any, Any], key: object) -> Any:
    return mapping.get(key)


@register.filter
def is_this_computer(address: str) -> bool:
    """Whether a phone that opened the address would look for the site on itself."""
    host = urlsplit(address).hostname or ""
    try:
        number = ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return number.is_loopback or number.is_unspecified
