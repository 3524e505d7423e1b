from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from competition.core.downloads import Download
from competition.core.jobs import failure_message
from competition.core.models import Status
from competition.core.refusals import NotAllowed, NotFound, NotReady
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.hosting.models import Competition, Dataset, Scoring
from competition.hosting.stored import solution_of
from scoring.checkup import Checkup, Finding
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.preparing import solution_csv
from scoring.task import SOLUTION_FILE


@dataclass(frozen=True)
class Preparation:
    status: Status
    progress: float
    message: str


@dataclass(frozen=True)
class DataFile:
    name: str
    rows: int
    size: int


def competitions_in(courses: Iterable[CourseAccess]) -> list[Access]:
    """Those that the viewer may see, latest deadline first."""
    by_id = {access.course.pk: access for access in courses}
    found = []
    for competition in Competition.objects.filter(course__in=by_id).select_related("current_scoring"):
        access = by_id[competition.course_id]
        competition.course = access.course
        if access.is_staff or competition.published_at:
            found.append(Access(access.viewer, access.course, access.role, competition))
    return sorted(
        found, key=lambda access: (access.competition.deadline, access.competition.pk), reverse=True
    )


def preparation_of(dataset: Dataset) -> Preparation:
    if dataset.is_ready or dataset.job is None:
        return Preparation(Status.DONE, 1, "")
    if dataset.job.status == Status.FAILED:
        return Preparation(Status.FAILED, 1, failure_message(dataset.job))
    return Preparation(Status.PENDING, dataset.job.progress, dataset.job.message or _("Waiting for a worker"))


def ready_dataset(competition: Competition) -> Dataset:
    dataset = competition.scoring.dataset
    preparation = preparation_of(dataset)
    if preparation.status == Status.PENDING:
        raise NotReady(_("The data is still being prepared. Try again in a moment."))
    if preparation.status == Status.FAILED:
        raise Refusal(Fault("preparation_failed", preparation.message))
    return dataset


def require_scorable(access: Access) -> None:
    """Staff may try a draft whose columns give labels away, and see what they are worth."""
    _refuse_for([finding for finding in _blockers(access) if finding.code != "leak"])


def require_publishable(access: Access) -> None:
    _refuse_for(_blockers(access))


def _blockers(access: Access) -> list[Finding]:
    access.require_staff()
    return Checkup.from_json(ready_dataset(access.competition).checkup or {}).blockers


def _refuse_for(findings: list[Finding]) -> None:
    remedy = _("Put it in “drop”, or in “keep” if students are meant to have it.")
    if findings:
        raise Refusal(
            *(
                Fault(each.code, f"{each.message} {remedy}" if each.code == "leak" else each.message)
                for each in findings
            )
        )


def solution_is_out(scoring: Scoring) -> bool:
    """Released by its own competition, or by another term's with the same test rows."""
    released = Competition.objects.exclude(solution_released_at=None).select_related("current_scoring")
    return any(
        np.array_equal(solution_of(other.scoring).usage, solution_of(scoring).usage)
        for other in released.filter(current_scoring__dataset__ids=scoring.dataset.ids)
    )


def data_files(access: Access) -> list[DataFile]:
    access.require_data()
    files = ready_dataset(access.competition).files
    # PostgreSQL doesn't keep the order of a JSON object's keys.
    return [DataFile(name, files[name]["rows"], files[name]["size"]) for name in sorted(files, reverse=True)]


def data_file(access: Access, name: str) -> Download:
    access.require_data()
    files = ready_dataset(access.competition).files
    if name == SOLUTION_FILE:
        if not access.can_see_solution:
            raise NotAllowed(_("The solution is for the course's staff."))
        return Download.of_bytes(name, solution_csv(solution_of(access.competition.scoring)))
    if name not in files:
        raise NotFound(_("There is no such file. This competition has {files}.", files=", ".join(files)))
    return Download.of_stored(name, files[name]["key"])
