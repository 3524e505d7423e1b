"""Telling staff when a correction, made on whatever page, leaves the released grades out of date."""

from django.db.models import F

from competition.core.sweep import on_every_sweep
from competition.grading.models import Release
from competition.grading.queries import changed_since, gradebook
from competition.hosting.access import automatic_access
from competition.hosting.locking import locked
from scoring.language import _


@on_every_sweep
def notice_outdated_releases() -> None:
    due = Release.objects.exclude(compared=F("competition__revision"))
    for release in due.select_related("competition__course"):
        competition, access = release.competition, automatic_access(release.competition)
        revision, book = competition.revision, gradebook(access)
        if book.awaits_ranks:  # nobody can tell yet whether a grade has changed
            continue
        changed = changed_since(release, book)
        with locked(competition):
            same = Release.objects.filter(pk=release.pk, compared=release.compared)
            is_noted = same.update(compared=revision, staff_told=bool(changed))
            if is_noted and changed and not release.staff_told:
                access.log(
                    _(
                        "The released grades are out of date. Students see the old ones until an "
                        "instructor releases them again."
                    )
                )
