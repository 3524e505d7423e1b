from collections.abc import Iterable

from competition.hosting.locking import mark_changed
from competition.hosting.models import Competition
from competition.teams.models import Team


def mark_teams_changed(competition: Competition, team_ids: Iterable[int | None]) -> None:
    """Call in the transaction that changes these teams' submissions or results. None stands for staff's."""
    mark_changed(competition)
    Team.objects.filter(pk__in=[pk for pk in team_ids if pk]).update(revision=competition.revision)
