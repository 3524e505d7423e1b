"""Reading hand-ins and their files, for those who may."""

from django.urls import reverse

from competition.core.downloads import Download
from competition.core.refusals import NotAllowed, or_not_found
from competition.handins.models import HandIn, Version
from competition.handins.parties import Party, party_of
from competition.handins.rules import due_with
from competition.leagues.subjects import Subject, SubjectAccess, subject_of
from scoring.language import _


def hand_ins_of(subject: Subject) -> list[HandIn]:
    """By deadline."""
    return sorted(subject.hand_ins.all(), key=lambda one: (due_with(one).deadline, one.pk))


def hand_in_in(access: SubjectAccess, hand_in_id: int) -> HandIn:
    found = subject_of(access).hand_ins.filter(pk=hand_in_id).first()
    return or_not_found(found, _("There is no such hand-in."))


def page_of(hand_in: HandIn) -> str:
    """The path of its page for students."""
    return reverse(
        "league-hand-in" if hand_in.league_id else "hand-in", args=[hand_in.subject.slug, hand_in.pk]
    )


def own_party(access: SubjectAccess, hand_in: HandIn) -> Party:
    """A student's own. Its mark is for staff: students see one only in a released grade."""
    if not (access.is_student and (party := party_of(hand_in, access.user.pk))):
        raise NotAllowed(_("Only students hand in."))
    return party


def party_for_staff(access: SubjectAccess, hand_in: HandIn, user_id: int) -> Party:
    access.require_staff()
    return or_not_found(party_of(hand_in, user_id), _("The course has no such student."))


def counted_file(party: Party, submission_id: int | None = None) -> Download:
    version = party.counted if submission_id is None else party.picks.get(submission_id)
    version = or_not_found(version, _("Nothing has been handed in."))
    return Download.of_stored(version.filename, version.file)


def version_file(access: SubjectAccess, hand_in_id: int, version_id: int) -> Download:
    """Any version for staff, and their own party's for a student."""
    hand_in = hand_in_in(access, hand_in_id)
    versions = Version.objects.filter(folder__hand_in=hand_in, pk=version_id)
    if not access.is_staff:
        versions = versions.filter(folder=own_party(access, hand_in).folder_id or 0)
    version = or_not_found(versions.first(), _("There is no such version."))
    return Download.of_stored(version.filename, version.file)
