"""The instructor's files on their way from the screen that takes them to the one that asks about them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core import signing
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from competition.core.fields import keys_in
from competition.core.file_usage import end_reservation, reserve_files
from competition.core.refusals import NotFound
from competition.core.storage import is_intact, key_of
from competition.core.uploads import take_upload
from competition.hosting.drafts import read_if_small
from competition.hosting.plan import OWN_FILES, Source, store_sources
from competition.hosting.reading import Readings, leading_role, read_sources
from scoring.faults import Refusal
from scoring.language import _
from scoring.limits import TOO_LARGE
from scoring.preparing.own_files import own_targets, pair_files
from scoring.preparing.without_ids import implied_targets, lined_up
from scoring.reading import Table, peek_table
from scoring.reading.dates import column_readings
from scoring.reading.grid import PROBE

PREVIEW_ROWS = 5
# No choice of how to read a file can settle these.
_FINAL_FAULTS = {TOO_LARGE, "not_a_table", "damaged_file", "empty_file", "array_in_cell"}


@dataclass(frozen=True)
class TablePreview:
    """The first rows of the table whose columns the instructor is choosing among."""

    filename: str
    table: Table
    test: Table | None = None  # of the instructor's own three files
    targets: tuple[str, ...] = ()  # those that their solution names

    @property
    def rows(self) -> list[tuple[int, list[Any]]]:
        """Each with its line in the file."""
        rows = self.table.cells.slice(0, PREVIEW_ROWS).to_pylist()
        return [(self.table.line(place), list(row.values())) for place, row in enumerate(rows)]

    @property
    def types(self) -> list[str]:
        return [self._type(name) for name in self.table.names]

    def _type(self, name: str) -> str:
        if name in self.table.numeric:
            return _("number")
        spellings = self.table.cells[name][:PROBE].unique().drop_null()
        return _("date") if len(spellings) and any(column_readings(spellings)) else _("text")


def preview_sources(sources: Mapping[str, Source], readings: Readings | None = None) -> TablePreview:
    role = leading_role(sources)
    tables = read_sources(sources, settings.LIMITS, peek_table, readings)
    targets: tuple[str, ...] = ()
    if "solution" in tables:
        train, test, solution = (tables[each] for each in OWN_FILES)
        with suppress(Refusal):  # the form asks for a target that the files leave open
            targets = tuple(implied_targets(train, test, solution))
            targets = targets or own_targets(train, test, solution)
    return TablePreview(sources[role]["filename"], tables[role], tables.get("test"), targets)


def take_sources(request: HttpRequest, files: Mapping[str, UploadedFile]) -> dict[str, Source]:
    return store_sources({role: take_upload(request, file) for role, file in files.items()})


def carry_to(
    next_url: str, request: HttpRequest, files: Mapping[str, UploadedFile], *, asks_how_to_read: bool = False
) -> HttpResponse:
    """The address is signed for this user, so it can't name anyone else's files, nor serve anyone else."""
    sources = take_sources(request, files)
    # What no choice can mend is refused here, where other files can be chosen.
    try:
        preview = preview_sources(sources)
        own = [read_if_small(sources[role], role) for role in ("test", "solution") if "solution" in sources]
    except Refusal as refusal:
        if not asks_how_to_read or any(fault.code in _FINAL_FAULTS for fault in refusal.faults):
            raise
    else:
        test, solution = own or (None, None)
        if test and solution and preview.targets and not lined_up(solution, test, preview.targets):
            pair_files(test, solution, preview.targets)
    signed = signing.dumps(sources, salt=_salt(request), compress=True)
    reserve_files(keys_in(sources), key_of(signed.encode()))
    return redirect(f"{next_url}?files={signed}")


def carried_sources(request: HttpRequest) -> dict[str, Source]:
    """They are kept for a day, or until `release_carried`."""
    with suppress(signing.BadSignature):
        sources = dict(signing.loads(request.GET.get("files", ""), salt=_salt(request)))
        if all(map(is_intact, keys_in(sources))):
            return sources
    raise NotFound(_("These files are not known. Upload them again."))


def release_carried(request: HttpRequest) -> None:
    """Call once a draft has the files, so that they go when it does."""
    if signed := request.GET.get("files"):
        end_reservation(key_of(signed.encode()))


def _salt(request: HttpRequest) -> str:
    return f"podium.sources.{request.user.pk}"
