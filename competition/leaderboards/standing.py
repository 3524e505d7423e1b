"""Where one student stands, and what they can do next."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from competition.hosting.access import Access
from competition.hosting.timeline import Phase, deadline_with, last_moment, merging_is_open
from competition.leaderboards.boards import BoardKind, BoardRow, board
from competition.submissions.models import Purpose
from competition.submissions.quota import Quota, quota_at
from competition.teams.models import Team
from competition.teams.queries import invitations_to, own_team, phase_for


@dataclass(frozen=True)
class Standing:
    team: Team | None
    phase: Phase
    deadline: datetime
    last_moment: datetime
    quota: Quota
    board_kind: BoardKind
    row: BoardRow | None
    teams: int
    is_invited: bool

    @property
    def can_upload(self) -> bool:
        if self.team and self.team.disqualified_reason:
            return False
        return self.phase.takes_entries or self.phase is Phase.REVEALED


def standing_of(access: Access) -> Standing:
    competition, team, now = access.competition, own_team(access), timezone.now()
    extension = team.extension if team else None
    phase = phase_for(competition, team, now)
    shown = board(access, BoardKind.PRIVATE if access.is_revealed else BoardKind.PUBLIC)
    return Standing(
        team=team,
        phase=Phase.OPEN if access.previewing and phase is Phase.DRAFT else phase,
        deadline=deadline_with(competition, extension),
        last_moment=last_moment(competition, extension),
        quota=quota_at(competition, team, now, Purpose.PRACTICE if access.is_revealed else Purpose.ENTRY),
        board_kind=shown.kind,
        row=shown.row_of(team.pk if team else None),
        teams=len(shown.positions),
        is_invited=merging_is_open(competition, now) and bool(invitations_to(competition, access.user)),
    )
