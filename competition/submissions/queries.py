from collections.abc import Iterator

from django.utils.text import slugify

from competition.accounts.models import User
from competition.core.downloads import Download
from competition.core.refusals import NotFound
from competition.core.storage import read_stored
from competition.hosting.access import Access, competition_access
from competition.submissions.models import Submission, SubmissionQuerySet
from competition.teams.queries import own_team


def own_submissions(access: Access) -> SubmissionQuerySet:
    """A student's team's, or for staff the baselines. Newest first."""
    submissions = Submission.objects.filter(competition=access.competition).order_by("-pk")
    if access.is_staff:
        return submissions.filter(team=None)
    team = own_team(access)
    return submissions.filter(team=team) if team else submissions.none()


def visible_submissions(access: Access) -> SubmissionQuerySet:
    if access.is_staff:
        return Submission.objects.filter(competition=access.competition).order_by("-pk")
    return own_submissions(access)


def submission_in(access: Access, submission_id: int) -> Submission:
    if not (submission := visible_submissions(access).filter(pk=submission_id).first()):
        raise _not_found()
    return submission


def find_submission(user: User, submission_id: int) -> tuple[Access, Submission]:
    slug = Submission.objects.filter(pk=submission_id).values_list("competition__slug", flat=True).first()
    try:
        access = competition_access(user, slug or "")
    except NotFound:
        raise _not_found() from None
    return access, submission_in(access, submission_id)


def original_file(submission: Submission) -> Download:
    return Download.of_stored(submission.filename, submission.original)


def archive_members(submissions: SubmissionQuerySet) -> Iterator[tuple[str, bytes]]:
    """Each file as it was uploaded, in a folder for its team."""
    for submission in submissions.select_related("team").order_by("pk"):
        team = submission.team
        folder = f"{slugify(team.name)}-{team.pk}" if team else "baselines"
        stem, _, suffix = submission.filename.rpartition(".")
        name = ".".join(filter(None, [slugify(stem)[:80], slugify(suffix)[:10]]))
        yield f"{folder}/{submission.pk}-{name}", read_stored(submission.original)


def _not_found() -> NotFound:
    return NotFound("Your team has no such submission.")
