"""Who hands in together, and what they have. Nothing here checks permission or depends on a private score."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from competition.courses.models import Membership
from competition.handins.models import Folder, HandIn, Mark, Seat, Version
from competition.handins.rubrics import Scored, read_rubric
from competition.handins.rules import Due, FileVersion, counted_version, due_with
from competition.hosting.models import Competition
from competition.leaderboards.records import team_records
from competition.leagues.subjects import first_competition
from competition.teams.models import TeamMember


class GivenMark(NamedTuple):
    versions: list[int]  # those that counted when it was given, lowest first
    share: float
    comment: str
    points: list[Scored]  # empty if it was given as a share


class PartyTeam(NamedTuple):
    id: int
    name: str
    extension: datetime | None
    disqualified_reason: str


NO_TEAM = PartyTeam(0, "", None, "")


@dataclass
class Party:
    """Those who share a hand-in: a team, a person, or a team as it stood at the deadline.

    The id of any member names it. It has a folder only once it has a file, an extension or a mark.
    """

    hand_in: HandIn
    user_ids: list[int]  # enrolled students, lowest first
    team: PartyTeam  # whose folder it is, or else the first member's; with the id 0 if there is none
    folder_id: int | None
    extension: datetime | None
    due: Due
    versions: list[FileVersion]  # in order of arrival
    # If a file is asked for each final pick: the one that counts, by submission.
    picks: dict[int, FileVersion | None]
    counted: FileVersion | None  # of several picks' files, the last to arrive
    mark: GivenMark | None

    @property
    def files(self) -> list[FileVersion]:
        """All that counts: one version, or one for each final pick."""
        return [one for one in (self.picks.values() if self.picks else [self.counted]) if one]

    @property
    def file_ids(self) -> list[int]:
        return sorted(one.id for one in self.files)

    @property
    def missing_picks(self) -> list[int]:
        return [pick for pick, version in self.picks.items() if version is None]

    @property
    def is_complete(self) -> bool:
        return self.counted is not None and not self.missing_picks

    @property
    def days_late(self) -> int:
        return max(map(self.due.days_late, self.files), default=0)

    @property
    def needs_marking(self) -> bool:
        """It can earn points, and has no mark for these very files under today's rubric."""
        if self.team.disqualified_reason:
            return False
        if self.mark is None:
            return self.counted is not None
        rubric, used = set(read_rubric(self.hand_in.rubric)), {one[:2] for one in self.mark.points}
        return self.was_replaced or bool(rubric and used and used != rubric)

    @property
    def was_replaced(self) -> bool:
        """Other files count than those that were marked, or none, as when final picks have changed."""
        return bool(self.mark and self.mark.versions != self.file_ids)


def teams_from(hand_in: HandIn) -> Competition:
    """The competition whose teams hand it in."""
    return hand_in.competition or hand_in.round or first_competition(hand_in.subject)


def parties(hand_in: HandIn) -> list[Party]:
    """Every enrolled student, each in one party. It takes a few queries, whatever the class's size."""
    return _load(hand_in, None)


def party_of(hand_in: HandIn, user_id: int) -> Party | None:
    """None for anyone who is not an enrolled student."""
    near = {user_id}
    if not hand_in.by_person:
        members, seats = TeamMember.objects.filter(competition=teams_from(hand_in)), hand_in.seats
        own = members.filter(user=user_id).values("team")
        seated = seats.filter(user=user_id)
        teammates = members.filter(Q(team__in=own) | Q(team__in=seated.values("folder__team")))
        sharing = seats.filter(Q(folder__team__in=own) | Q(folder__in=seated.values("folder")))
        near.update(teammates.values_list("user", flat=True).union(sharing.values_list("user", flat=True)))
    return next((party for party in _load(hand_in, near) if user_id in party.user_ids), None)


def _load(hand_in: HandIn, among: Collection[int] | None) -> list[Party]:
    competition = teams_from(hand_in)
    of_users = Q() if among is None else Q(user__in=among)
    students = Membership.objects.students().filter(of_users, course=competition.course_id)
    members = TeamMember.objects.filter(of_users, competition=competition).values_list(
        "user", *(f"team__{name}" for name in PartyTeam._fields)
    )
    team_of = {user: PartyTeam._make(team) for user, *team in members}
    teams = {team.id: team for team in team_of.values()}
    seats = dict(Seat.objects.filter(of_users, hand_in=hand_in).values_list("user", "folder"))

    folders = Folder.objects.filter(hand_in=hand_in)
    if among is not None:
        folders = folders.filter(Q(team__in=teams) | Q(pk__in=seats.values()))
    stored = {pk: (team, extension) for pk, team, extension in folders.values_list("pk", "team", "extension")}
    folder_of_team = {team: pk for pk, (team, _extension) in stored.items()}
    versions, marks = defaultdict(list), {}
    if stored:
        inside = Q(folder__hand_in=hand_in) if among is None else Q(folder__in=stored)
        rows = Version.objects.filter(inside).order_by("received_at", "pk")
        for pk, *row in rows.values_list("folder", *FileVersion._fields):
            versions[pk].append(FileVersion._make(row))
        columns = ("folder", "version", "other_versions", "share", "comment", "points")
        for pk, last, others, share, comment, points in Mark.objects.filter(inside).values_list(*columns):
            marked = sorted([last, *others]) if last else []
            marks[pk] = GivenMark(marked, share, comment, list(map(Scored._make, points)))

    # By folder, or else by team, or else alone.
    groups: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for user in students.order_by("user").values_list("user", flat=True):
        team_id = 0 if hand_in.by_person else team_of.get(user, NO_TEAM).id
        folder = seats.get(user) or folder_of_team.get(team_id, 0)
        groups[(folder, 0, 0) if folder else (0, team_id, 0 if team_id else user)].append(user)

    finals = _final_picks(competition, None if among is None else list(teams)) if hand_in.for_picks else {}
    found = []
    for (folder, _team, _user), users in groups.items():
        owner, extension = stored.get(folder, (0, None))
        team = teams.get(owner) or team_of.get(users[0], NO_TEAM)
        due, own = due_with(hand_in, extension, team.extension), versions[folder]
        picks = {
            pick: counted_version([one for one in own if one.submission_id == pick], due)
            for pick in finals.get(team.id, ())
        }
        if hand_in.for_picks:
            counted = next((one for one in reversed(own) if one in picks.values()), None)
        else:
            counted = counted_version(own, due)
        found.append(
            Party(
                hand_in, users, team, folder or None, extension, due, own, picks, counted, marks.get(folder)
            )
        )
    return found


def _final_picks(competition: Competition, among: list[int] | None) -> dict[int, list[int]]:
    return {
        team.team_id: [entry.submission_id for entry in team.record.finals(competition.final_picks)]
        for team in team_records(competition, among)
    }
