"""Publishing a draft."""

from competition.baselines.actions import fit_chosen
from competition.hosting.access import Access
from competition.hosting.actions import mark_published
from competition.hosting.locking import locked
from competition.simulations.queries import require_truth_in_place


def publish(access: Access) -> None:
    access.require_instructor()
    with locked(access.competition):
        if access.competition.published_at is None:
            require_truth_in_place(access.competition)
            mark_published(access)
            fit_chosen(access)
