"""What becomes of hand-ins when teams change. Call each function with the teams' competition locked.

Until its deadline a hand-in follows the team. After it, those who handed something in keep it: a merge pools
no two teams' work, and whoever leaves still shares the team's. Those who join later share it only while they
are in a team with one of its makers. What is due with the predictions, or belongs to final picks, always goes
where the submissions go.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.utils import timezone

from competition.handins.models import Folder, HandIn, Mark, Seat
from competition.handins.parties import teams_from
from competition.handins.rules import due_with
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.leagues.queries import round_of
from competition.teams.models import Team, TeamMember


def merge_folders(heirs: Mapping[Team, Sequence[Team]], *, by_staff: bool) -> None:
    """Each team takes over from its others, which are about to go. Only staff can pass on an extension."""
    heir_of = {one.pk: team for team, others in heirs.items() if others for one in (team, *others)}
    groups = defaultdict(list)
    for folder in (
        Folder.objects.filter(team__in=heir_of).select_related("hand_in__competition").order_by("pk")
    ):
        groups[heir_of[folder.team_id or 0], folder.hand_in_id].append(folder)
    for (team, _hand_in), folders in groups.items():
        settled = [folder for folder in folders if _is_settled(folder)]
        kept, *others = sorted(folders, key=lambda one: (one not in settled, one.team_id != team.pk))
        extensions = [folder.extension for folder in folders if folder.extension]
        if settled:
            _seat_makers(kept)
        for other in others:
            # An extension that is still running must not reopen the others' work.
            if other in settled or (settled and other.extension):
                _seat_makers(other)
                Folder.objects.filter(pk=other.pk).update(team=None)
            else:
                pool(kept, other)
        if not settled:
            all_had_one = len(extensions) > len(heirs[team])
            kept.extension = max(extensions, default=None) if by_staff else None
            kept.extension = min(extensions) if all_had_one and not by_staff else kept.extension
            if kept.seats.exists():  # its deadline was moved ahead, so today's members are all its makers
                _seat(kept, (user for one in (team, *heirs[team]) for user in _members(one.pk)))
        kept.team = team
        kept.save()


def split_folders(team: Team, user_id: int, alone: Team) -> None:
    """Someone who leaves keeps a share in what is past its deadline, and the extensions for the rest."""
    for folder in Folder.objects.filter(team=team).select_related("hand_in__competition"):
        if _is_settled(folder):
            _seat_makers(folder, user_id)
            if not folder.seats.filter(user__in=_members(team.pk)).exists():
                Folder.objects.filter(pk=folder.pk).update(team=None)
        elif folder.extension:
            folder.hand_in.folders.create(team=alone, extension=folder.extension)


def carry_folders(target: Competition) -> None:
    """Moves a league's hand-ins that are not yet due to the teams of a round that is being published."""
    if not (round_ := round_of(target)):
        return
    team_of = dict(TeamMember.objects.filter(competition=target).values_list("user", "team"))
    for hand_in in round_.league.hand_ins.filter(deadline__gt=timezone.now()):
        if (source := teams_from(hand_in)) != target:
            with locked(source):
                _carry(hand_in, team_of)
        HandIn.objects.filter(pk=hand_in.pk).update(round=target)


def _carry(hand_in: HandIn, team_of: Mapping[int, int]) -> None:
    """Each folder goes to the team that has most of its members. If two go to one team, they are pooled."""
    members = defaultdict(list)
    for user, team in TeamMember.objects.filter(competition=teams_from(hand_in)).values_list("user", "team"):
        members[team].append(user)
    taken: dict[int, Folder] = {}
    for folder in hand_in.folders.exclude(team=None).order_by("pk"):
        users = members[folder.team_id or 0]
        if not (counts := Counter(team_of[user] for user in users if user in team_of)):
            _seat(folder, users)  # all are dropped, and may come back
            folder.team = None
        elif (heir := counts.most_common(1)[0][0]) in taken:
            pool(taken[heir], folder)
            continue
        else:
            folder.team_id, taken[heir] = heir, folder
        folder.save()


def pool(kept: Folder, other: Folder) -> None:
    """Moves everything of `other` into `kept`, with the later extension and the mark for the later file."""
    other.versions.update(folder=kept)
    other.seats.update(folder=kept)
    if marks := sorted(Mark.objects.filter(folder__in=[kept, other]), key=lambda mark: mark.version_id or 0):
        *older, newest = marks
        Mark.objects.filter(pk__in=[mark.pk for mark in older]).delete()
        Mark.objects.filter(pk=newest.pk).update(folder=kept)
    kept.extension = max(filter(None, (kept.extension, other.extension)), default=None)
    kept.marker_id = kept.marker_id or other.marker_id
    kept.save(update_fields=["extension", "marker"])
    other.delete()


def _is_settled(folder: Folder) -> bool:
    hand_in = folder.hand_in
    if (
        not hand_in.deadline
        or hand_in.for_picks
        or timezone.now() < due_with(hand_in, folder.extension).deadline
    ):
        return False
    return folder.versions.exists() or Mark.objects.filter(folder=folder).exists()


def _members(team_id: int | None) -> Iterable[int]:
    return TeamMember.objects.filter(team=team_id or 0).values_list("user", flat=True)


def _seat_makers(folder: Folder, *leaving: int) -> None:
    """Seats the team as it was before its first change since the deadline, and whoever has sent a version."""
    members = {*_members(folder.team_id), *leaving}
    if folder.seats.exists():
        members &= set(folder.versions.values_list("author", flat=True))
    _seat(folder, members)


def _seat(folder: Folder, user_ids: Iterable[int]) -> None:
    """Ties the users to the folder, but for those who are tied to an earlier team's."""
    seats = [Seat(hand_in_id=folder.hand_in_id, folder=folder, user_id=pk) for pk in user_ids]
    Seat.objects.bulk_create(seats, ignore_conflicts=True)
