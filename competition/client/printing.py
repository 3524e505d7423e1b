"""Text for a terminal. Other people wrote some of it, so it must not be able to steer one."""

from collections.abc import Iterable, Sequence


def harmless(text: str) -> str:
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
