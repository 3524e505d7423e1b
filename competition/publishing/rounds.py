"""Publishing a league's round as soon as the ones before it are over. In doubt it waits for staff."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from competition.core.refusals import NotFound, NotReady
from competition.hosting.access import automatic_access
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.hosting.timeline import last_moment
from competition.leagues.models import Round
from competition.leagues.queries import earlier_rounds, round_obstacle
from competition.publishing.actions import publish
from scoring.checkup import Checkup
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.reading.wording import quote


def waiting_rounds() -> QuerySet[Round]:
    """Those set to be published that follow no draft and no round before its deadline."""
    earlier = Round.objects.filter(league=OuterRef("league"), number__lt=OuterRef("number"))
    unclosed = earlier.exclude(
        competition__published_at__isnull=False, competition__deadline__lte=timezone.now()
    )
    return Round.objects.filter(~Exists(unclosed), Exists(earlier), is_automatic=True, hold="")


def publish_when_due(round_: Round) -> None:
    competition, waiting = round_.competition, waiting_rounds().filter(pk=round_.pk)
    if round_obstacle(round_):
        return
    try:
        with locked(competition):
            if waiting.exists():  # under the lock, in case staff have just taken it in hand
                _require_no_doubt(competition, [one.competition for one in earlier_rounds(round_)])
                publish(automatic_access(competition))
    except (NotReady, NotFound):  # its data is still being prepared, or it was deleted
        return
    except Refusal as refusal:
        round_.hold = _("It was not published automatically. {why}", why=refusal)
        if waiting.update(hold=round_.hold):
            automatic_access(competition).log(round_.hold)


def _require_no_doubt(competition: Competition, earlier: list[Competition]) -> None:
    # A held reveal or an extension may have used up the time that was meant for this round.
    start = max(
        last_moment(earlier[0]), competition.created_at, competition.opens_at or competition.created_at
    )
    if competition.deadline <= (now := timezone.now()) or competition.deadline - now < now - start:
        raise Refusal(Fault("deadline", _("Over half of its time has gone. Check its deadline.")))
    if checkup := competition.scoring.dataset.checkup:
        for finding in Checkup.from_json(checkup).findings:
            is_of_league = any(quote(one.title) in finding.message for one in earlier)
            if finding.code == "earlier_competition" and is_of_league:
                raise Refusal(Fault(finding.code, finding.message))
