"""The result of the latest check, with today's names and teams, and what staff have noted."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from django.db.models import QuerySet
from pydantic import Field

from competition.core.jobs import failure_message
from competition.core.models import Job, Status
from competition.core.refusals import NotFound
from competition.hosting.access import Access
from competition.hosting.timeline import days_late, deadline_with
from competition.integrity.inputs import CheckInputs
from competition.integrity.models import Check, Review
from scoring.language import _, ngettext
from scoring.similarity import Sign


class Concern(StrEnum):
    COPY = "copy"
    TOO_GOOD = "too_good"  # judged on the private rows
    PROBING = "probing"


# Each sign's concern and title.
SIGNS: dict[str, tuple[Concern, str]] = {
    Sign.IDENTICAL: (Concern.COPY, _("Identical predictions")),
    Sign.SAME_ORDER: (Concern.COPY, _("The same order of rows")),
    Sign.EDITED: (Concern.COPY, _("The same but for a few rows")),
    Sign.SAME_RESIDUALS: (Concern.COPY, _("The same residuals")),
    Sign.ADDED_NOISE: (Concern.COPY, _("The same with noise added")),
    Sign.BLEND: (Concern.COPY, _("An average of other files")),
    Sign.EXACT_LABELS: (Concern.TOO_GOOD, _("Exactly right too often")),
    Sign.BEATS_ORACLE: (Concern.TOO_GOOD, _("Better than the truth")),
    Sign.FAR_AHEAD: (Concern.TOO_GOOD, _("Far ahead of everyone")),
    Sign.FEW_ROWS_CHANGED: (Concern.PROBING, _("A few rows changed at a time")),
    Sign.CONSTANTS: (Concern.PROBING, _("A run of constants")),
    Sign.RANDOM_FILES: (Concern.PROBING, _("A run of random files")),
    Sign.EXTREME_VALUES: (Concern.PROBING, _("Extreme values")),
}


@dataclass(frozen=True)
class FlaggedFile:
    submission: int
    team_id: Annotated[int, Field(exclude=True)]
    team: str
    author: str
    email: str
    received_at: datetime
    filename: Annotated[str, Field(exclude=True)]
    invalidated: bool
    days_late: Annotated[int, Field(exclude=True)]
    same_bytes_as: Annotated[int | None, Field(description="An earlier upload in this list")] = None


@dataclass(frozen=True)
class ReviewNote:
    id: Annotated[int, Field(exclude=True)]
    title: Annotated[str, Field(exclude=True)]
    submissions: list[int]
    text: str
    reviewer_id: Annotated[int, Field(exclude=True)]
    reviewer: str
    at: datetime


@dataclass(frozen=True)
class FlaggedFinding:
    key: str
    concern: Concern
    sign: str
    title: Annotated[str, Field(exclude=True)]
    sentence: str
    evidence: dict[str, float]
    before_merging: Annotated[bool, Field(description="Between teammates who worked alone then")]
    files: Annotated[list[FlaggedFile], Field(description="Earliest first")]
    notes: list[ReviewNote]
    looked_at: Annotated[bool, Field(description="False again once it involves a file that is new")]

    @property
    def submissions(self) -> list[int]:
        return [file.submission for file in self.files]

    @property
    def teams(self) -> list[str]:
        return list(dict.fromkeys(file.team for file in self.files))


@dataclass(frozen=True)
class PlainGroup:
    sentence: str
    files: list[FlaggedFile]


@dataclass(frozen=True)
class CheckResult:
    checked_at: datetime
    submissions: int
    unreadable: Annotated[int, Field(description="Files left out because the present metric can't take them")]
    lost: Annotated[list[int], Field(description="Submissions left out because their files are damaged")]
    teams: int
    rows_compared: int
    out_of_date: Annotated[str, Field(description="Why to check again; empty if there is no need")]
    shows_private: Annotated[bool, Field(description="Whether scores that are too good are included")]
    findings: list[FlaggedFinding]
    groups: list[PlainGroup]
    other_notes: Annotated[list[ReviewNote], Field(description="On what the check no longer finds")]


@dataclass(frozen=True)
class IntegrityReport:
    status: Annotated[Status | None, Field(description="Of the latest run; null before the first")]
    progress: float
    message: str
    result: Annotated[CheckResult | None, Field(description="Of the latest run that was completed")]


def run_state(access: Access) -> IntegrityReport:
    """The latest check's progress without its result, for a page that waits."""
    access.require_staff()
    return _report(_checks(access).defer("findings", "groups").first(), None)


