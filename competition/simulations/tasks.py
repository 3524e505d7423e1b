from collections.abc import Sequence

from django.conf import settings

from competition.core.file_usage import review_files
from competition.core.jobs import JobLane, job_handler
from competition.core.models import Job
from competition.hosting.locking import locked
from competition.hosting.models import Competition, Dataset, Scoring
from competition.hosting.plan import Plan
from competition.hosting.preparation import prepare
from competition.simulations.models import Simulation
from competition.simulations.origins import RedrawOrigin, origin_from_json, with_table
from scoring.faults import Fault, Refusal
from scoring.language import _


@job_handler("simulate_data", JobLane.PREPARATION)
def draw_and_prepare(
    job: Job, scoring_id: int, side_metric_names: list[str] | None, carried_over: Sequence[str] = ()
) -> None:
    scorings = Scoring.objects.filter(pk=scoring_id)
    scoring = scorings.select_related("dataset__competition__course").first()
    if scoring is None:  # the draft was given other files, or deleted
        return
    competition = scoring.dataset.competition
    simulation = Simulation.objects.get(competition=competition)
    origin = origin_from_json(simulation.origin)
    job.report(
        0.1,
        _("Fitting the model to your table") if isinstance(origin, RedrawOrigin) else _("Drawing the rows"),
    )
    try:
        drawn = origin.draw(int(simulation.seed))
    except Refusal as refusal:
        again = Fault("not_drawn", _("Nothing was drawn: delete this draft, and simulate again."))
        raise Refusal(*refusal.faults, again) from refusal
    asked = Plan.of_job(scoring, side_metric_names, carried_over)
    plan, kept = with_table(asked, drawn)
    table = {"sources": plan.sources, "recipe": plan.recipe.to_json()}
    datasets = Dataset.objects.filter(pk=scoring.dataset_id)
    # Kept before preparing, so that a metric that doesn't suit can be changed without drawing again.
    with locked(competition):
        if not datasets.update(**table):
            return
        Simulation.objects.filter(pk=simulation.pk).update(**kept)
        review_files([simulation.table])
        Competition.objects.filter(pk=competition.pk, description="").update(description=drawn.description)
    prepared = prepare(
        plan, competition.course, settings.LIMITS, lambda share, step: job.report(0.5 + share / 2, step)
    )
    with locked(competition):
        scorings.update(**prepared.scoring)
        datasets.update(**prepared.dataset)
