"""A competition's report, as the API's `grade/report` and `grades/reports` know it: the first hand-in by
team that the scheme marks. It goes with a final pick, and the newest file counts even if it is late."""

from typing import NamedTuple

from competition.core.downloads import Download
from competition.core.refusals import Invalid, NotAllowed, NotReady, or_not_found
from competition.core.uploads import Upload
from competition.grading.evidence import GradedStudent, GradedTeam, GradingEvidence
from competition.grading.queries import scheme_of
from competition.handins import marks
from competition.handins.intake import check_file, hand_in_file, require_open
from competition.handins.models import HandIn, Version
from competition.handins.parties import Party, parties
from competition.handins.queries import counted_file, own_party, party_for_staff
from competition.handins.rules import FileVersion
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.models import Competition
from competition.leaderboards.records import final_pick_ids
from competition.teams.queries import active_members, phase_for, team_for_staff
from scoring.language import _


class TeamToMark(NamedTuple):
    team: GradedTeam
    students: list[GradedStudent]
    party: Party | None


def graded_report(competition: Competition) -> HandIn | None:
    by_team = competition.hand_ins.filter(by_person=False, for_picks=False).in_bulk()
    named = (part.hand_in for part in scheme_of(competition).marked_parts)
    return next((by_team[pk] for pk in named if pk in by_team), None)


def report_hand_in(competition: Competition) -> HandIn | None:
    """Its files stay within reach after its part has left the scheme."""
    return (
        graded_report(competition) or competition.hand_ins.filter(made_by_scheme=True).order_by("pk").first()
    )


def own_report(access: Access) -> FileVersion | None:
    hand_in = report_hand_in(access.competition)
    return own_party(access, hand_in).counted if hand_in else None


def teams_to_mark(access: Access) -> list[TeamToMark]:
    """Every team with an enrolled member, by name. Nothing here depends on a score."""
    evidence, hand_in = GradingEvidence(access), report_hand_in(access.competition)
    by_user = {user: party for party in (parties(hand_in) if hand_in else ()) for user in party.user_ids}
    teams = [
        TeamToMark(evidence.teams[pk], students, by_user.get(min(one.user_id for one in students)))
        for pk, students in evidence.students_by_team.items()
    ]
    return sorted(teams, key=lambda one: one.team.name.casefold())


def report_file(access: Access, team_id: int | None = None) -> Download:
    """The report of the viewer's own team, or for staff of any team."""
    member = None if team_id is None else _member_of(access, team_id)
    found = report_hand_in(access.competition) if member or access.is_student else None
    hand_in = or_not_found(found, _("No report has been attached."))
    return counted_file(party_for_staff(access, hand_in, member) if member else own_party(access, hand_in))


def attach_report(access: Access, upload: Upload, submission_id: int | None = None) -> Version:
    """Replaces the team's report. By default it goes with the first of the final picks."""
    if not access.is_student:
        raise NotAllowed(_("Only students attach reports."))
    if not (hand_in := graded_report(access.competition)):
        raise NotAllowed(_("This competition's grade has no report in it."), "no_report")
    party = own_party(access, hand_in)
    if not phase_for(access.competition, None, upload.received_at).has_opened:
        raise NotAllowed(_("The competition is not open yet."), "closed")
    require_open(access, party, upload.received_at)
    check_file(hand_in, upload)
    if not (finals := final_pick_ids(access.competition, [party.team.id])):
        raise NotReady(
            _("A report goes with a final pick. Submit predictions first, and wait for their score.")
        )
    if submission_id not in (None, *finals):
        raise Invalid(
            _("A report goes with one of your team's final picks. Choose one of those."), "submission"
        )
    return hand_in_file(access, hand_in.pk, upload, submission_id=submission_id or finals[0], choose=True)


def mark_report(
    access: Access, team_id: int, share: float, comment: str = "", report_id: int | None = None
) -> None:
    """Saves a team's mark. With `report_id`, it is refused if the team has replaced that report since."""
    with locked(access.competition):
        member = _member_of(access, team_id)
        if not (hand_in := graded_report(access.competition)):
            raise NotAllowed(_("The scheme has no report to mark. Add that part first."), "no_report")
        read = None if report_id is None else [report_id] if report_id else []
        marks.give_mark(access, hand_in.pk, member, share, comment, read)


def remove_mark(access: Access, team_id: int) -> None:
    with locked(access.competition):
        member = _member_of(access, team_id)
        if hand_in := report_hand_in(access.competition):
            marks.remove_mark(access, hand_in.pk, member)


def _member_of(access: Access, team_id: int) -> int:
    members = active_members(access.competition).filter(team=team_for_staff(access, team_id))
    first = members.order_by("user").values_list("user", flat=True).first()
    return or_not_found(first, _("Nobody in this team is enrolled."))
