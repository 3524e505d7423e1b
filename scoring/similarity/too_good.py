"""Scores that are better than the data should allow."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.decisions import Goal
from scoring.gaps import is_far_ahead
from scoring.language import _
from scoring.metrics import Metric, Sample
from scoring.similarity.files import unit
from scoring.similarity.findings import IntegrityFinding, Sign, SubmittedFile, by_team
from scoring.solution import Part, Solution
from scoring.uncertainty import score_covariance

# The chance that luck alone flags any of the class's submissions.
_FALSE_ALARM = 0.01
# Of the error that the reference leaves, the share that a flagged file must remove.
LARGE_GAIN = 1 / 3
_MIN_OTHERS = 4
_MIN_EXACT = 5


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

    def follows_surprises(self, values: Floats, oracle: Floats) -> bool:
        """Whether, from row to row in time, the file moves with what the truth leaves unexplained.

        A wandering level can stay on a forecast's side throughout, but its steps can't be foreseen.
        """
        from scipy.special import betainc

        part, shape = self.part, self.goal.shape
        if part.periods is None or not self.goal.task.is_numeric or len(part.rows) < 4:
            return True
        order = np.lexsort([part.periods] + ([] if part.units is None else [part.units]))
        own, expected = (shape.one_per_row(each)[part.rows] for each in (values, oracle))
        r = unit(np.diff((own - expected)[order])) @ unit(np.diff((part.y - expected)[order]))
        return bool(r > 0 and betainc((len(order) - 3) / 2, 0.5, max(1 - r * r, 0)) / 2 < _FALSE_ALARM)


class _UnseenLabels:
    """Labels whose value no training row has, so that no tree or naive forecast can repeat it."""

    def __init__(self, board: _Board, training_targets: Floats) -> None:
        self.board, part = board, board.part
        is_new = ~np.isin(part.y, training_targets)
        self.rows, self.y = part.rows[is_new], part.y[is_new]
        # By chance, a file hits the next values above and below a label as often as the label itself.
        levels = np.concatenate([[np.nan], np.unique(self.y), [np.nan]])
        places = levels[1:-1].searchsorted(self.y)
        self.decoys = levels[places], levels[places + 2]

    def finding(self, entry: SubmittedFile, values: Floats) -> IntegrityFinding | None:
        from scipy.special import bdtrc

        own = self.board.goal.shape.one_per_row(values)[self.rows]

        def count(labels: Floats) -> int:
            return int(np.count_nonzero(np.abs(own - labels) <= 1e-12 * np.abs(labels)))

        if (hits := count(self.y)) < _MIN_EXACT:
            return None
        below, above = map(count, self.decoys)
        # Where errors are about one step of the labels, a good model hits more often than it just misses.
        if (
            hits < 5 * (below + above)
            or bdtrc(hits - 1, hits + below + above, 1 / 3) > self.board.false_alarm
        ):
            return None
        sentence = _(
            "This file has the exact label in {hits:,} of the {rows:,} rows whose value is not in the "
            "training file, where chance would give about {chance:,.0f}. The team has some of the test "
            "labels, or a formula for them.",
            hits=hits,
            rows=len(own),
            chance=(chance := (below + above) / 2),
        )
        return IntegrityFinding.about(
            [entry], Sign.EXACT_LABELS, sentence, hits=hits, rows=len(own), chance=chance
        )


def find_too_good(
    entries: Sequence[SubmittedFile],
    solution: Solution,
    metric: Metric,
    *,
    baselines: Sequence[Floats] = (),
    training_targets: Floats | None = None,
) -> list[IntegrityFinding]:
    """At most one finding a team, from the private rows, which feedback from the board can't have reached."""
    if not entries or metric.constant_wins:
        return []
    part = solution.private if len(solution.private.rows) else solution.public
    board = _Board(part, Goal(solution.task, metric), _FALSE_ALARM / len(entries))
    labels = (
        _UnseenLabels(board, training_targets)
        if training_targets is not None and solution.task.is_numeric
        else None
    )
    scored: dict[SubmittedFile, float] = {}
    exact: dict[int, IntegrityFinding] = {}
    for entry in entries:
        scored[entry] = board.badness(values := entry.load())
        if labels and (finding := labels.finding(entry, values)):
            exact.setdefault(entry.team, finding)
    ahead = _ahead(scored, board, solution, baselines)
    flagged = {finding.teams[0] for finding in ahead}
    return [*ahead, *(finding for team, finding in exact.items() if team not in flagged)]


def _ahead(
    scored: dict[SubmittedFile, float], board: _Board, solution: Solution, baselines: Sequence[Floats]
) -> list[IntegrityFinding]:
    """Judges each team's best file against the truth, or else against the baselines and the class."""
    best = sorted(
        (min(own, key=scored.__getitem__) for own in by_team(scored).values()), key=scored.__getitem__
    )
    best = [entry for entry in best if np.isfinite(scored[entry])]
    oracle = None if solution.truth is None else board.goal.shape.oracle(board.goal.metric, solution.truth)
    if oracle is not None and np.isfinite(limit := board.badness(oracle)):
        leads = {entry: board.lead(entry.load(), oracle) for entry in best if scored[entry] < limit}
        return [
            _beats_oracle(entry, lead)
            for entry, lead in leads.items()
            if lead and board.follows_surprises(entry.load(), oracle)
        ]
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
