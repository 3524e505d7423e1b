"""One set of predictions stands for one team: whoever leaves can't take the team's files to another."""

from contextlib import suppress

from competition.core.refusals import Invalid
from competition.hosting.models import Competition
from competition.submissions.models import Submission
from competition.submissions.predictions import values_for
from competition.teams.models import Team
from scoring.arrays import Floats
from scoring.faults import Refusal
from scoring.language import _
from scoring.repeats import are_same_predictions


def refuse_former_predictions(competition: Competition, team: Team | None, values: Floats) -> None:
    """Refuses predictions that a team which one of the members left had sent by then. Practice is free."""
    if team is None or team.regrouped_at is None or competition.revealed_at:
        return
    former = Submission.objects.filter(pk__in=team.charges.values("submission")).exclude(team=team)
    if any(_holds(one, competition, values) for one in {one.predictions: one for one in former}.values()):
        raise Invalid(
            _(
                "These predictions, give or take rounding, already count for a team that you or a teammate "
                "left, and can't count for a second one. Send your new team's own work."
            ),
            "former_team",
        )


def _holds(submission: Submission, competition: Competition, values: Floats) -> bool:
    # A file that is damaged, or that the metric no longer takes, must not hold up someone else's upload.
    with suppress(Refusal):
        return are_same_predictions(values_for(submission, competition.scoring), values)
    return False
