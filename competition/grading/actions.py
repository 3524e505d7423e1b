"""Saving a grading scheme, adjusting and overriding grades and releasing them."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from competition.core.refusals import Invalid, NotAllowed, validate
from competition.grading.baselines import Baselines, portable, resolved
from competition.grading.fixed_scores import confirm_score_unit, score_unit
from competition.grading.formulas import to_hundredths
from competition.grading.grace import grading_revision, mark_grades_changed
from competition.grading.hand_ins import drop_unused_hand_ins, identify_hand_ins, with_hand_in_titles
from competition.grading.models import Adjustment, Override, Release, ReleasedGrade, StoredScheme
from competition.grading.parts import require_board
from competition.grading.queries import changed_since, gradebook, release_of, require_final, scheme_of
from competition.grading.scheme import Scheme
from competition.grading.wording import percent, rules_of
from competition.hosting.access import Access
from competition.leagues.access import LeagueAccess
from competition.leagues.actions import want_baselines
from competition.leagues.subjects import (
    SubjectAccess,
    first_competition,
    owned_by,
    subject_locked,
    subject_of,
)
from competition.teams.queries import student_for_staff
from scoring.language import _, ngettext


def save_scheme(access: SubjectAccess, scheme: Scheme) -> Scheme:
    access.require_instructor()
    subject = subject_of(access)
    with subject_locked(subject):
        scheme = identify_baselines(access, scheme)
        scheme = identify_hand_ins(access, scheme, scheme_of(subject), create=True)
        if isinstance(access, LeagueAccess):
            want_baselines(access, [ref.name for ref in scheme.baselines if ref.name])
        first = first_competition(subject)
        confirm_score_unit(subject)
        if scheme == resolved(scheme_of(subject), first):
            return scheme
        # A draft's data may still change. Its gradebook names the problem.
        for part in scheme.parts if first.published_at else ():
            require_board(part, first, Invalid)
        StoredScheme.objects.update_or_create(
            **owned_by(subject),
            defaults={"definition": scheme.model_dump(mode="json"), "score_unit": score_unit(subject)},
        )
        drop_unused_hand_ins(subject, scheme)
        rules = [
            _("{title} ({points:g} points): {text}", title=r.title, points=r.points, text=r.text)
            for r in rules_of(scheme, subject)
            if r.points
        ]
        rules += [_("No grade is above {cap:g} points.", cap=scheme.cap)] if rules and scheme.cap else []
        _log_change(access, " ".join([_("Saved the grading scheme."), *(rules or [_("It has no parts.")])]))
    return scheme


def identify_baselines(access: SubjectAccess, scheme: Scheme) -> Scheme:
    """Turns titles into references to the baselines themselves, which no later namesake can change."""
    access.require_staff()
    baselines, saved = Baselines(first_competition(subject_of(access))), scheme_of(subject_of(access))
    scheme = scheme.with_baselines(lambda given: baselines.identify(given, saved))
    scheme = identify_hand_ins(access, scheme, saved)
    if isinstance(access, LeagueAccess) and not scheme.suits_league:
        raise Invalid(
            _(
                "A league is graded on its standing against standard baselines, taking part and hand-ins. "
                "Public scores, solo periods, near misses and uploaded baselines belong in a round's "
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
    scheme = portable(with_hand_in_titles(scheme_of(source), source), first_competition(source))
    save_scheme(target_access, scheme.with_times(shifted))


def override_grade(access: SubjectAccess, user_id: int, points: float, reason: str) -> None:
    access.require_instructor()
    with subject_locked(subject_of(access)):
        student, scheme = student_for_staff(access, user_id), scheme_of(subject_of(access))
        out_of, most = scheme.out_of, scheme.with_bonus
        if not out_of:
            raise NotAllowed(_("Build the scheme first."), "no_scheme")
        if not (math.isfinite(points) and 0 <= points <= most):
            raise Invalid(_("Give from 0 to {out_of:g} points.", out_of=most), "points")
        if not reason.strip():
            raise Invalid(_("Give a reason. The student will see it."), "reason")
        key = {**owned_by(subject_of(access)), "user_id": user_id}
        override = Override.objects.filter(**key).first() or Override(**key)
        override.points, override.reason = min(to_hundredths(points), most), reason.strip()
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


def adjust_grade(access: SubjectAccess, user_id: int, share: float, points: float, reason: str) -> None:
    """Gives one student more or less than their team: a share of the team's points, or points, or both.
    Unlike an override, it follows later marks and corrections."""
    access.require_instructor()
    subject = subject_of(access)
    with subject_locked(subject):
        student, out_of = student_for_staff(access, user_id), scheme_of(subject).out_of
        if not out_of:
            raise NotAllowed(_("Build the scheme first."), "no_scheme")
        if not -1 <= share <= 1:
            raise Invalid(_("Give a share from -1 to 1, or -100% to 100%."), "share")
        if not -out_of <= points <= out_of:
            raise Invalid(_("Give from -{out_of:g} to {out_of:g} points.", out_of=out_of), "points")
        if not (share or to_hundredths(points)):
            raise Invalid(_("Give a share or points."), "share")
        if not reason.strip():
            raise Invalid(_("Give a reason. The student will see it."), "reason")
        key = {**owned_by(subject), "user_id": user_id}
        adjustment = Adjustment.objects.filter(**key).first() or Adjustment(**key)
        adjustment.share, adjustment.points, adjustment.reason = share, to_hundredths(points), reason.strip()
        validate(adjustment)
        adjustment.save()
        logged = _(
            "Adjusted the grade of {student} by {share} and {points:g} points: {reason}",
            student=student,
            share=percent(share),
            points=adjustment.points,
            reason=adjustment.reason,
        )
        _log_change(access, logged)


def remove_adjustment(access: SubjectAccess, user_id: int) -> None:
    access.require_instructor()
    with subject_locked(subject_of(access)):
        student = student_for_staff(access, user_id)
        if Adjustment.objects.filter(**owned_by(subject_of(access)), user=user_id).delete()[0]:
            _log_change(access, _("Removed the adjustment of the grade of {student}.", student=student))


def release_grades(access: SubjectAccess) -> None:
    """Shows every student their grade as it stands now, all at once. Do it again after any change."""
    access.require_instructor()
    subject = subject_of(access)
    # Outside the lock first: a refusal would roll back the job that the rank bands may have to start.
    require_final(access, gradebook(access))
    with subject_locked(subject):
        if isinstance(access, LeagueAccess):
            access = replace(access)  # with its rounds as they are now
        revision = grading_revision(subject)  # before the grades, as a round may change meanwhile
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
    mark_grades_changed(subject_of(access))
    access.log(log_text)
