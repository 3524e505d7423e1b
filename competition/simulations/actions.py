"""Creating a draft whose data Podium draws itself."""

from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from competition.core.refusals import Invalid
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.hosting.drafts import create_competition, save_draft, unsaved_draft
from competition.hosting.plan import Plan, ranking_metric, secret_seed
from competition.hosting.unused_settings import require_used
from competition.simulations.models import Simulation
from competition.simulations.origins import Origin, RedrawOrigin, origin_from_json, stand_in, with_table
from competition.simulations.queries import simulation_of
from competition.simulations.tasks import draw_and_prepare
from scoring.language import _


def create_simulated(course_access: CourseAccess, origin: Origin, plan: Plan, **chosen: Any) -> Access:
    """Creates a simulated draft with the `chosen` settings. Podium writes any missing description.

    The plan's seed draws the table as well as the split.
    """
    course_access.require_instructor()
    origin.check()
    if isinstance(origin, RedrawOrigin) and "positive" not in plan.carried_over:
        origin.require_positive_used()
    seed = plan.recipe.seed
    if origin.is_quick:
        drawn = origin.draw(seed)
        plan, kept = with_table(plan, drawn)
        chosen["description"] = chosen.get("description") or drawn.description
        access = create_competition(course_access, plan, **chosen)
        _record(access, origin, seed, **kept)
        return access
    ranking_metric(plan.metric or "mse", plan.parameters)
    access, table = unsaved_draft(course_access, chosen), stand_in()
    waiting = require_used(replace(plan, sources={"data": table}), None)
    with transaction.atomic():
        save_draft(access, waiting, None, handler=draw_and_prepare)
        _record(access, origin, seed, table=table["key"])
    return access


def redraw_for(source_access: Access, course_access: CourseAccess, **chosen: Any) -> Access:
    """A new draft from the same generator or model, split and scored alike, with a new secret seed."""
    source_access.require_instructor()
    if not (simulation := simulation_of(source_access.competition)):
        raise Invalid(_("Only a competition that Podium simulated can be drawn again."), "not_simulated")
    plan = Plan.of(source_access.competition.scoring)
    plan = replace(plan, recipe=replace(plan.recipe.for_new_data(), seed=secret_seed()))
    return create_simulated(course_access, origin_from_json(simulation.origin), plan, **chosen)


def _record(access: Access, origin: Origin, seed: int, **kept: Any) -> None:
    Simulation.objects.create(competition=access.competition, origin=asdict(origin), seed=str(seed), **kept)
    access.log(_("Simulated the data from {origin}.", origin=origin.text))
