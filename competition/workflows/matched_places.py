"""A listed place and an unlisted account turn out to be one student, and each may already have a team."""

from contextlib import suppress

from django.dispatch import receiver

from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.courses.models import Membership
from competition.courses.places import combining
from competition.hosting.access import Access, automatic_access
from competition.hosting.locking import locked, mark_changed
from competition.teams.models import Team
from competition.teams.queries import team_of
from competition.workflows.merging import inherit, merge
from scoring.language import _


@receiver(combining)
def combine_teams(place: Membership, account: User, **signal: object) -> None:
    for competition in place.course.competitions.order_by("pk"):
        with locked(competition):
            own, listed = team_of(competition, account), team_of(competition, place.user)
            if own is None or listed is None or own == listed:
                continue
            listed.members.filter(user=place.user).delete()
            if not _combined(access := automatic_access(competition), own, listed):
                access.log(
                    _(
                        "{place} was listed in the team “{listed}”, but stays in “{own}”, as the two can't "
                        "merge by themselves. Assign the student by hand, or override the grade.",
                        place=place,
                        listed=listed,
                        own=own,
                    )
                )


def _combined(access: Access, own: Team, listed: Team) -> bool:
    if not (listed.members.exists() or listed.submissions.exists()):
        inherit(access, {own: [listed]})
        listed.delete()
        mark_changed(access.competition)
        return True
    # After the reveal it is known which score would help.
    brings_scores = access.is_revealed and own.submissions.entries().exists()
    if own.members.count() > 1 or own.disqualified_reason or listed.disqualified_reason or brings_scores:
        return False
    with suppress(NotAllowed):
        merge(access, listed, own, beyond_quota=not (own.submissions.exists() or own.charges.exists()))
        return True
    return False
