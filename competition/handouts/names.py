"""File names that mean the same in an address, in a zip, and on every student's disk."""

import re
import unicodedata

from competition.core.refusals import Invalid
from competition.handouts.models import MAX_NAME_LENGTH
from scoring.language import _
from scoring.task import SAMPLE_FILE, SOLUTION_FILE, TEST_FILE, TRAIN_FILE

RESERVED_NAMES = (TRAIN_FILE, TEST_FILE, SAMPLE_FILE, SOLUTION_FILE)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(filename: str) -> str:
    """The name without its folder, in letters, digits, dots, hyphens and underscores."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", filename))[-1]
    name = re.sub(r"\.\.+", ".", re.sub(r"[^\w.-]+", "_", last)).lstrip(".-").rstrip(".")
    if not name.strip("_"):
        raise Invalid(_("Give the file a name with a letter or a digit in it."), "file")
    if _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    while len(name.encode()) > MAX_NAME_LENGTH:  # from the middle, so that the ending stays
        name = name[: len(name) // 2] + name[len(name) // 2 + 1 :]
    return name


def free_name(name: str, taken: set[str]) -> str:
    """The name, or one like it that is none of the lower-case names taken."""
    number, found = 1, name
    while found.casefold() in taken:
        number += 1
        found = safe_name(re.sub(r"(?=\.)|$", f"_{number}", name, count=1))
    return found
