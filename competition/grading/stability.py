"""How far a scheme's grades would move on other test rows. It rests on private labels, so it is for staff."""

from dataclasses import dataclass
from statistics import fmean

from competition.grading.gradebook import Gradebook
from competition.leaderboards.analyses import AnalysisResult
from competition.leaderboards.resamples import Resamples, resamples_of
from scoring.resampling import DRAWS

# A change of at least this share of the points is counted, and of the second is counted as large.
SMALL_CHANGE, LARGE_CHANGE = 0.01, 0.05
# A large class gets fewer draws, as each regrades all of it while the editor waits.
_MAX_GRADES, _MIN_DRAWS = 4_000, 10


@dataclass(frozen=True)
class Stability:
    """Means over resamples of the private rows, with the same predictions and the same rules."""

    draws: int
    students: int
    changed: float  # how many grades move by 1% of the points or more
    changed_much: float  # by 5% or more
    mean_change: float  # in points


def stability_of(book: Gradebook) -> AnalysisResult[Stability] | None:
    """None if no grade goes by private scores. The first time, it is pending while a worker resamples."""
    evidence, scheme = book.grader.evidence, book.scheme
    if not (scheme.uses_private_scores and book.points):
        return None
    wanted = {access.competition: (access, ids) for access, ids in evidence.scored_submissions(scheme)}
    if not any(ids for _access, ids in wanted.values()):
        return None
    resamples: Resamples = {}
    for result in [resamples_of(*each) for each in wanted.values()]:
        if result.value is None:
            return AnalysisResult(problem=result.problem)
        resamples |= result.value
    count = min(DRAWS, max(_MAX_GRADES // (len(book.rows) * len(wanted)), _MIN_DRAWS))
    changes = []
    for draw in range(count):
        grader = book.grader.on_scores({pk: scores[draw] for pk, scores in resamples.items()})
        pairs = ((row.grade.points, grader.row_of(row.student).grade.points) for row in book.rows)
        changes += [
            round(abs(other - own), 2) for own, other in pairs if own is not None and other is not None
        ]
    if not changes:
        return None
    small, large = (
        sum(change >= round(share * scheme.out_of, 9) for change in changes) / count
        for share in (SMALL_CHANGE, LARGE_CHANGE)
    )
    return AnalysisResult(Stability(count, len(book.points), small, large, fmean(changes)))
