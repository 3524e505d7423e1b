from functools import partial

from django.db.models import Q

from competition.core.job_runner import run_handler, supervise
from competition.core.jobs import JobLane, handlers
from competition.core.lanes import add_lane
from competition.core.models import Job


def _jobs_in(lane: JobLane) -> Q:
    """The heavy lane also takes jobs with an unknown handler, so that they fail instead of waiting."""
    if lane == JobLane.HEAVY:
        return ~Q(handler__in=[name for name, handler in handlers().items() if handler.lane != lane])
    return Q(handler__in=[name for name, handler in handlers().items() if handler.lane == lane])


for _lane in JobLane:
    add_lane(_lane, Job, run_handler if _lane == JobLane.MAIL else supervise, partial(_jobs_in, _lane))
