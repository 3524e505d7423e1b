"""Scores that are better than the data should allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.decisions import Goal
from scoring.gaps import is_far_ahead
from scoring.language import _
from scoring.metrics import Metric, Sample
from scoring.similarity.findings import IntegrityFinding, Sign, SubmittedFile, by_team
from scoring.solution import Part, Solution
from scoring.uncertainty import score_covariance

# The chance that luck alone flags any of the class's submissions.
_FALSE_ALARM = 0.01
# Of the error that the reference leaves, the share that a flagged file must remove.
LARGE_GAIN = 1 / 3
_MIN_OTHERS = 4


@dataclass(frozen=True, eq=False)
class _Board:
    part: Part
    goal: Goal
    false_alarm: float  # for each file

    def score(self, values: Floats) -> float | None:
        return self.goal.metric.score(Sample(self.part, values, self.goal.task))

    def badness(self, values: Floats) -> float:
        return self.goal.badness(self.score(values))

    def lead(self, values: Floats, reference: Floats) -> dict[str, float] | None:
        """Both scores, and by how many standard errors the first is better. None if luck explains it."""
        covariance = score_covariance(self.part, self.goal.task, self.goal.metric, [values, reference])
        gap, (score, other) = covariance.gap(0, 1), covariance.scores
        # A short series has so few degrees of freedom that the t test would pass even the labels themselves.
        if gap.value <= 0 or not (gap.p_value / 2 < self.false_alarm or is_far_ahead(covariance)):
            return None
        error = max(gap.standard_error, 1e-12)
        return {"score": score, "reference_score": other, "standard_error": error, "z": gap.value / error}


def find_too_good(
    entries: Sequence[SubmittedFile], solution: Solution, metric: Metric, *, baselines: Sequence[Floats] = ()
) -> list[IntegrityFinding]:
    """Judges each team's best file on the private rows, which feedback from the board can't have reached."""
    if not entries or metric.constant_wins:
        return []
    part = solution.private if len(solution.private.rows) else solution.public
    board = _Board(part, Goal(solution.task, metric), _FALSE_ALARM / len(entries))
    scored = {entry: board.badness(entry.load()) for entry in entries}
    best = sorted(
        (min(own, key=scored.__getitem__) for own in by_team(entries).values()), key=scored.__getitem__
    )
    best = [entry for entry in best if np.isfinite(scored[entry])]
    oracle = None if solution.truth is None else board.goal.shape.oracle(metric, solution.truth)
    if oracle is not None and np.isfinite(limit := board.badness(oracle)):
        leads = {entry: board.lead(entry.load(), oracle) for entry in best if scored[entry] < limit}
        return [_beats_oracle(entry, lead) for entry, lead in leads.items() if lead]
    references = list(baselines)
    if len(best) > _MIN_OTHERS:
        # Not the runner-up, or two teams with the same leak would hide each other.
        references.append(best[max(len(best) // 4, 2)].load())
    if not references:
        return []
    reference = min(references, key=board.badness)
    perfect = board.badness(board.goal.shape.perfect(np.nan_to_num(solution.y)))
    room = board.badness(reference) - perfect
    gains = {entry: 1 - (scored[entry] - perfect) / room for entry in best} if 0 < room < np.inf else {}
    leads = {entry: board.lead(entry.load(), reference) for entry in gains if gains[entry] >= LARGE_GAIN}
    return [_far_ahead(entry, gains[entry], lead) for entry, lead in leads.items() if lead]


def _beats_oracle(entry: SubmittedFile, lead: dict[str, float]) -> IntegrityFinding:
    sentence = _(
        "This file scores {score:.5g}, where the truth itself scores {reference_score:.5g}. It is {z:.1f} "
        "standard errors better than any model should be without the test labels.",
        **lead,
    )
    return IntegrityFinding.about([entry], Sign.BEATS_ORACLE, sentence, **lead)


def _far_ahead(entry: SubmittedFile, gain: float, lead: dict[str, float]) -> IntegrityFinding:
    sentence = _(
        "This file scores {score:.5g}, where the baselines and most teams reach at best "
        "{reference_score:.5g}. That is {gain:.0%} of the way to a perfect score, and {z:.1f} standard "
        "errors. The team found a much better model, a leak in the features, or the test labels.",
        gain=gain,
        **lead,
    )
    return IntegrityFinding.about([entry], Sign.FAR_AHEAD, sentence, gain=gain, **lead)
