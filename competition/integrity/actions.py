"""What staff do about integrity. None of it changes a score, a board or a grade."""

from competition.core.jobs import is_running, start_job
from competition.core.refusals import NotAllowed, validate
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.integrity.models import Check, Review
from competition.integrity.queries import Concern, FlaggedFinding, flag_with_key
from competition.integrity.tasks import run_check
from scoring.language import _

TIME_LIMIT = 30 * 60


def start_check(access: Access) -> None:
    """Starts an integrity check, unless one is running."""
    access.require_staff()
    if access.competition.published_at is None:
        raise NotAllowed(_("A draft has no students' submissions to check. Publish it first."), "draft")
    with locked(access.competition):
        check, _created = Check.objects.get_or_create(competition=access.competition)
        if is_running(check.job):
            return
        check.job = start_job(run_check, time_limit=TIME_LIMIT)
        check.save(update_fields=["job"])
        access.log(_("Started an integrity check."))


def mark_looked_at(access: Access, key: str, note: str) -> None:
    """Marks a finding, replacing the reviewer's own note on the same files. Colleagues' notes stay."""
    flag = flag_with_key(access, key)
    with locked(access.competition):
        own = Review.objects.filter(competition=access.competition, sign=flag.sign, reviewer=access.user)
        review = next((each for each in own if each.submissions == flag.submissions), None) or Review(
            competition=access.competition, sign=flag.sign, reviewer=access.user, submissions=flag.submissions
        )
        review.note, review.matches = note.strip(), int(flag.evidence.get("matches", 1))
        validate(review)
        review.save()
        access.log(_("Marked {finding} as looked at.", finding=_named(flag)))


def reopen(access: Access, key: str) -> None:
    """Takes the mark off, and keeps the notes."""
    flag = flag_with_key(access, key)
    with locked(access.competition):
        if Review.objects.filter(pk__in=[note.id for note in flag.notes], matches__gt=0).update(matches=0):
            access.log(_("Reopened {finding}.", finding=_named(flag)))


def _named(flag: FlaggedFinding) -> str:
    """A finding for the log, which is read before the reveal and so doesn't say whose score stood out."""
    if flag.concern is Concern.TOO_GOOD:
        return _("an integrity finding")
    return _(
        "the integrity finding on submissions {submissions}",
        submissions=", ".join(map(str, flag.submissions)),
    )
