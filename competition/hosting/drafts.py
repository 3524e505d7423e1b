"""Actions on a competition that students can't see yet: creating it, and preparing its data again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from competition.core.jobs import start_job
from competition.core.models import Job
from competition.core.refusals import Invalid, NotAllowed
from competition.courses.access import CourseAccess
from competition.courses.changes import log_change
from competition.hosting.access import Access
from competition.hosting.actions import change_settings
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import TEAM_RULES, Competition, Dataset, Scoring
from competition.hosting.plan import AUTOMATIC_METRIC, PLAN_SETTINGS, Plan, Source, ranking_metric
from competition.hosting.preparation import PreparedFields, prepare, trial_split
from competition.hosting.reading import for_other_files, read_sources, readings_of
from competition.hosting.schedule import check_schedule, with_past_deadline_as_now
from competition.hosting.slugs import save_with_slug
from competition.hosting.tasks import data_prepared, prepare_large_data
from competition.hosting.unused_settings import require_used
from competition.hosting.zips import with_evident_table
from scoring.checkup.split import SplitSummary
from scoring.combined import COMBINED
from scoring.faults import Refusal
from scoring.language import _
from scoring.limits import MEGABYTE, TOO_LARGE, Limits
from scoring.reading import Table, peek_table
from scoring.settings import changed_settings
from scoring.structure import Split

# What takes about a second to prepare. That is done at once, so that a mistake is named in the same form.
SMALL_DATA = Limits(upload_bytes=6 * MEGABYTE, unpacked_bytes=6 * MEGABYTE, rows=150_000, columns=100)
PREPARATION_SECONDS = 30 * 60
# With two picks, a team would enter a high forecast and a low one, and be scored on whichever came true.
_FOR_LATER_OUTCOMES = {"final_picks": 1}


# Sent with `access`, `plan`, and by role the sources that are `new`, once a draft has them.
sources_adopted = Signal()


def create_competition(course_access: CourseAccess, plan: Plan, **chosen: Any) -> Access:
    access = unsaved_draft(course_access, (_FOR_LATER_OUTCOMES if plan.is_later else {}) | chosen)
    plan = with_evident_table(plan)
    save_draft(access, plan, _prepare_if_small(access, plan))
    sources_adopted.send(None, access=access, plan=plan, new=plan.sources)
    return access


def unsaved_draft(course_access: CourseAccess, chosen: dict[str, Any]) -> Access:
    course_access.require_instructor()
    # A clone's merging window is taken as it was, like that of a competition which is edited.
    window = {name: chosen[name] for name in TEAM_RULES if name in chosen}
    blank = Competition(
        course=course_access.course, deadline=max(chosen["deadline"], timezone.now()), **window
    )
    competition = check_schedule(blank, with_past_deadline_as_now(blank, chosen))
    return Access(course_access.viewer, course_access.course, course_access.role, competition)


@transaction.atomic
def save_draft(
    access: Access,
    plan: Plan,
    prepared: PreparedFields | None,
    handler: Callable[..., None] = prepare_large_data,
) -> None:
    """With nothing prepared, a job runs the handler."""
    competition = access.competition
    save_with_slug(competition)
    _adopt(competition, plan, prepared, handler)
    access.log(_("Created the draft “{competition}”.", competition=competition.title))


def change_plan(access: Access, plan: Plan, **other_settings: Any) -> None:
    """Prepare the data again. Staff's trial uploads go with the old data, whose ids they used."""
    require_draft(access)
    earlier = Plan.of(access.competition.scoring)
    if plan.sources != earlier.sources:
        suited = vars(for_other_files(earlier, plan.sources))
        carried = {name: value for name, value in suited.items() if name in plan.carried_over}
        plan = replace(plan, recipe=replace(plan.recipe, **carried))
    plan = plan.following(earlier)
    if plan.is_later and not earlier.is_later:
        other_settings = _FOR_LATER_OUTCOMES | other_settings
    plan = with_evident_table(plan)
    prepared = _prepare_if_small(access, plan)
    with locked(access.competition):
        require_draft(access)
        change_settings(access, **other_settings)
        _log_choices(access, Plan.of(access.competition.scoring).values, plan.values)
        old_dataset = access.competition.scoring.dataset
        _adopt(access.competition, plan, prepared)
        old_dataset.delete()
        metric_name = access.competition.scoring.metric_name
        access.log(
            _("Prepared the data again, to be ranked by {metric_name}.", metric_name=metric_name)
            if metric_name
            else _("Prepared the data again, to be ranked by the automatic metric.")
        )
    new = {role: each for role, each in plan.sources.items() if each != old_dataset.sources.get(role)}
    sources_adopted.send(None, access=access, plan=plan, new=new, earlier=earlier)


