"""The lock under which a hand-in's folders change, and making them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.dispatch import Signal

from competition.accounts.models import User
from competition.handins.models import Folder, HandIn, Seat
from competition.handins.parties import Party, teams_from
from competition.handins.queries import hand_in_in
from competition.hosting.locking import locked
from competition.leagues.subjects import SubjectAccess, subject_locked, subject_of
from competition.teams.actions import ensure_team

# Sent with `subject`, under its lock, whenever something changes that a grade may rest on.
hand_ins_changed = Signal()


@contextmanager
def changing(access: SubjectAccess, hand_in_id: int) -> Iterator[HandIn]:
    """A transaction in which the hand-in is up to date, and neither it nor its teams can change."""
    with subject_locked(subject_of(access)), ExitStack() as locks:
        hand_in, held = hand_in_in(access, hand_in_id), None
        # A league's next round may be published during the wait, and take the hand-in over.
        while hand_in.league_id and held != teams_from(hand_in):
            locks.enter_context(locked(held := teams_from(hand_in)))
            hand_in = hand_in_in(access, hand_in_id)
        yield hand_in
        hand_ins_changed.send(None, subject=subject_of(access))


def ensure_folder(party: Party) -> Folder:
    """The party's folder, which is made if it has none. Call within `changing`."""
    hand_in, user_id = party.hand_in, party.user_ids[0]
    if party.folder_id:
        return Folder.objects.get(pk=party.folder_id)
    if not hand_in.by_person:
        return hand_in.folders.create(team=ensure_team(teams_from(hand_in), User(pk=user_id)))
    folder = hand_in.folders.create()
    Seat.objects.create(hand_in=hand_in, folder=folder, user_id=user_id)
    return folder
