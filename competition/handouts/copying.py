"""Carrying extra files, the dictionary and pictures to a clone, a league's next round, or an export."""

from typing import IO, Any

from django.utils import timezone

from competition.core.downloads import StoredFile
from competition.core.file_usage import hold_file
from competition.core.refusals import Invalid
from competition.handouts.checking import check_files, check_files_if_small
from competition.handouts.dictionary import save_notes, written_notes
from competition.handouts.files import MAX_FILES, add_file
from competition.handouts.names import safe_name
from competition.handouts.pictures import FOLDER
from competition.hosting.access import Access
from competition.hosting.models import Competition
from competition.hosting.plan import Plan
from competition.hosting.zips import other_members
from scoring.language import _
from scoring.reading.wording import listing


def copy_handouts(source: Access, draft: Access) -> list[str]:
    """Returns warnings. The files are checked again, against the draft's own labels."""
    old, new = source.competition, draft.competition
    check_files(old)
    own, left = {file.name.casefold() for file in new.extra_files.all()}, []
    for file in old.extra_files.all():
        if file.name.casefold() in own:  # the new data's zip has a newer one
            continue
        if not file.is_handed_out or new.extra_files.count() >= MAX_FILES:
            left.append(file.name)
            continue
        hold_file(file.key)
        file.pk, file.competition, file._state.adding = None, new, True
        file.checked_under, file.came_with, file.changed_at = None, "", timezone.now()
        file.save()
    for picture in old.pictures.all():
        hold_file(picture.key)
        picture.pk, picture.competition, picture._state.adding = None, new, True
        picture.save()
    warnings = _copy_dictionary(source, draft)
    check_files_if_small(new)
    if left:
        warnings.append(_("These extra files were not copied: {names}.", names=listing(left)))
    return warnings + held_back(new)


def held_back(competition: Competition) -> list[str]:
    return [
        _("{name} is not handed out. {why}", name=file.name, why=file.problem)
        for file in competition.extra_files.exclude(problem="")
    ]


def _copy_dictionary(source: Access, draft: Access) -> list[str]:
    was, now = (access.competition.scoring.dataset for access in (source, draft))
    if not was.is_ready or not (notes := written_notes(source)):
        return []
    is_same_disguise = was.disguise_key and was.recipe["seed"] == now.recipe["seed"]
    if now.recipe["disguise"] and not is_same_disguise:
        return [_("The data dictionary was not copied, as the new data has a disguise of its own.")]
    save_notes(draft, notes)
    return []


def import_files(draft: Access, files: list[tuple[str, IO[bytes], str]]) -> None:
    """A competition's file lists all of its extra files, each with its path, content and description."""
    draft.competition.extra_files.all().delete()  # those of the data's zip
    names = [safe_name(path).casefold() for path, *_rest in files]
    if len(set(names)) < len(names):
        raise Invalid(_("files: Two of them have the same name."), "files")
    for path, content, description in files:
        add_file(draft, path, content, description)


def exported_handouts(access: Access) -> tuple[dict[str, Any], list[tuple[str, StoredFile]], list[str]]:
    """The keys of a competition's file, the files that they name, and notes for its head."""
    competition = access.competition
    check_files(competition)
    files = [file for file in competition.extra_files.all() if file.is_handed_out]
    pictures = list(competition.pictures.all())
    plan = Plan.of(competition.scoring)
    has_zip = not files and any(other_members(source, plan.recipe) for source in plan.sources.values())
    keys = {
        # An empty list says that nothing else in the data's zip is for students.
        "files": [{"path": f"files/{file.name}", "description": file.description} for file in files]
        or ([] if has_zip else None),
        "pictures": [{"path": FOLDER + each.name, "alt": each.alt} for each in pictures] or None,
        "dictionary": written_notes(access) or None,
    }
    members = [(f"files/{file.name}", StoredFile(file.key)) for file in files]
    members += [(FOLDER + each.name, StoredFile(each.key)) for each in pictures]
    left = [file.name for file in competition.extra_files.all() if not file.is_handed_out]
    note = _("These extra files are not handed out, and are left out: {names}.", names=listing(left))
    return keys, members, [note] if left else []
