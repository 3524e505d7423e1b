"""How large an input may be."""

import os
from dataclasses import dataclass
from typing import Self

MEGABYTE = 1_000_000

# A refusal with this code means "past a limit", which HTTP answers with 413.
TOO_LARGE = "too_large"


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 200 * MEGABYTE
    unpacked_bytes: int = 1000 * MEGABYTE
    rows: int = 5_000_000
    columns: int = 2_000

    @classmethod
    def from_environment(cls) -> Self:
        def setting(name: str, default: int, unit: int = 1) -> int:
            return int(float(os.environ[name]) * unit) if os.environ.get(name) else default

        return cls(
            upload_bytes=setting("PODIUM_MAX_UPLOAD_MB", cls.upload_bytes, MEGABYTE),
            unpacked_bytes=setting("PODIUM_MAX_UNPACKED_MB", cls.unpacked_bytes, MEGABYTE),
            rows=setting("PODIUM_MAX_ROWS", cls.rows),
            columns=setting("PODIUM_MAX_COLUMNS", cls.columns),
        )


DEFAULT_LIMITS = Limits()
# For a file that Podium wrote, which may be larger than the upload that it came from.
OWN_FILE = Limits(upload_bytes=2**40, unpacked_bytes=2**40, rows=2**31, columns=2**20)
