"""Hand-ins in words."""

from competition.handins.models import HandIn
from competition.handins.parties import Party
from competition.handins.rules import endings, max_bytes
from scoring.language import _, ngettext
from scoring.limits import MEGABYTE


def name_of(party: Party) -> str:
    """For staff and the log: the team's name, or the student's."""
    if party.team.id and not party.hand_in.by_person:
        return party.team.name
    return str(party.hand_in.subject.course.memberships.get(user=party.user_ids[0]))


def late_rule(hand_in: HandIn) -> str:
    if not hand_in.deadline:
        return _("It is due with the predictions, under their late rule.")
    if not hand_in.late_days:
        return _("Late files are not taken.")
    period = ngettext(
        "Late files are taken for {count} day.", "Late files are taken for {count} days.", hand_in.late_days
    )
    if not hand_in.late_penalty:
        return period
    cost = _("Each day begun takes {penalty:.4g}% off its points.", penalty=hand_in.late_penalty * 100)
    if hand_in.late_penalty_is_flat:
        cost = _("Being late takes {penalty:.4g}% off its points, once.", penalty=hand_in.late_penalty * 100)
    return f"{period} {cost}"


def file_rule(hand_in: HandIn) -> str:
    most = round(max_bytes(hand_in) / MEGABYTE, 3)
    if kinds := ", ".join(endings(hand_in)):
        return _("One file of up to {most:g} MB: {kinds}.", most=most, kinds=kinds)
    return _("One file of any kind, up to {most:g} MB. Zip several together.", most=most)
