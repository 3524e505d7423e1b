"""The Ladder of Blum and Hardt (2015): a public score moves only for a gain that is unlikely to be noise."""

from typing import NamedTuple

from scoring.arrays import Floats
from scoring.gaps import clearly_worse
from scoring.metrics import Metric
from scoring.rounding import SCORE_DIGITS, round_significant
from scoring.solution import Part
from scoring.task import Task
from scoring.uncertainty import require_ranking, score_covariance


class LadderStep(NamedTuple):
    """Where `climbed` is false, `score` is the last shown one, and all other public feedback is withheld."""

    climbed: bool
    score: float


def ladder_step(
    public: Part, task: Task, metric: Metric, candidate: Floats, last_shown: Floats | None
) -> LadderStep:
    """Whether a candidate beats `last_shown`, the predictions of the team's latest file that climbed."""
    require_ranking(metric)
    both = [candidate] if last_shown is None else [candidate, last_shown]
    covariance = score_covariance(public, task, metric, both)
    new, old = covariance.scores[0], covariance.scores[-1]
    gain = covariance.gap(0, -1)
    # One changed row gains exactly one standard error. Rounding must not decide that it is more.
    climbed = last_shown is None or gain.value > gain.standard_error * (1 + 1e-4)
    # So does mending one wild row, whatever else has improved, and that must not hold a team for good.
    climbed = climbed or bool(clearly_worse(covariance)[1, 0])
    return LadderStep(climbed, round_significant(new if climbed else old, SCORE_DIGITS))
