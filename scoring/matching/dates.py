"""Dates that serve as ids, in the spellings that spreadsheets and statistics packages give them."""

import re
from datetime import datetime, timedelta

ORDERS = ("ymd", "dmy", "mdy")
SERIAL = "serial"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(r"[ t:]+(\d\d?):(\d\d)(?::(\d\d)(?:\.0+)?)? ?([ap]m)?(?:z| utc|\+00:?00)?$", re.ASCII)
_PART = re.compile(r"\d+|[a-z]+", re.ASCII)
_DATE = re.compile(r"(\d{1,4}|[a-z]{3,9})([-/., ]*(\d{1,4}|[a-z]{3,9})){1,2}", re.ASCII)
_LONGEST = 40
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 (ids have no time zone)


def date_key(cell: str, order: str) -> str | None:
    """The moment in ISO form, if the cell is a date with its parts in this order."""
    if order == SERIAL:
        is_serial = len(cell) == 5 and cell.isascii() and cell.isdigit()
        return (_SPREADSHEET_EPOCH + timedelta(days=int(cell))).isoformat() if is_serial else None
    if len(cell) > _LONGEST:
        return None
    text, clock = _split_time(cell.lower())
    if not _DATE.fullmatch(text):
        return None
    parts = _PART.findall(text)
    if len(parts) == 1 and len(text) == 8 and order == "ymd":
        parts = [text[:4], text[4:6], text[6:]]
    elif len(parts) == 2 and any(len(part) > 2 for part in parts):  # a month: 2024-01 or Jan-24
        parts.insert(order.index("d"), "1")
    try:
        year, month, day = (parts[order.index(part)] for part in "ymd")
        if len(parts) != 3 or (len(year) != 4 and (len(year) != 2 or order == "ymd")):
            return None
        century = 0 if len(year) == 4 else 1900 if int(year) > 68 else 2000
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        return datetime(century + int(year), number, int(day), *clock).isoformat()  # noqa: DTZ001
    except (ValueError, IndexError):
        return None


def _split_time(text: str) -> tuple[str, tuple[int, int, int]]:
    if not (time := _TIME.search(text)):
        return text, (0, 0, 0)
    hour = int(time[1]) % 12 + 12 * (time[4] == "pm") if time[4] else int(time[1])
    return text[: time.start()], (hour, int(time[2]), int(time[3] or 0))
