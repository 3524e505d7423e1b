"""Times with a zone, such as 2023-10-29 02:00:00+01:00, which programs write back in another."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats
from scoring.reading.dates import YEAR
from scoring.reading.grid import PROBE, Cells, flags

_DAY = YEAR // 10_000
_MINUTE = 60_000_000
_ZONED = (
    r"(?i)^(?P<clock>.*\d:\d\d(?:\.\d+)?(?: ?[ap]m)?) ?"
    r"(?:(?P<utc>z|utc|gmt)|(?:utc|gmt)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?|[a-z]{1,3}[sde]t)"
    r"(?: ?[\[(].*[\])]| [a-z]{3,5})?$"
)


def first_offsets(cells: Cells) -> Floats:
    """The offsets of those of the first cells that name a zone."""
    head = cells[:PROBE]
    return _offsets(head.filter(pc.match_substring_regex(head, _ZONED)))


def local_times(cells: Cells) -> Cells:
    """The times as a clock on the wall shows them."""
    return pc.replace_substring_regex(cells, _ZONED, r"\1")


def in_utc(moments: Cells, cells: Cells) -> Cells:
    """The `moments` of the cells' local times, moved to UTC. Null where a zone has only a name."""
    offsets = _offsets(cells)
    days, clock = np.divmod(moments.fill_null(0).to_numpy(), _DAY)
    shift, clock = np.divmod(clock - np.nan_to_num(offsets).astype(np.int64) * _MINUTE, _DAY)
    months = ((days // 10_000 - 1970) * 12 + days // 100 % 100 - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (days % 100 - 1 + shift)
    year, month = np.divmod(dates.astype("datetime64[M]").astype(np.int64), 12)
    day = (dates - dates.astype("datetime64[M]")).astype(np.int64)
    days = np.where(shift, (year + 1970) * 10_000 + (month + 1) * 100 + day + 1, days)
    return pa.chunked_array(
        [pa.array(days * _DAY + clock, mask=flags(moments.is_null()) | np.isnan(offsets))]
    )


def _offsets(cells: Cells) -> Floats:
    """In minutes east of UTC: 0 with no zone, and NaN for a name such as CST, which several zones have."""
    found = pc.extract_regex(cells, _ZONED)
    _clock, utc, sign, *parts = (field.fill_null("") for field in found.flatten())
    hours, minutes = (pc.utf8_lpad(part, 1, "0").cast(pa.float64()).to_numpy() for part in parts)
    is_named = flags(found.is_valid()) & flags(pc.equal(utc, "")) & flags(pc.equal(sign, ""))
    return np.where(is_named, np.nan, np.where(flags(pc.equal(sign, "-")), -1, 1) * (hours * 60 + minutes))
