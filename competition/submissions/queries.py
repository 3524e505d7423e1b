"""Finding the submissions that a viewer may see, and their files."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, F, QuerySet
from django.utils.text import slugify

from competition.accounts.models import User
from competition.core.downloads import Download, stored_member
from competition.core.models import Status
from competition.core.prepared import prepared
from competition.core.refusals import NotFound
from competition.hosting.access import Access, competition_access
from competition.hosting.models import Competition
from competition.submissions.models import PublicResult, Submission, SubmissionQuerySet
from competition.submissions.predictions import original_of
from competition.teams.queries import own_team, own_team_id
from scoring.language import _


def own_submissions(access: Access) -> SubmissionQuerySet:
    """The submissions of a student's team, or for staff the baselines. Newest first."""
    submissions = _newest_first(access)
    if access.is_staff:
        return submissions.filter(team=None)
    team = own_team(access)
    return submissions.filter(team=team) if team else submissions.none()


def entries_without_files(competition: Competition) -> SubmissionQuerySet:
    """Those that would count, but have no score because their stored files are damaged."""
    results = PublicResult.objects.filter(scoring=competition.scoring, file_lost=True)
    entries = competition.submissions.entries().filter(invalidated_reason="", team__disqualified_reason="")
    return entries.filter(pk__in=results.values("submission")).order_by("pk")


def participation(competition: Competition) -> dict[str, int]:
    """How many students there are, how many teams have submitted, and the entries in each state."""
    entries = competition.submissions.entries()
    counts = dict(entries.values_list("status").annotate(Count("pk")))
    is_waiting = competition.scoring.awaits_outcomes
    return {
        "students": competition.course.memberships.students().count(),
        "teams": entries.values("team").distinct().count(),
        "scored": 0 if is_waiting else counts.get(Status.DONE, 0),
        "awaiting_outcomes": counts.get(Status.DONE, 0) if is_waiting else 0,
        "pending": counts.get(Status.PENDING, 0),
        "failed": counts.get(Status.FAILED, 0),
    }


def visible_submissions(access: Access) -> SubmissionQuerySet:
    if access.is_staff:
        return _newest_first(access)
    return own_submissions(access)


def _newest_first(access: Access) -> SubmissionQuerySet:
    """All submissions, with little but the names of teams and authors, as there may be thousands."""
    own_fields = [field.name for field in Submission._meta.concrete_fields]
    listed = Submission.objects.filter(competition=access.competition).select_related("team", "author")
    return listed.only(
        *own_fields, "team__name", "team__extension", "author__name", "author__email"
    ).order_by("-pk")


def submission_in(access: Access, submission_id: int) -> Submission:
    return _if_visible(access, _with_senders(submission_id))


def find_submission(user: User, submission_id: int) -> tuple[Access, Submission]:
    found = _with_senders(submission_id)
    try:
        access = competition_access(user, found[0].slug if found else "")
    except NotFound:
        raise _not_found() from None
    return access, _if_visible(access, found)


@prepared
def _with_senders(submission_id: int) -> QuerySet[Any]:
    found = Submission.objects.filter(pk=submission_id).select_related("team", "author")
    return found.annotate(slug=F("competition__slug"))


def _if_visible(access: Access, found: list[Submission]) -> Submission:
    for submission in found:
        is_own = submission.team_id is not None and submission.team_id == own_team_id(access)
        if submission.competition_id == access.competition.pk and (access.is_staff or is_own):
            return submission
    raise _not_found()


def original_file(submission: Submission) -> Download:
    return Download.of_bytes(submission.filename, original_of(submission))


def archive_members(submissions: SubmissionQuerySet) -> Iterator[tuple[str, bytes]]:
    """Each file as it was uploaded, in a folder for its team. They are listed now, and read when needed."""
    listed = list(submissions.order_by("pk").values_list("original", "pk", "filename", "team", "team__name"))
    return (stored_member(_member_name(*row[1:]), row[0]) for row in listed)


def _member_name(submission_id: int, filename: str, team_id: int | None, team_name: str) -> str:
    folder = f"{slugify(team_name)}-{team_id}" if team_id else "baselines"
    stem, _, suffix = filename.rpartition(".")
    name = ".".join(filter(None, [slugify(stem)[:80], slugify(suffix)[:10]]))
    return f"{folder}/{submission_id}-{name}"


def _not_found() -> NotFound:
    return NotFound(_("Your team has no such submission."))
