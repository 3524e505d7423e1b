"""What stands beside a work while it is marked: its team's scores, and the code of its final picks."""

from typing import NamedTuple

from competition.core.downloads import Download
from competition.core.refusals import or_not_found
from competition.handins.models import HandIn
from competition.handins.parties import party_of
from competition.handins.rules import FileVersion
from competition.hosting.access import Access, competition_access
from competition.leaderboards.private import private_scores
from competition.leaderboards.records import team_records
from competition.leagues.access import LeagueAccess
from competition.marking.queue import Queue, Work
from competition.teams.models import TeamMember
from scoring.language import _

MAX_ROUNDS = 12


class PickScore(NamedTuple):
    competition: str
    metric: str
    pick: int  # its place among the team's final picks
    public: float | None
    private: float | None


class WorkFile(NamedTuple):
    version: FileVersion
    filename: str
    role: str
    counts: bool  # for this hand-in


def scores_of(queue: Queue, work: Work) -> list[PickScore]:
    """The final picks' scores; in a league, those of its latest rounds."""
    access = queue.access
    if not isinstance(access, LeagueAccess):
        return _scores(access, work.party.team.id)
    rounds = access.league.rounds.exclude(competition__published_at=None).order_by("-number")[:MAX_ROUNDS]
    slugs = list(rounds.values_list("competition__slug", flat=True))
    own = TeamMember.objects.filter(user=work.party.user_ids[0], competition__slug__in=slugs)
    teams = dict(own.values_list("competition__slug", "team"))
    return [
        score
        for slug in reversed(slugs)
        if slug in teams
        for score in _scores(competition_access(access.user, slug), teams[slug])
    ]


def _scores(access: Access, team_id: int) -> list[PickScore]:
    competition = access.competition
    teams = team_records(competition, [team_id])
    finals = [entry for team in teams for entry in team.record.finals(competition.final_picks)]
    found = private_scores(access, [entry.submission_id for entry in finals])
    private = {pk: one.score for pk, one in found.items()}
    metric = competition.scoring.metric.title
    return [
        PickScore(competition.title, metric, place, entry.score, private.get(entry.submission_id))
        for place, entry in enumerate(finals, 1)
    ]


def code_hand_ins(hand_in: HandIn) -> list[HandIn]:
    """The subject's other hand-ins that hold a file for each final pick."""
    return list(hand_in.subject.hand_ins.filter(for_picks=True).exclude(pk=hand_in.pk).order_by("pk"))


def own_files(work: Work) -> list[WorkFile]:
    """What counts, and then the other versions, newest first."""
    party = work.party
    roles = {
        version.id: _("Final pick {number}", number=place)
        for place, version in enumerate(party.picks.values(), 1)
        if version
    }
    counting = [WorkFile(one, work.filename(one), roles.get(one.id, ""), True) for one in party.files]
    marked = party.mark.versions if party.mark else ()
    return counting + [
        WorkFile(one, work.filename(one), _("Was marked") if one.id in marked else _("Does not count"), False)
        for one in reversed(party.versions)
        if one not in party.files
    ]


def files_of(work: Work) -> list[WorkFile]:
    """Its own files, with the code of the final picks after those that count."""
    own, code = own_files(work), []
    for hand_in in code_hand_ins(work.party.hand_in):
        party = party_of(hand_in, work.party.user_ids[0])
        for place, version in enumerate(party.picks.values() if party else (), 1):
            if version:
                role = _("{title}, final pick {number}", title=hand_in, number=place)
                code.append(WorkFile(version, work.filename(version), role, False))
    return [one for one in own if one.counts] + code + [one for one in own if not one.counts]


def file_of(work: Work, version_id: int) -> WorkFile:
    found = next((one for one in files_of(work) if one.version.id == version_id), None)
    return or_not_found(found, _("There is no such version."))


def download_of(work: Work, version_id: int) -> Download:
    file = file_of(work, version_id)
    return Download.of_stored(file.filename, file.version.file)
