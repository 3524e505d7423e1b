"""Creating a draft whose data Podium draws itself."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils import timezone

from competition.core.jobs import start_job
from competition.core.models import Job
from competition.core.refusals import Invalid, validate
from competition.core.slugs import save_with_free_slug
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.hosting.drafts import PREPARATION_SECONDS, create_competition
from competition.hosting.models import Competition, Dataset, Scoring
from competition.hosting.plan import Plan, ranking_metric, secret_seed
from competition.hosting.schedule import check_schedule, with_past_deadline_as_now
from competition.simulations.drawing import stand_in, with_table
from competition.simulations.models import Simulation
from competition.simulations.origins import Origin, origin_from_json, origin_to_json
from competition.simulations.queries import simulation_of
from competition.simulations.tasks import draw_and_prepare
from scoring.preparing import Recipe


def blank_plan(seed: int | None = None, metric_name: str = "") -> Plan:
    """The plan's seed draws the table as well as the split. With no metric, the data's own is used."""
    return Plan({}, Recipe(seed=secret_seed() if seed is None else seed), metric_name)


def create_simulated(course_access: CourseAccess, origin: Origin, plan: Plan, **chosen: Any) -> Access:
    """`chosen` are the competition's settings. Without a description, Podium describes the data."""
    course_access.require_instructor()
    origin.check()
    seed = plan.recipe.seed
    if origin.is_quick:
        drawn = origin.draw(seed)
        plan, kept = with_table(plan, drawn)
        chosen["description"] = chosen.get("description") or drawn.description
        access = create_competition(course_access, plan, **chosen)
        _record(access, origin, seed, **kept)
        return access
    table = stand_in()
    with transaction.atomic():
        access = _waiting_draft(course_access, replace(plan, sources={"data": table}), chosen)
        _record(access, origin, seed, table=table["key"])
    return access


def redraw_for(source_access: Access, course_access: CourseAccess, **chosen: Any) -> Access:
    """A new draft from the same generator or model, split and scored alike, with a new secret seed."""
    source_access.require_instructor()
    if not (simulation := simulation_of(source_access.competition)):
        raise Invalid("Only a competition that Podium simulated can be drawn again.", "not_simulated")
    plan = Plan.of(source_access.competition.scoring)
    plan = replace(plan, recipe=replace(plan.recipe, seed=secret_seed()))
    return create_simulated(course_access, origin_from_json(simulation.origin), plan, **chosen)


def _record(access: Access, origin: Origin, seed: int, **kept: Any) -> None:
    Simulation.objects.create(
        competition=access.competition, origin=origin_to_json(origin), seed=str(seed), **kept
    )
    access.log(f"Simulated the data from {origin.text}.")


def _waiting_draft(course_access: CourseAccess, plan: Plan, chosen: dict[str, Any]) -> Access:
    """Like a draft of large data, but its job draws the table first."""
    metric = ranking_metric(plan.metric_name or "mse", plan.quantile)
    competition = Competition(course=course_access.course, deadline=max(chosen["deadline"], timezone.now()))
    for name, value in with_past_deadline_as_now(competition, chosen).items():
        setattr(competition, name, value)
    validate(competition)
    check_schedule(competition)
    save_with_free_slug(competition, competition.title)
    dataset = Dataset.objects.create(
        competition=competition, sources=plan.sources, recipe=plan.recipe.to_json()
    )
    competition.current_scoring = Scoring.objects.create(
        dataset=dataset, metric_name=metric.name, quantile=plan.quantile, ladder=plan.ladder
    )
    competition.save(update_fields=["current_scoring"])
    dataset.job = start_job(
        draw_and_prepare,
        time_limit=PREPARATION_SECONDS,
        priority=Job.Priority.SOMEONE_IS_WAITING,
        scoring_id=competition.scoring.pk,
        metric_name=plan.metric_name,
        side_metric_names=plan.side_metric_names,
    )
    dataset.save(update_fields=["job"])
    access = Access(course_access.viewer, course_access.course, course_access.role, competition)
    access.log(f"Created the draft “{competition.title}”.")
    return access
