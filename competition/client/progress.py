"""A progress bar on standard error, for people: a pipe or a log gets none."""

import sys
import time
from collections.abc import Iterable, Iterator

_WIDTH = 24
_REDRAW_SECONDS = 0.1
# A notebook keeps what is printed, so there a quick transfer draws nothing.
_NOTEBOOK_DELAY_SECONDS = 1.0


def with_bar(chunks: Iterable[bytes], label: str, total: int) -> Iterator[bytes]:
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
