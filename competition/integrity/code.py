"""The code that goes with a submission, among what its team has handed in."""

from dataclasses import dataclass

from competition.core.refusals import or_not_found
from competition.handins.models import Version
from competition.handins.parties import party_of
from competition.handins.queries import hand_ins_of
from competition.hosting.access import Access
from competition.leagues.models import Round
from scoring.language import _


@dataclass(frozen=True)
class HandedIn:
    submission: int
    team: str
    is_for_submission: bool  # and not only the same team's
    versions: list[Version]


def handed_in_with(access: Access, submission_id: int) -> HandedIn:
    """The file that was handed in with this submission, or else all of its author's that count."""
    access.require_staff()
    entries = access.competition.submissions.entries().select_related("team")
    submission = or_not_found(entries.filter(pk=submission_id).first(), _("There is no such submission."))
    hand_ins = hand_ins_of(access.competition)
    for each in Round.objects.filter(competition=access.competition):
        hand_ins += hand_ins_of(each.league)
    parties = [party for hand_in in hand_ins if (party := party_of(hand_in, submission.author_id or 0))]
    versions = Version.objects.select_related("folder__hand_in").order_by("received_at", "pk")
    counted = versions.filter(pk__in=[file.id for party in parties for file in party.files])
    # A submission that is no longer a final pick keeps its code.
    own = list(counted.filter(submission=submission)) or list(versions.filter(submission=submission))[-1:]
    return HandedIn(submission.pk, str(submission.team), bool(own), own or list(counted))
