"""Starting the analyses. Importing their modules registers them, and the job that computes them."""

from competition.hosting.access import Access
from competition.leaderboards import comparisons, resamples  # noqa: F401
from competition.leaderboards.analyses import Urgency
from competition.leaderboards.debrief import debrief_of
from competition.leaderboards.ranks import plausible_ranks
from competition.leaderboards.reports import prepare_reports


def start_analyses(access: Access) -> None:
    """Queues what the class is about to open, in that order. The private board waits for none of it."""
    plausible_ranks(access)
    debrief_of(access, Urgency.AHEAD_OF_NEED)
    prepare_reports(access)
