"""The other files in an instructor's zip become extra files, and the check-up says what became of them."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

from django.dispatch import receiver
from django.utils import timezone

from competition.core.storage import store
from competition.handouts.checking import check_files_if_small
from competition.handouts.files import MAX_FILES, files_for_staff
from competition.handouts.names import RESERVED_NAMES, free_name, safe_name
from competition.hosting.access import Access
from competition.hosting.checkups import checking_up
from competition.hosting.drafts import sources_adopted
from competition.hosting.plan import Plan, Source
from competition.hosting.zips import other_members
from scoring.checkup import Finding
from scoring.faults import Refusal
from scoring.language import _
from scoring.reading.wording import listing

_BUNDLE = "more_files.zip"


@receiver(sources_adopted)
def take_extra_files(access: Access, plan: Plan, new: Mapping[str, Source], **_signal: Any) -> None:
    """They replace those that came with the earlier zip of the same role."""
    files = access.competition.extra_files
    for role, source in new.items():
        if not (members := other_members(source, plan.recipe)):
            continue
        files.filter(came_with=role).delete()
        taken = {*RESERVED_NAMES, *(file.name.casefold() for file in files.all())}
        room = max(MAX_FILES - files.count(), 1)
        if len(members) > room:
            members = [*members[: room - 1], (_BUNDLE, _zipped(members[room - 1 :]))]
        for path, content in members:
            key = store(content)
            if content and not files.filter(key=key).exists():
                name = free_name(_name_of(path), taken)
                taken.add(name.casefold())
                files.create(name=name, key=key, size=len(content), changed_at=timezone.now(), came_with=role)
                access.log(_("Took the extra file {name} from {zip}.", name=name, zip=source["filename"]))
    check_files_if_small(access.competition)


@receiver(checking_up)
def extra_file_findings(access: Access, **_signal: Any) -> list[Finding]:
    files = files_for_staff(access)
    findings = [
        Finding(
            "withheld_file", _("{name} is not handed out. {why} See “Files”.", name=f.name, why=f.problem)
        )
        for f in files
        if f.problem
    ]
    if zipped := [file.name for file in files if file.came_with and file.is_handed_out]:
        message = _(
            "Students also get these files from your zip: {names}. Remove any that are not for them under "
            "“Files”.",
            names=listing(zipped, most=MAX_FILES),
        )
        findings.append(Finding("files_from_zip", message))
    return findings


def _name_of(path: str) -> str:
    try:
        return safe_name(path)
    except Refusal:
        return "file"


def _zipped(members: list[tuple[str, bytes]]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in members:
            archive.writestr("/".join(map(_name_of, path.split("/"))), content)
    return buffer.getvalue()
