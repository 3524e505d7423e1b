"""Saving a grading scheme, attaching and marking reports, overriding grades and releasing them."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from competition.core.refusals import Invalid, NotAllowed, NotReady, QuotaUsed, validate
from competition.core.storage import store
from competition.core.uploads import Upload
from competition.grading.baselines import Baselines, portable, resolved
from competition.grading.formulas import to_hundredths
from competition.grading.models import Mark, Override, Release, ReleasedGrade, StoredScheme, TeamReport
from competition.grading.parts import require_board
from competition.grading.queries import changed_since, gradebook, release_of, require_final, scheme_of
from competition.grading.reports import MAX_UPLOADS, final_picks, max_report_bytes, report_of, reports_of
from competition.grading.scheme import Scheme
from competition.grading.wording import percent, rules_of
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.leagues.access import LeagueAccess
from competition.leagues.actions import want_baselines
from competition.leagues.subjects import (
    SubjectAccess,
    first_competition,
    mark_subject_changed,
    owned_by,
    revision_of,
    subject_locked,
    subject_of,
)
from competition.submissions.models import Submission
from competition.teams.queries import own_team, phase_for, student_for_staff, team_for_staff
from scoring.language import _, ngettext
from scoring.limits import MEGABYTE, TOO_LARGE


def save_scheme(access: SubjectAccess, scheme: Scheme) -> Scheme:
    access.require_instructor()
    subject = subject_of(access)
    with subject_locked(subject):
        scheme = identify_baselines(access, scheme)
        if isinstance(access, LeagueAccess):
            want_baselines(access, [ref.name for ref in scheme.baselines if ref.name])
        first = first_competition(subject)
        if scheme == resolved(scheme_of(subject), first):
            return scheme
        # A draft's data may still change. Its gradebook names the problem.
        for part in scheme.parts if first.published_at else ():
            require_board(part, first, Invalid)
        StoredScheme.objects.update_or_create(
            **owned_by(subject), defaults={"definition": scheme.model_dump(mode="json")}
        )
        rules = [
            _("{title} ({points:g} points): {text}", title=r.title, points=r.points, text=r.text)
            for r in rules_of(scheme, subject)
            if r.points
        ]
        _log_change(access, " ".join([_("Saved the grading scheme."), *(rules or [_("It has no parts.")])]))
    return scheme


def identify_baselines(access: SubjectAccess, scheme: Scheme) -> Scheme:
    """Turns titles into references to the baselines themselves, which no later namesake can change."""
    access.require_staff()
    baselines, saved = Baselines(first_competition(subject_of(access))), scheme_of(subject_of(access))
    scheme = scheme.with_baselines(lambda given: baselines.identify(given, saved))
    if isinstance(access, LeagueAccess) and not scheme.suits_league:
        raise Invalid(
            _(
                "A league is graded on its standing and on taking part, against standard baselines. Public "
                "scores, solo periods, near misses, reports and uploaded baselines belong in a round's "
                "scheme."
            ),
            "parts",
        )
    return scheme


def pin_baselines(access: Access) -> None:
    """Saves which baselines the awaited titles have come to mean. Call it under the lock before one stops or
    starts counting, so that a namesake doesn't take its place."""
    access.require_staff()
    pinned = resolved(scheme_of(access.competition), access.competition)
    StoredScheme.objects.filter(competition=access.competition).update(
        definition=pinned.model_dump(mode="json")
    )


def copy_scheme(source_access: SubjectAccess, target_access: SubjectAccess, shift: timedelta) -> None:
    """Copies the scheme with its dates shifted. They keep their time on the clock."""
    source_access.require_staff()

    def shifted(moment: datetime) -> datetime:
        moved = (moment.astimezone(source_access.course.zone) + shift).replace(
            tzinfo=target_access.course.zone
        )
        if not 2000 < moved.year < 2999:
            raise Invalid(_("The shift takes a date of the grading scheme outside the years 2001 to 2998."))
        return moved

    source = subject_of(source_access)
    save_scheme(target_access, portable(scheme_of(source), first_competition(source)).with_times(shifted))


def attach_report(access: Access, upload: Upload, submission_id: int | None = None) -> TeamReport:
    """Replaces the team's report. By default it goes with the first of the final picks."""
    if len(upload.content) > max_report_bytes():
        raise Invalid(
            _(
                "A report may be at most {most:g} MB. Clear a notebook's large outputs, or leave out the "
                "data.",
                most=max_report_bytes() / MEGABYTE,
            ),
            TOO_LARGE,
        )
    # A first look, so that a file that can't be taken isn't stored. The lock decides.
    _pick_for_report(access, upload, submission_id)
    report = TeamReport(
        author=access.user, received_at=upload.received_at, filename=upload.filename, size=len(upload.content)
    )
    validate(report, exclude=["file"])
    report.file = store(upload.content)
    with locked(access.competition):
        report.submission = _pick_for_report(access, upload, submission_id)
        report.save()
    return report


