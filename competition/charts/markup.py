"""SVG elements. All text passes through here, and is escaped."""

import unicodedata
from collections.abc import Iterable
from html import escape

WIDTH = 480
LETTER = 7.7  # the width of an average letter, at the size that the stylesheet sets
_WIDE = frozenset("MWmw@%")

Pixel = tuple[float, float]

# One outline for each series, so that colour is never the only difference.
_SHAPES = (
    "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0",
    "m-{r} -{r}h{d}v{d}h-{d}z",
    "m0 -{r}l{r} {d}h-{d}z",
    "m0 -{r}l{r} {r}l-{r} {r}l-{r} -{r}z",
    "m0 {r}l{r} -{d}h-{d}z",
)


def element(name: str, classes: str = "", content: str = "", **attributes: str | float) -> str:
    """One SVG element. `content` is markup, and is not escaped."""
    named = {"class": classes, **attributes} if classes else attributes
    written = "".join(f' {key.replace("_", "-")}="{_value(value)}"' for key, value in named.items())
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


def _value(value: str | float) -> str:
    return safe(value) if isinstance(value, str) else f"{round(value, 1):g}"


def safe(words: str) -> str:
    return escape("".join(letter if letter.isprintable() else " " for letter in words))


def text(words: str, x: float, y: float, classes: str = "", **attributes: str) -> str:
    return element("text", classes, safe(words), x=x, y=y, **attributes)


def tooltip(words: str) -> str:
    return element("title", content=safe(shorten(words, 600))) if words else ""


def path(pixels: Iterable[Pixel]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in pixels)


def markers(pixels: Iterable[Pixel], series: int, radius: float) -> str:
    shape = _SHAPES[max(series - 1, 0) % len(_SHAPES)].format(r=f"{radius:g}", d=f"{2 * radius:g}")
    return "".join(f"M{x:.1f} {y:.1f}{shape}" for x, y in pixels)


def width(words: str) -> float:
    """The estimated width in pixels, as the server doesn't know the reader's font."""
    return LETTER * sum(map(_letter_width, words))


def _letter_width(letter: str) -> float:
    if letter in _WIDE or unicodedata.east_asian_width(letter) in "WF":
        return 1.85
    return 1.25 if letter.isupper() else 1


def shorten(words: str, room: float) -> str:
    """Cuts near the end but keeps the last letters, where names such as "Tuesday group 12" differ."""
    most = int(room / LETTER) + 1
    if len(words) <= most and width(words) <= room:
        return words
    tail = words[-3:].lstrip() if most > 9 else ""
    head = words[:most]
    while head and width(f"{head}…{tail}") > room - LETTER / 2:
        head = head[:-1]
    return f"{head.rstrip()}…{tail}"


def svg(name: str, height: float, content: str) -> str:
    box = f"0 0 {WIDTH} {height:.0f}"
    return element("svg", "chart-svg", content, viewBox=box, role="img", aria_label=name)