def _log_choices(access: Access, before: dict[str, Any], after: dict[str, Any]) -> None:
    for each in changed_settings(PLAN_SETTINGS, before, after):
        if each.is_secret:
            access.log(_("Changed “{setting}”.", setting=each.label))
        elif each.name not in ("metric", "side_metrics"):  # these may be left to the preparation
            log_change(access, each.label, before[each.name], after[each.name], is_share=each.is_share)


def settle_columns(access: Access, drop: Sequence[str], keep: Sequence[str]) -> None:
    """Adds to the columns that are dropped, and to those kept although they give labels away."""
    require_draft(access)
    plan = Plan.of(access.competition.scoring)
    recipe = replace(plan.recipe, drop=(*plan.recipe.drop, *drop), keep=(*plan.recipe.keep, *keep))
    change_plan(access, replace(plan, recipe=recipe))


def change_split(access: Access, split: Split) -> None:
    """Splits a draft another way, along the units and time that it has now."""
    require_draft(access)
    plan = Plan.of(access.competition.scoring)
    stated = plan.recipe.stated
    columns = {"unit_column": stated.unit_column, "time_column": stated.time_column, "split_column": ""}
    cuts = {} if split is Split.TIME else {"test_from": "", "horizon": None}
    change_plan(access, plan.choosing(split=split, **cuts, **columns))


def preview_split(plan: Plan) -> SplitSummary | str:
    """The split that this plan would make, or a sentence on why it can't. That is empty for large data."""
    try:
        return trial_split(plan, SMALL_DATA)
    except Refusal as refusal:
        return "" if _is_too_large(refusal) else refusal.faults[0].message


def delete_draft(access: Access) -> None:
    with locked(access.competition):
        require_draft(access)
        access.log(_("Deleted the draft “{competition}”.", competition=access.competition.title))
        access.competition.delete()


def require_draft(access: Access) -> None:
    access.require_instructor()
    if access.competition.published_at:
        raise NotAllowed(_("This competition is published, and students may have its data."), "published")


def read_if_small(source: Source, role: str = "data") -> Table | None:
    try:
        return read_sources({role: source}, SMALL_DATA)[role]
    except Refusal as refusal:
        if _is_too_large(refusal):
            return None
        raise


def _prepare_if_small(access: Access, plan: Plan) -> PreparedFields | None:
    for name in {plan.metric, *plan.target_metrics} - {"", AUTOMATIC_METRIC, COMBINED}:
        ranking_metric(name, plan.parameters)
    if plan.is_one_table and not (plan.recipe.target or plan.recipe.is_wide):
        raise Invalid(_("Name the target: the column that students will predict."), "target")
    limits = Limits(
        **{name: min(most, getattr(settings.LIMITS, name)) for name, most in vars(SMALL_DATA).items()}
    )
    try:
        return prepare(plan, access.course, limits)
    except Refusal as refusal:
        if not _is_too_large(refusal):
            raise
    # What is plainly past the site's limits is refused now, and not by a job later.
    try:
        read_sources(plan.sources, settings.LIMITS, peek_table, readings_of(plan.sources, plan.recipe))
    except Refusal as refusal:
        if _is_too_large(refusal):
            raise
    require_used(plan, None)
    return None


def _is_too_large(refusal: Refusal) -> bool:
    return any(fault.code == TOO_LARGE for fault in refusal.faults)


def _adopt(
    competition: Competition,
    plan: Plan,
    prepared: PreparedFields | None,
    handler: Callable[..., None] = prepare_large_data,
) -> None:
    dataset = Dataset.objects.create(
        competition=competition,
        sources=plan.sources,
        **(prepared.dataset if prepared else {"recipe": plan.recipe.to_json()}),
    )
    competition.current_scoring = Scoring.objects.create(
        dataset=dataset,
        **(
            prepared.scoring
            if prepared
            else {
                "metric_name": plan.metric,
                "target_metrics": plan.target_metrics,
                "target_weights": plan.target_weights,
                "parameters": plan.parameters,
                "ladder": plan.ladder,
            }
        ),
    )
    competition.save(update_fields=["current_scoring"])
    mark_changed(competition)
    if prepared is None:
        dataset.job = start_job(
            handler,
            time_limit=PREPARATION_SECONDS,
            priority=Job.Priority.SOMEONE_IS_WAITING,
            scoring_id=competition.scoring.pk,
            side_metric_names=plan.side_metrics,
            carried_over=sorted(plan.carried_over),
        )
        dataset.save(update_fields=["job"])
    else:
        data_prepared.send(None, competition=competition)
