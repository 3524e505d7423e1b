"""Setting hand-ins, and giving extensions for them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from competition.core.refusals import Invalid, NotAllowed, validate
from competition.courses.changes import log_change
from competition.handins.folders import changing, ensure_folder
from competition.handins.marks import follow_rewording
from competition.handins.models import HAND_IN_SETTINGS, HandIn, Mark, Version
from competition.handins.queries import party_for_staff
from competition.handins.rubrics import read_rubric
from competition.handins.rules import due_with
from competition.handins.wording import name_of
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import SubjectAccess, owned_by, subject_locked, subject_of
from scoring.language import _
from scoring.settings import changed_settings, values_of

MAX_HAND_INS = 100


def add_hand_in(access: SubjectAccess, values: Mapping[str, Any]) -> HandIn:
    access.require_instructor()
    subject = subject_of(access)
    with subject_locked(subject):
        if subject.hand_ins.count() >= MAX_HAND_INS:
            raise Invalid(_("There can be at most {most} hand-ins.", most=MAX_HAND_INS))
        hand_in = HandIn(**owned_by(subject), **values)
        if isinstance(access, LeagueAccess):
            published = access.league.rounds.exclude(competition__published_at=None).order_by("number")
            hand_in.round_id = published.values_list("competition", flat=True).last()
        _check(hand_in)
        hand_in.save()
        due = access.course.format_time(due_with(hand_in).deadline)
        access.log(_("Added the hand-in “{title}”, due on {due}.", title=hand_in, due=due))
    return hand_in


def change_hand_in(access: SubjectAccess, hand_in_id: int, changes: Mapping[str, Any]) -> HandIn:
    access.require_instructor()
    with changing(access, hand_in_id) as hand_in:
        before = values_of(hand_in, HAND_IN_SETTINGS)
        vars(hand_in).update(changes)
        _check(hand_in)
        changed = changed_settings(HAND_IN_SETTINGS, before, values_of(hand_in, HAND_IN_SETTINGS))
        for setting in changed:
            name = setting.name
            if name in ("by_person", "for_picks") and hand_in.folders.exists():
                _clear_folders(hand_in, name)
            label = f"{before['title']}: {HandIn._meta.get_field(name).verbose_name}"  # type: ignore[union-attr]
            if setting.lines:
                access.log(_("Edited “{setting}”.", setting=label))
            else:
                log_change(access, label, before[name], getattr(hand_in, name), is_share=setting.is_share)
        follow_rewording(hand_in, before["rubric"])
        hand_in.save(update_fields=[setting.name for setting in changed])
    return hand_in


def _clear_folders(hand_in: HandIn, setting: str) -> None:
    if has_work(hand_in) or hand_in.folders.exclude(extension=None).exists():
        raise Invalid(
            _("There are files, marks or extensions already, so this can't change. Add another hand-in."),
            setting,
        )
    hand_in.folders.all().delete()


def has_work(hand_in: HandIn) -> bool:
    return any(model.objects.filter(folder__hand_in=hand_in).exists() for model in (Version, Mark))


def _check(hand_in: HandIn) -> None:
    hand_in.title = " ".join((hand_in.title or "").split())
    validate(hand_in)
    read_rubric(hand_in.rubric)
    others = hand_in.subject.hand_ins.exclude(pk=hand_in.pk).values_list("title", flat=True)
    if hand_in.title.casefold() in map(str.casefold, others):
        raise Invalid(_("Another hand-in has this title."), "title")
    if hand_in.league_id and not hand_in.deadline:
        raise Invalid(_("A league's hand-in needs a deadline of its own."), "deadline")
    if hand_in.late_days and not hand_in.deadline:
        raise Invalid(
            _("With no deadline of its own it follows the competition's late rule. Set a deadline, or 0."),
            "late_days",
        )
    if hand_in.for_picks and hand_in.league_id:
        raise Invalid(_("Final picks belong to a round. Ask for their code there."), "for_picks")
    if hand_in.for_picks and hand_in.by_person:
        raise Invalid(_("Final picks belong to a team, so their files do too."), "for_picks")


def delete_hand_in(access: SubjectAccess, hand_in_id: int) -> None:
    """Deletes one that holds no work. Grading refuses too, while a part of the scheme reads it."""
    access.require_instructor()
    with changing(access, hand_in_id) as hand_in:
        if has_work(hand_in):
            raise NotAllowed(_("It has files or marks, which are never deleted."), "has_work")
        access.log(_("Deleted the hand-in “{title}”.", title=hand_in))
        hand_in.delete()


def set_extension(access: SubjectAccess, hand_in_id: int, user_id: int, until: datetime | None) -> None:
    """Gives a student's party a deadline of its own, or takes it back. What came in time stays in time."""
    access.require_staff()
    with changing(access, hand_in_id) as hand_in:
        party, format_time = party_for_staff(access, hand_in, user_id), access.course.format_time
        if until == party.extension:
            return
        folder = ensure_folder(party)
        folder.extension = until
        validate(folder)
        if until and until <= (deadline := due_with(hand_in).deadline):
            raise Invalid(
                _("An extension must end after the deadline, {deadline}.", deadline=format_time(deadline)),
                "extension",
            )
        folder.save(update_fields=["extension"])
        access.log(
            _(
                "Set the deadline of {who} for “{title}” to {until}.",
                who=name_of(party),
                title=hand_in,
                until=format_time(due_with(hand_in, until, party.team.extension).deadline),
            )
        )
