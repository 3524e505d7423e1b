"""Finding the baseline that a scheme names."""

from collections.abc import Sequence
from typing import NamedTuple

from competition.core.models import Status
from competition.core.refusals import NotReady
from competition.grading.scheme import BaselineName
from competition.hosting.models import Competition
from competition.submissions.models import Purpose
from scoring.language import _


class Baseline(NamedTuple):
    id: int
    title: str
    status: str
    on_board: bool
    is_invalidated: bool


def baselines_of(competition: Competition) -> list[Baseline]:
    current = competition.submissions.filter(purpose=Purpose.BASELINE, dataset=competition.scoring.dataset_id)
    columns = ("pk", "description", "filename", "status", "on_board", "invalidated_reason")
    return [
        Baseline(pk, (description or filename).strip(), status, on_board, bool(reason))
        for pk, description, filename, status, on_board, reason in current.order_by("pk").values_list(
            *columns
        )
    ]


def find_baseline(name: BaselineName, baselines: Sequence[Baseline]) -> Baseline:
    """The very submission while it counts, and otherwise the only one with its title."""
    namesakes = [baseline for baseline in baselines if baseline.title == name.title]
    valid = [baseline for baseline in namesakes if not baseline.is_invalidated]
    found = [baseline for baseline in valid if baseline.id == name.submission] or valid
    if not namesakes:
        raise NotReady(
            _(
                "The baseline “{title}” doesn't exist yet. Fit or upload one with this title, or choose "
                "another.",
                title=name.title,
            )
        )
    if not found:
        raise NotReady(
            _("The baseline “{title}” was invalidated. Reinstate it, or choose another.", title=name.title)
        )
    if len(found) > 1:
        raise NotReady(
            _(
                "The baseline “{title}” is the title of {count} submissions. Choose one of them in the "
                "scheme.",
                title=name.title,
                count=len(found),
            )
        )
    if found[0].status == Status.PENDING:
        raise NotReady(_("The baseline “{title}” is still being scored.", title=name.title))
    if found[0].status == Status.FAILED:
        raise NotReady(
            _("The baseline “{title}” could not be scored. Retry it, or choose another.", title=name.title)
        )
    return found[0]
