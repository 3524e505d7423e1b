"""Reading the reports that teams attach, and their marks."""

from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet

from competition.core.downloads import Download
from competition.core.refusals import NotFound
from competition.grading.models import Mark, TeamReport
from competition.hosting.access import Access
from competition.hosting.models import Competition
from competition.leaderboards.records import final_pick_ids
from competition.submissions.models import Submission
from competition.teams.models import Team
from competition.teams.queries import own_team, team_for_staff
from scoring.language import _
from scoring.limits import MEGABYTE

MAX_UPLOADS = 30


class AttachedReport(NamedTuple):
    id: int
    submission_id: int
    filename: str
    size: int
    received_at: datetime
    file: str


class GivenMark(NamedTuple):
    report_id: int | None
    share: float
    comment: str


class Marking(NamedTuple):
    """A team's report and mark, as plain rows: models would take a sixth of the gradebook's time."""

    report: AttachedReport | None = None
    mark: GivenMark | None = None
    is_disqualified: bool = False

    @property
    def is_due(self) -> bool:
        """There is a file that can earn points, and no mark for that very file."""
        if self.report is None or self.is_disqualified:
            return False
        return self.mark is None or self.mark.report_id != self.report.id


def max_report_bytes() -> int:
    limit: int = min(25 * MEGABYTE, settings.LIMITS.upload_bytes)
    return limit


def reports_of(team: Team) -> QuerySet[TeamReport]:
    return TeamReport.objects.filter(submission__team=team)


def report_of(team: Team | None) -> TeamReport | None:
    return reports_of(team).order_by("pk").last() if team else None


def markings(access: Access) -> dict[int, Marking]:
    """Each team's newest report and its mark, for teams that have either."""
    access.require_staff()
    every = TeamReport.objects.filter(submission__competition=access.competition).order_by("pk")
    reports = {
        team: AttachedReport._make(row)
        for team, *row in every.values_list("submission__team", *AttachedReport._fields)
    }
    given = Mark.objects.filter(team__competition=access.competition)
    marks = {team: GivenMark._make(row) for team, *row in given.values_list("team", *GivenMark._fields)}
    disqualified = set(access.competition.teams.exclude(disqualified_reason="").values_list("pk", flat=True))
    return {pk: Marking(reports.get(pk), marks.get(pk), pk in disqualified) for pk in {*reports, *marks}}


def final_picks(competition: Competition, team: Team | None) -> list[Submission]:
    ids = final_pick_ids(competition, [team.pk]) if team else []
    return sorted(competition.submissions.filter(pk__in=ids), key=lambda final: ids.index(final.pk))


def report_file(access: Access, team_id: int | None = None) -> Download:
    """The report of the viewer's own team, or for staff of any team."""
    team = own_team(access) if team_id is None else team_for_staff(access, team_id)
    if not (report := report_of(team)):
        raise NotFound(_("No report has been attached."))
    return Download.of_stored(report.filename, report.file)
