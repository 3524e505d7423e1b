"""Adding, replacing, describing and removing a competition's extra files."""

import io
from typing import IO

from django.conf import settings
from django.utils import timezone

from competition.core.refusals import Invalid, or_not_found, validate
from competition.core.storage import store_file
from competition.handouts.checking import FileCheck, check_files_if_small
from competition.handouts.models import ExtraFile
from competition.handouts.names import RESERVED_NAMES, safe_name
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.notices.announcements import announce
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE

MAX_FILES = 50


def max_total_bytes() -> int:
    return 2 * int(settings.LIMITS.upload_bytes)


def limits_sentence() -> str:
    return _(
        "At most {count} extra files, of {size:g} MB each and {total:g} MB in all.",
        count=MAX_FILES,
        size=settings.LIMITS.upload_bytes / MEGABYTE,
        total=max_total_bytes() / MEGABYTE,
    )


def files_for_staff(access: Access) -> list[ExtraFile]:
    """With those that are not handed out."""
    access.require_staff()
    check_files_if_small(access.competition)
    return list(access.competition.extra_files.all())


def add_file(access: Access, filename: str, content: IO[bytes], description: str = "") -> ExtraFile:
    """Adds a file, or replaces the one of this name. A file that fails the check is refused."""
    access.require_instructor()
    competition, name = access.competition, safe_name(filename)
    if name.casefold() in RESERVED_NAMES:
        raise Invalid(_("{name} is the name of one of Podium's own files. Rename yours.", name=name), "file")
    if not (size := content.seek(0, io.SEEK_END)):
        raise Invalid(_("{name} is empty.", name=name), "file")
    file = ExtraFile(competition=competition, name=name, size=size, changed_at=timezone.now())
    old = _replaced_by(file)
    file.description = " ".join(description.split()) or (old.description if old else "")
    validate(file)
    file.key = store_file(content)
    _require_harmless(access, file)
    with locked(competition):
        old = _replaced_by(file)
        if file.checked_under_id != competition.current_scoring_id:
            file.checked_under = None  # the data changed meanwhile
        if old:
            file.pk, file._state.adding = old.pk, False
        is_news = not (old and old.is_handed_out and old.key == file.key)
        if old and not is_news:
            file.changed_at = old.changed_at
        file.save()
        if is_news and old and old.is_handed_out:
            access.log(_("Replaced the extra file {name}.", name=name))
            _notify(
                access, _("A file was replaced: {name}", name=name), _("Download it again from the Data tab.")
            )
        elif is_news:
            _tell_of_new(access, file)
    return file


def change_file(
    access: Access, name: str, description: str | None = None, *, approve: bool = False
) -> ExtraFile:
    """With `approve`, a file that was held back only for a doubt is handed out."""
    file = file_named(access, name)
    was_handed_out = file.is_handed_out
    if description is not None:
        file.description = " ".join(description.split())
        validate(file)
        if file.checked_under_id and (problem := FileCheck(access.competition).disguise_problem(description)):
            raise Invalid(problem, "description")
    if approve and not was_handed_out:
        file.came_with, file.changed_at = "", timezone.now()
        _require_harmless(access, file)
    with locked(access.competition):
        if file_named(access, name).key != file.key:
            raise Invalid(_("{name} was replaced just now. Look at it again.", name=name), "file")
        file.save(update_fields=None if approve and not was_handed_out else ["description"])
        if file.is_handed_out and not was_handed_out:
            _tell_of_new(access, file)
    return file


def remove_file(access: Access, name: str) -> None:
    with locked(access.competition):
        file = file_named(access, name)
        file.delete()
        access.log(_("Removed the extra file {name}.", name=name))
        if file.is_handed_out:
            _notify(
                access, _("A file was removed: {name}", name=name), _("It is no longer part of the data.")
            )


def file_named(access: Access, name: str) -> ExtraFile:
    access.require_instructor()
    found = (file for file in access.competition.extra_files.all() if file.name == name)
    return or_not_found(next(found, None), _("The competition has no such extra file."))


def _replaced_by(new: ExtraFile) -> ExtraFile | None:
    """Refuses if there is no room. Names that differ only in case are one file on most students' disks."""
    files = list(new.competition.extra_files.all())
    old = next((file for file in files if file.name.casefold() == new.name.casefold()), None)
    others = [file for file in files if file is not old]
    total = new.size + sum(file.size for file in others)
    if new.size > settings.LIMITS.upload_bytes or total > max_total_bytes():
        message = _("{name} is too large, at {size:.1f} MB.", name=new.name, size=new.size / MEGABYTE)
        raise Invalid(f"{message} {limits_sentence()}", TOO_LARGE)
    if len(others) >= MAX_FILES:
        raise Invalid(f"{limits_sentence()} {_('Remove one, or zip several together.')}", "too_many_files")
    return old


def _require_harmless(access: Access, file: ExtraFile) -> None:
    """While the data is being prepared the check must wait, and so does the file."""
    if access.competition.scoring.dataset.is_ready:
        FileCheck(access.competition).run(file)
        if file.problem:
            message = _("{name} can't be handed out. {why}", name=file.name, why=file.problem)
            raise Invalid(message, "unsafe_file")


def _tell_of_new(access: Access, file: ExtraFile) -> None:
    access.log(_("Added the extra file {name}.", name=file.name))
    _notify(access, _("A new file: {name}", name=file.name), _("It is on the Data tab, and in the zip."))


def _notify(access: Access, title: str, text: str) -> None:
    """Not before the opening, as even a file's name is part of the data."""
    if access.competition.published_at and access.phase.has_opened:
        when = _("This was on {time}.", time=access.course.format_time(timezone.now()))
        announce(access, title, f"{text} {when}")