def integrity_report(access: Access, *, private: bool = False) -> IntegrityReport:
    """The latest check. Before the reveal, it holds nothing from a private row unless `private` asks."""
    access.require_staff()
    check = _checks(access).first()
    if check is None or check.checked_at is None:
        return _report(check, None)
    if private := private or access.is_revealed:
        access.require_private()

    def shown(sign: str) -> bool:
        return private or SIGNS[sign][0] is not Concern.TOO_GOOD

    reviews = Review.objects.filter(competition=access.competition).select_related("reviewer").order_by("pk")
    reader = _Reader(access, [review for review in reviews if shown(review.sign)])
    flags = [reader.flag(found) for found in check.findings if shown(found["sign"])]
    attached = {note.id for flag in flags for note in flag.notes}
    result = CheckResult(
        check.checked_at,
        check.submissions,
        check.unreadable,
        check.lost,
        check.teams,
        check.rows_compared,
        _why_out_of_date(check, CheckInputs.of(access.competition)),
        private,
        flags,
        [PlainGroup(group["sentence"], reader.files_of(group["submissions"])) for group in check.groups],
        [_note(review) for review in reader.reviews if review.pk not in attached and review.note],
    )
    return _report(check, result)


def flag_with_key(access: Access, key: str) -> FlaggedFinding:
    result = integrity_report(access, private=True).result
    if flag := next((flag for flag in result.findings if flag.key == key), None) if result else None:
        return flag
    raise NotFound(_("The latest check has no such finding. Look at its result again."))


class _Reader:
    def __init__(self, access: Access, reviews: list[Review]) -> None:
        self.reviews = reviews
        people = {member.user_id: member for member in access.course.memberships.select_related("user")}
        entries = access.competition.submissions.entries()
        teams = ("team", "team__name", "team__extension")
        rows = entries.values_list(
            "pk", *teams, "author", "received_at", "filename", "invalidated_reason", "original"
        )
        self.files, self.originals = {}, {}
        for pk, team_id, team, extension, author, at, filename, reason, original in rows:
            self.originals[pk] = original
            name, email = (str(people[author]), people[author].email) if author in people else ("", "")
            late = days_late(at, deadline_with(access.competition, extension))
            self.files[pk] = FlaggedFile(pk, team_id, team, name, email, at, filename, bool(reason), late)

    def files_of(self, submissions: Iterable[int]) -> list[FlaggedFile]:
        first: dict[str, int] = {}  # stored files are named by their hash
        files = []
        for pk in filter(self.files.__contains__, submissions):
            files.append(replace(self.files[pk], same_bytes_as=first.get(self.originals[pk])))
            first.setdefault(self.originals[pk], pk)
        return files

    def flag(self, found: dict[str, Any]) -> FlaggedFinding:
        sign, submissions = found["sign"], set(found["submissions"])
        teams, matches = self._teams(submissions), found["evidence"].get("matches", 1)
        reviews = [
            review
            for review in self.reviews
            if review.sign == sign
            and (submissions.issuperset(review.submissions) or teams == self._teams(review.submissions))
        ]
        concern, title = SIGNS[sign]
        return FlaggedFinding(
            key=hashlib.sha256(f"{sign} {sorted(submissions)}".encode()).hexdigest()[:16],
            concern=concern,
            sign=sign,
            title=title,
            sentence=found["sentence"],
            evidence=found["evidence"],
            before_merging=found["before_merging"],
            files=self.files_of(found["submissions"]),
            notes=[_note(review) for review in reviews],
            looked_at=any(
                submissions <= set(each.submissions) and matches <= each.matches for each in reviews
            ),
        )

    def _teams(self, submissions: Iterable[int]) -> set[int]:
        return {file.team_id for file in self.files_of(submissions)}


def _checks(access: Access) -> QuerySet[Check]:
    return Check.objects.filter(competition=access.competition).select_related("job")


def _report(check: Check | None, result: CheckResult | None) -> IntegrityReport:
    if check is None:
        return IntegrityReport(None, 0, "", None)
    job: Job | None = check.job
    if job is None or job.status == Status.DONE:
        return IntegrityReport(Status.DONE, 1, "", result)
    if job.status == Status.FAILED:
        return IntegrityReport(Status.FAILED, 1, failure_message(job), result)
    return IntegrityReport(Status.PENDING, job.progress, job.message or _("Waiting for a worker"), result)


def _note(review: Review) -> ReviewNote:
    title, reviewer = SIGNS[review.sign][1], str(review.reviewer)
    return ReviewNote(
        review.pk, title, review.submissions, review.note, review.reviewer_id, reviewer, review.at
    )


def _why_out_of_date(check: Check, inputs: CheckInputs) -> str:
    if inputs.digest == check.inputs:
        return ""
    if (new := len(inputs.entries) - check.submissions) > 0:
        return ngettext(
            "{count:,} submission has arrived since.", "{count:,} submissions have arrived since.", new
        )
    return _("The teams, the baselines, the solution or the metric have changed since.")
