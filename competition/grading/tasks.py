"""Telling staff when a correction, made on whatever page, leaves the released grades out of date."""

from django.db.models import F, Q

from competition.core.sweep import on_every_sweep
from competition.grading.grace import grading_revision
from competition.grading.models import CourseScheme, Release
from competition.grading.queries import changed_since, gradebook
from competition.leagues.subjects import (
    automatic_access_to,
    subject_locked,
)
from scoring.language import _


@on_every_sweep
def notice_outdated_releases() -> None:
    has_grace = Q(competition__course__in=CourseScheme.objects.filter(grace_days__gt=0).values("course"))
    due = Release.objects.filter(Q(competition=None) | has_grace | ~Q(compared=F("competition__revision")))
    for release in due.select_related("competition__course", "league__course"):
        subject = release.subject
        if (revision := grading_revision(subject)) == release.compared:
            continue
        book = gradebook(access := automatic_access_to(subject))
        if book.awaits_ranks:  # nobody can tell yet whether a grade has changed
            continue
        changed = changed_since(release, book)
        with subject_locked(subject):
            same = Release.objects.filter(pk=release.pk, compared=release.compared)
            is_noted = same.update(compared=revision, staff_told=bool(changed))
            if is_noted and changed and not release.staff_told:
                access.log(
                    _(
                        "The released grades are out of date. Students see the old ones until an "
                        "instructor releases them again."
                    )
                )
