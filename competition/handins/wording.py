"""Hand-ins in words."""

from competition.handins.parties import Party


def name_of(party: Party) -> str:
    """For staff and the log: the team's name, or the student's."""
    if party.team.id and not party.hand_in.by_person:
        return party.team.name
    return str(party.hand_in.subject.course.memberships.get(user=party.user_ids[0]))
