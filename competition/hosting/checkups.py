"""The check-up as staff see it: for the scoring in force, and with what has come up since preparing."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

from django.dispatch import Signal

from competition.core.jobs import start_job
from competition.core.models import Job
from competition.hosting.access import Access
from competition.hosting.drafts import PREPARATION_SECONDS, SMALL_DATA
from competition.hosting.models import Competition, Dataset
from competition.hosting.plan import Plan
from competition.hosting.queries import ready_dataset, solution_is_out
from competition.hosting.slugs import undoes_disguise
from competition.hosting.stored import solution_of
from competition.hosting.tasks import RECHECK_JOB, corrected_checkup, recheck_large_data
from competition.hosting.unused_settings import unused_settings
from scoring.checkup import Checkup, Finding
from scoring.checkup.checking import without_figures
from scoring.faults import Refusal
from scoring.language import _
from scoring.task import TEST_FILE, TRAIN_FILE

_SOLUTION_IS_OUT = _(
    "The solution of a competition with the same test rows was released to its students. Anyone who is "
    "handed that file gets a perfect score. Use new data."
)


# Sent with `access`. Each receiver returns a list of further findings.
checking_up = Signal()


def checkup_of(access: Access) -> Checkup:
    access.require_staff()
    checkup = _in_force(access.competition)
    place = len(checkup.blockers)
    checkup.findings[place:place] = _later_findings(access)
    for _receiver, findings in checking_up.send(None, access=access):
        checkup.findings[place:place] = cast(list[Finding], findings)
    return checkup


def _in_force(competition: Competition) -> Checkup:
    """After a correction its figures are worked out again. For large data a job does it, and keeps them."""
    dataset, scoring = ready_dataset(competition), competition.scoring
    prepared = Checkup.from_json(dataset.checkup or {})
    if scoring.scores_like(dataset.scorings.earliest("pk")):
        return prepared
    if scoring.outcomes_problem:
        return prepared if scoring.awaits_outcomes else without_figures(prepared, solution_of(scoring))
    if scoring.checkup is not None:
        return Checkup.from_json(scoring.checkup)
    if _is_small(dataset):
        with suppress(Refusal):  # a damaged file must not hide the rest
            return corrected_checkup(scoring)
    elif not Job.objects.filter(handler=RECHECK_JOB, arguments__scoring_id=scoring.pk).exists():
        start_job(recheck_large_data, time_limit=PREPARATION_SECONDS, scoring_id=scoring.pk)
    return without_figures(prepared, solution_of(scoring))


def _is_small(dataset: Dataset) -> bool:
    size, rows = (
        sum(dataset.files[name][key] for name in (TRAIN_FILE, TEST_FILE)) for key in ("size", "rows")
    )
    return size <= SMALL_DATA.upload_bytes and rows <= SMALL_DATA.rows


def _later_findings(access: Access) -> Iterator[Finding]:
    competition, scoring = access.competition, access.competition.scoring
    dataset, plan = scoring.dataset, Plan.of(scoring)
    if not access.is_revealed and solution_is_out(scoring):
        yield Finding("known_from_last_term", _SOLUTION_IS_OUT)
    if any(
        undoes_disguise(text, dataset)
        for text in (competition.title, competition.description, competition.rules)
    ):
        message = _(
            "The data is disguised, but the title, description or rules have your file's name, which "
            "students could search for. Change that under Settings."
        )
        yield Finding("names_the_file", message)
    # Only data that release 0.1.0 prepared has either of these.
    for unused in unused_settings(plan, scoring.task):
        if unused.name == "split_column":
            yield Finding("unused_split_column", unused.message)
    if plan.recipe.disguise and not plan.is_one_table and scoring.task.id_column not in dataset.disguise_key:
        message = _(
            "This disguise kept your files' ids and row order, which lead to the answers if the data can be "
            "found. In a draft, prepare the data again under “Data and metric”."
        )
        yield Finding("old_disguise", message)
