"""Marking by a work's code, and dividing the work among staff."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from competition.core.refusals import Invalid
from competition.handins import marks
from competition.handins.folders import changing, ensure_folder
from competition.handins.models import Folder
from competition.leagues.subjects import SubjectAccess
from competition.marking.queue import Queue, Work
from scoring.language import _


def mark_work(
    access: SubjectAccess,
    hand_in_id: int,
    work: Work,
    given: float | Mapping[str, float],
    comment: str,
    versions: Sequence[int] | None,
) -> None:
    """Gives a share, or points by criterion. With `versions`, it is refused if others count by now."""
    marks.give_mark(access, hand_in_id, work.party.user_ids[0], given, comment, versions, who=work.name)


def unmark_work(access: SubjectAccess, hand_in_id: int, work: Work) -> None:
    marks.remove_mark(access, hand_in_id, work.party.user_ids[0], who=work.name)


def divide(access: SubjectAccess, hand_in_id: int, marker_ids: Collection[int]) -> None:
    """Deals out what is left to mark in equal shares. Each marker keeps what they had, as far as it fits.
    With no markers, the division is undone."""
    access.require_staff()
    with changing(access, hand_in_id) as hand_in:
        queue, markers = Queue(access, hand_in_id), sorted(set(marker_ids))
        _require_staff(queue, markers)
        if not markers:
            hand_in.folders.update(marker=None)
            access.log(_("Undid the division of “{title}” among markers.", title=hand_in))
            return
        # Codes are in random order, so no marker gets one end of the alphabet.
        waiting = sorted(queue.chosen(only_unmarked=True), key=lambda work: work.code)
        held = Counter(work.marker_id for work in waiting)
        markers.sort(key=lambda marker: -held[marker])
        each, more = divmod(len(waiting), len(markers))
        room = Counter({marker: each + (place < more) for place, marker in enumerate(markers)})
        free = []
        for work in waiting:
            if work.marker_id and room[work.marker_id] > 0:
                room[work.marker_id] -= 1
            else:
                free.append(work.party.folder_id)
        for marker, count in room.items():
            Folder.objects.filter(pk__in=free[:count]).update(marker=marker)
            del free[:count]
        names = ", ".join(queue.staff[marker] for marker in markers)
        access.log(_("Divided “{title}” among {names}.", title=hand_in, names=names))


def set_marker(access: SubjectAccess, hand_in_id: int, code: str, marker_id: int | None) -> None:
    access.require_staff()
    with changing(access, hand_in_id):
        queue = Queue(access, hand_in_id)
        _require_staff(queue, [] if marker_id is None else [marker_id])
        Folder.objects.filter(pk=ensure_folder(queue.get(code).party).pk).update(marker=marker_id)


def _require_staff(queue: Queue, user_ids: Collection[int]) -> None:
    if not queue.staff.keys() >= set(user_ids):
        raise Invalid(_("Only the course's instructors and assistants mark."), "markers")
