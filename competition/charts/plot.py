"""Two axes, marks placed by value, and a legend. The look is in charts.css.

Series are numbered 1 to 5; series 0 is grey, for whatever is only there for comparison.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from competition.charts import markup
from competition.charts.chart import Cell, Chart, table_rows
from competition.charts.markup import WIDTH, Pixel, element, text
from competition.charts.scales import Axis, Tick

Point = tuple[float, float]

MAX_DOTS = 2_000
_MAX_TOOLTIPS = 200
_TOP = 10
_LINE = 20
_ROW = 24
_NAME_ROOM = 150


class Plot:
    def __init__(self, x: Axis, y: Axis, height: float = 256, *, grid: bool = True) -> None:
        self.x, self.y = x, y
        names = max((markup.width(tick.label) for tick in y.ticks), default=0)
        self.left = names + (36 if y.title else 14)
        self.right = WIDTH - 20
        self.bottom = _TOP + height
        self._clipped: list[str] = []
        self._marks: list[str] = []
        self._keys: list[tuple[str, Callable[[float, float], str]]] = []
        self._grid_across = self._grid_up = grid

    @classmethod
    def of_rows(cls, x: Axis, names: Sequence[str], row: float = _ROW, room: float = _NAME_ROOM) -> "Plot":
        """One named row under another. The i-th is at y = i."""
        ticks = tuple(Tick(index, markup.shorten(name, room)) for index, name in enumerate(names))
        count = max(len(names), 1)
        plot = cls(x, Axis("", count - 0.4, -0.6, ticks), height=(count + 0.2) * row)
        plot._grid_across = False
        return plot

    def pixel(self, point: Point) -> Pixel:
        across, up = self.x.share(point[0]), self.y.share(point[1])
        # Browsers mishandle huge coordinates, and so far out nothing shows.
        across, up = max(-50, min(across, 50)), max(-50, min(up, 50))
        return self.left + across * (self.right - self.left), self.bottom - up * (self.bottom - _TOP)

    def holds(self, point: Point) -> bool:
        return 0 <= self.x.share(point[0]) <= 1 and 0 <= self.y.share(point[1]) <= 1

    def line(self, points: Iterable[Point], series: int = 1, key: str = "", kind: str = "line") -> None:
        classes = f"chart-{kind} chart-s{series}"
        if pixels := [self.pixel(point) for point in points]:
            self._clipped.append(element("path", classes, d=markup.path(pixels)))
        self._key(key, lambda x, y: element("path", classes, d=markup.path([(x, y), (x + 20, y)])))

    def diagonal(self, key: str) -> None:
        low, high = sorted((self.x.start, self.x.end))
        self.line([(low, low), (high, high)], 0, key, "guide")

    def level(self, y: float, key: str = "") -> None:
        self.line([(self.x.start, y), (self.x.end, y)], 0, key, "guide")

    def upright(self, x: float, key: str = "") -> None:
        self.line([(x, self.y.start), (x, self.y.end)], 0, key, "guide")

    def band(self, low: Sequence[Point], high: Sequence[Point], key: str = "", series: int = 0) -> None:
        outline = markup.path(map(self.pixel, [*low, *reversed(high)])) + "z"
        self._clipped.append(element("path", f"chart-band chart-s{series}", d=outline))
        self._swatch(key, f"chart-band chart-s{series}")

    def box(self, corner: Point, opposite: Point, series: int = 1, key: str = "", kind: str = "bar") -> None:
        (x0, y0), (x1, y1) = self.pixel(corner), self.pixel(opposite)
        classes = f"chart-{kind} chart-s{series}"
        if x0 != x1 and y0 != y1:
            # Even one row in a million stays visible.
            wide, tall = max(abs(x1 - x0), 1), max(abs(y1 - y0), 1)
            self._marks.append(
                element("rect", classes, x=min(x0, x1), y=max(y0, y1) - tall, width=wide, height=tall)
            )
        self._swatch(key, classes)

    def dots(
        self,
        points: Sequence[Point],
        series: int = 1,
        key: str = "",
        *,
        names: Sequence[str] = (),
        faint: bool = False,
    ) -> None:
        """Draws markers. A crowd is drawn smaller, without tooltips, and thinned to `MAX_DOTS`."""
        classes = f"chart-{'cloud' if faint or len(points) > _MAX_TOOLTIPS else 'dot'} chart-s{series}"
        shown = [(index, self.pixel(point)) for index, point in enumerate(points) if self.holds(point)]
        if "cloud" in classes:
            pixels = list(dict.fromkeys((round(x), round(y)) for _, (x, y) in shown))
            thinned = pixels[:: len(pixels) // (MAX_DOTS + 1) + 1]
            self._marks.append(element("path", classes, d="".join(f"M{x} {y}h.1" for x, y in thinned)))
            self._key(key, lambda x, y: element("path", classes, d=f"M{x + 10:.0f} {y:.0f}h.1"))
            return
        for index, pixel in shown:
            name = markup.tooltip(names[index]) if names else ""
            self._marks.append(element("path", classes, name, d=markup.markers([pixel], series, 4.5)))
        if points:
            self._key(
                key, lambda x, y: element("path", classes, d=markup.markers([(x + 10, y)], series, 4.5))
            )

    def label(self, point: Point, words: str, shift: Pixel = (0, 0), classes: str = "") -> None:
        x, y = self.pixel(point)
        self._marks.append(text(words, x + shift[0], y + shift[1] + 5, classes))

    def note(self, words: str) -> None:
        """Words in the middle of an empty plot."""
        self.x, self.y = replace(self.x, ticks=()), replace(self.y, ticks=())
        self._marks.append(text(words, (self.left + self.right) / 2, self.bottom / 2 + 10, "chart-middle"))

    def chart(
        self,
        title: str,
        sentence: str,
        columns: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        digits: int = 4,
    ) -> Chart:
        """The finished chart, with the table behind it."""
        return Chart(
            title, sentence, self._svg(title), tuple(columns), table_rows(rows, len(columns), digits)
        )

    def _svg(self, name: str) -> str:
        legend, height = self._legend(self.bottom + (56 if self.x.title else 38))
        wide, tall = round(self.right - self.left, 1), round(self.bottom - _TOP, 1)
        # An inner svg clips what it holds, and needs no id that two charts on one page could share.
        box = f"{self.left:.1f} {_TOP} {wide} {tall}"
        lines = "".join(self._clipped)
        clipped = element("svg", "", lines, x=self.left, y=_TOP, width=wide, height=tall, viewBox=box)
        return markup.svg(
            name, height, self._x_axis() + self._y_axis() + clipped + "".join(self._marks) + legend
        )

    def _swatch(self, key: str, classes: str) -> None:
        self._key(key, lambda x, y: element("rect", classes, x=x + 2, y=y - 6, width=16, height=12))

    def _key(self, key: str, draw: Callable[[float, float], str]) -> None:
        if key and key not in dict(self._keys):
            self._keys.append((key, draw))

    def _legend(self, top: float) -> tuple[str, float]:
        parts, x, y = [], 8.0, top + 8
        for key, draw in self._keys:
            words = markup.shorten(key, 400)
            room = 26 + markup.width(words)
            if x + room > WIDTH:
                x, y = 8, y + _LINE
            parts.append(draw(x, y) + text(words, x + 26, y + 5))
            x += room + 12
        return "".join(parts), y + 12 if parts else top - 4

    def _x_axis(self) -> str:
        parts = [element("path", "chart-axis", d=f"M{self.left:.1f} {self.bottom:.1f}H{self.right}")]
        taken = -1.0
        for tick in self.x.ticks:
            x = self.left + self.x.share(tick.value) * (self.right - self.left)
            half = markup.width(tick.label) / 2
            if self._grid_up:
                parts.append(element("path", "chart-grid", d=f"M{x:.1f} {_TOP}V{self.bottom + 4:.1f}"))
            if (x - half > taken or not self._grid_up) and x + half < WIDTH:
                parts.append(text(tick.label, x, self.bottom + 20, "chart-tick chart-middle"))
                taken = x + half + 8
        half = markup.width(self.x.title) / 2
        centre = min((self.left + self.right) / 2, WIDTH - half - 4)
        return "".join(parts) + text(self.x.title, centre, self.bottom + 42, "chart-middle")

    def _y_axis(self) -> str:
        parts = []
        for tick in self.y.ticks:
            y = self.bottom - self.y.share(tick.value) * (self.bottom - _TOP)
            if self._grid_across:
                parts.append(element("path", "chart-grid", d=f"M{self.left - 4:.1f} {y:.1f}H{self.right}"))
            classes = "chart-tick chart-end" if self._grid_across else "chart-end"
            parts.append(text(tick.label, self.left - 8, y + 5, classes))
        if self.y.title:
            middle = -(_TOP + self.bottom) / 2
            parts.append(text(self.y.title, middle, 16, "chart-middle", transform="rotate(-90)"))
        return "".join(parts)
