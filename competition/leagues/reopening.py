"""A round that awaits its outcomes stays closed once the next is out, whose files may hold them."""

from django.dispatch import receiver
from django.utils import timezone

from competition.core.refusals import NotAllowed
from competition.hosting.actions import times_changed
from competition.hosting.models import Competition
from competition.leagues.queries import round_of
from competition.teams.queries import last_moment_of_anyone
from scoring.language import _


@receiver(times_changed)
def refuse_reopening(competition: Competition, **signal: object) -> None:
    if not (own := round_of(competition)) or last_moment_of_anyone(competition) <= timezone.now():
        return
    if own.league.rounds.filter(number__gt=own.number).exclude(competition__published_at=None).exists():
        message = _("The next round's files may hold this one's answers, so it can't take uploads again.")
        raise NotAllowed(message, "later_round")