def _pick_for_report(access: Access, upload: Upload, submission_id: int | None) -> Submission:
    if not access.is_student:
        raise NotAllowed(_("Only students attach reports."))
    competition, team = access.competition, own_team(access)
    if not scheme_of(competition).wants_report:
        raise NotAllowed(_("This competition's grade has no report in it."), "no_report")
    if access.is_revealed or not phase_for(competition, team, upload.received_at).takes_entries:
        raise NotAllowed(_("A report can be attached only while you can still submit."), "closed")
    if team and team.disqualified_reason:
        raise NotAllowed(
            _("Your team was disqualified: {reason}", reason=team.disqualified_reason), "disqualified"
        )
    if not upload.content:
        raise Invalid(_("The file is empty. Save it, and choose it again."), "file")
    if not team or not (finals := final_picks(competition, team)):
        raise NotReady(
            _("A report goes with a final pick. Submit predictions first, and wait for their score.")
        )
    if reports_of(team).count() >= MAX_UPLOADS:
        raise QuotaUsed(
            _(
                "A team can upload its report {most_uploads} times. Send this one to your instructor.",
                most_uploads=MAX_UPLOADS,
            )
        )
    for final in finals:
        if submission_id in (None, final.pk):
            return final
    raise Invalid(_("A report goes with one of your team's final picks. Choose one of those."), "submission")


def mark_report(
    access: Access, team_id: int, share: float, comment: str = "", report_id: int | None = None
) -> None:
    """Saves a team's mark. With `report_id`, it is refused if the team has replaced that report since."""
    access.require_staff()
    if not 0 <= share <= 1:
        raise Invalid(_("A mark is a share from 0 to 1, or 0% to 100%."), "share")
    with locked(access.competition):
        team = team_for_staff(access, team_id)
        if not scheme_of(access.competition).wants_report:
            raise NotAllowed(_("The scheme has no report to mark. Add that part first."), "no_report")
        report = report_of(team)
        if report_id is not None and report_id != (report.pk if report else 0):
            raise NotReady(
                _("The team has just sent another report. Read that one, then mark it."), "replaced"
            )
        mark = Mark.objects.filter(team=team).first() or Mark(team=team)
        mark.report, mark.share, mark.comment = report, share, comment.strip()
        validate(mark)
        mark.save()
        _log_change(access, _("Marked the report of {team}: {share}.", team=team, share=percent(share)))


def remove_mark(access: Access, team_id: int) -> None:
    with locked(access.competition):
        team = team_for_staff(access, team_id)
        if Mark.objects.filter(team=team).delete()[0]:
            _log_change(access, _("Removed the mark for the report of {team}.", team=team))


def override_grade(access: SubjectAccess, user_id: int, points: float, reason: str) -> None:
    access.require_instructor()
    with subject_locked(subject_of(access)):
        student, out_of = student_for_staff(access, user_id), scheme_of(subject_of(access)).out_of
        if not out_of:
            raise NotAllowed(_("Build the scheme first."), "no_scheme")
        if not (math.isfinite(points) and 0 <= points <= out_of):
            raise Invalid(_("Give from 0 to {out_of:g} points.", out_of=out_of), "points")
        if not reason.strip():
            raise Invalid(_("Give a reason. The student will see it."), "reason")
        key = {**owned_by(subject_of(access)), "user_id": user_id}
        override = Override.objects.filter(**key).first() or Override(**key)
        override.points, override.reason = min(to_hundredths(points), out_of), reason.strip()
        validate(override)
        override.save()
        logged = _(
            "Set the grade of {student} to {points:g} of {out_of:g}: {reason}",
            student=student,
            points=override.points,
            out_of=out_of,
            reason=override.reason,
        )
        _log_change(access, logged)


def remove_override(access: SubjectAccess, user_id: int) -> None:
    access.require_instructor()
    with subject_locked(subject_of(access)):
        student = student_for_staff(access, user_id)
        if Override.objects.filter(**owned_by(subject_of(access)), user=user_id).delete()[0]:
            _log_change(access, _("Removed the override of the grade of {student}.", student=student))


def release_grades(access: SubjectAccess) -> None:
    """Shows every student their grade as it stands now, all at once. Do it again after any change."""
    access.require_instructor()
    subject = subject_of(access)
    # Outside the lock first: a refusal would roll back the job that the rank bands may have to start.
    require_final(access, gradebook(access))
    with subject_locked(subject):
        if isinstance(access, LeagueAccess):
            access = replace(access)  # with its rounds as they are now
        revision = revision_of(subject)  # before the grades, as a round may change meanwhile
        book, earlier = gradebook(access), release_of(subject)
        require_final(access, book)
        changed = changed_since(earlier, book)
        Release.objects.filter(**owned_by(subject)).delete()
        release = Release.objects.create(
            **owned_by(subject),
            released_at=timezone.now(),
            out_of=book.scheme.out_of,
            rules=rules_of(book.scheme, subject),
            compared=revision,
        )
        ReleasedGrade.objects.bulk_create(
            ReleasedGrade(
                release=release,
                user_id=student.user_id,
                points=grade.points or 0,
                working=grade.as_released(grounds),
            )
            for student, grade, _problems, grounds in book.rows
        )
        if earlier:
            logged = ngettext(
                "Released {count} grade again, with {changed:,} changed.",
                "Released {count:,} grades again, with {changed:,} changed.",
                len(book.rows),
                changed=len(changed),
            )
        else:
            logged = ngettext("Released {count} grade.", "Released {count:,} grades.", len(book.rows))
        access.log(logged)


def withdraw_grades(access: SubjectAccess) -> None:
    access.require_instructor()
    with subject_locked(subject_of(access)):
        if Release.objects.filter(**owned_by(subject_of(access))).delete()[0]:
            access.log(_("Withdrew the released grades."))


def _log_change(access: SubjectAccess, log_text: str) -> None:
    if release_of(subject_of(access)):
        mark_subject_changed(subject_of(access))  # has the sweep compare the release with the present grades
    access.log(log_text)
