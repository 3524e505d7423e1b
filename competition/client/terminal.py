"""Output for a terminal: tables, progress bars, and text that is safe to print."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence

_WIDTH = 24
_REDRAW_SECONDS = 0.1
# A notebook keeps what is printed, so there a quick transfer draws nothing.
_NOTEBOOK_DELAY_SECONDS = 1.0


def printable(text: str) -> str:
    """Blanks control characters: other people wrote some of the text, and must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns of numbers are aligned on the right."""
    listed = list(rows)
    on_right = [any(isinstance(row[i], int | float) for row in listed) for i in range(len(header))]
    lines = [list(header), *([_cell(value) for value in row] for row in listed)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(line, widths, on_right, strict=True)
        ).rstrip()
        for line in lines
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.8g}"
    return "" if value is None else " ".join(str(value).split())


def with_progress_bar(chunks: Iterable[bytes], label: str, total: int) -> Iterator[bytes]:
    """Yields the chunks, with a progress bar on standard error. A pipe or a log gets none."""
    is_terminal = sys.stderr.isatty()
    if not (label and total and (is_terminal or "ipykernel" in sys.modules)):
        yield from chunks
        return
    done, drawn, due = 0, False, time.monotonic() + (0 if is_terminal else _NOTEBOOK_DELAY_SECONDS)
    try:
        for chunk in chunks:
            yield chunk
            done += len(chunk)
            if time.monotonic() >= due:
                _draw(label, done, total, end="")
                drawn, due = True, time.monotonic() + _REDRAW_SECONDS
    finally:
        if drawn:
            _draw(label, done, total, end="\n")


def _draw(label: str, done: int, total: int, end: str) -> None:
    bar = ("#" * (_WIDTH * done // total)).ljust(_WIDTH, ".")
    size = f"{total / 1e6:,.1f} MB" if total >= 1e6 else f"{total / 1e3:,.1f} kB"
    print(f"\r{label[:30]} [{bar}] {done / total:4.0%} of {size}", end=end, file=sys.stderr, flush=True)
