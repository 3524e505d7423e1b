"""The Ladder, applied to a team's entries in the order in which they were taken.

A held result stores only what its team may see, so no page or export can show more. Each result names its
rung, the entry that it had to beat, so a replay redoes only those whose rung has changed.
"""

from collections.abc import Iterable, Mapping

from competition.core.models import Status
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.submissions.models import PublicResult, Purpose, Submission
from competition.submissions.predictions import values_for
from competition.submissions.results import PUBLIC_FIELDS, Changes, Results, evaluate
from scoring.ladder import ladder_step

HELD = (
    "The Ladder held this submission: it does not beat your team's earlier public score by more than one "
    "standard error, so that score is repeated. It can still be a final pick, with its own private score."
)


def is_on_ladder(submission: Submission, scoring: Scoring) -> bool:
    return scoring.ladder and submission.purpose == Purpose.ENTRY


def scored_entries(team_id: int | None) -> list[Submission]:
    return list(Submission.objects.entries().filter(team=team_id, status=Status.DONE))


def unsettled(entries: Iterable[Submission], results: Mapping[int, PublicResult]) -> int:
    """At most how many of one team's entries a replay would redo."""
    ordered, rung = _in_order(entries), None
    for index, entry in enumerate(ordered):
        if (result := results.get(entry.pk)) is None or not _stands(entry, result, rung):
            return len(ordered) - index
        if _is_rung(entry, result):
            rung = entry
    return 0


class Ladder:
    """It remembers its arithmetic: replay once with no lock, and a replay under the lock is quick."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self._unheld: dict[int, Results] = {}
        self._climbs: dict[tuple[int, int], bool] = {}

    def unheld(self, submission: Submission) -> Results:
        if submission.pk not in self._unheld:
            self._unheld[submission.pk] = evaluate(submission, self.scoring)
        return self._unheld[submission.pk]

    def replay(
        self, entries: list[Submission], *, keep_held: bool = False, held_under: Scoring | None = None
    ) -> Changes:
        """The results that must change. With `keep_held`, an entry that is held stays so, and with
        `held_under` one that is held under that version, as long as some earlier entry has a score."""
        known = _results(entries, self.scoring)
        earlier = _results(entries, held_under) if held_under else known if keep_held else {}
        changes, rung, shown = Changes(), None, None
        for entry in _in_order(entries):
            result = known.get(entry.pk)
            if result is None or not _stands(entry, result, rung):
                stays_held = entry.pk in earlier and earlier[entry.pk].held
                if result is None:
                    changes.private.append(self.unheld(entry).private)
                result = self._step(entry, result or self.unheld(entry).public, rung, shown, stays_held)
                changes.public.append(result)
            if _is_rung(entry, result):
                rung, shown = entry, result.score
        return changes

    def _step(
        self,
        entry: Submission,
        before: PublicResult,
        rung: Submission | None,
        shown: float | None,
        stays_held: bool,
    ) -> PublicResult:
        if rung and before.score is not None and (stays_held or not self._climbed(entry, rung)):
            fields = {"score": shown, "held": True, "notes": [HELD], "histogram": before.histogram}
        else:
            own = self.unheld(entry).public if before.held else before
            fields = {name: getattr(own, name) for name in PUBLIC_FIELDS}
        return PublicResult(submission=entry, scoring=self.scoring, **fields | {"rung": rung and rung.pk})

    def _climbed(self, entry: Submission, rung: Submission) -> bool:
        pair, scoring = (entry.pk, rung.pk), self.scoring
        if pair not in self._climbs:
            solution, values = solution_of(scoring), [values_for(one, scoring) for one in (entry, rung)]
            step = ladder_step(
                solution.public, solution.task, scoring.metric, values[0], values[1], scoring.quantile
            )
            self._climbs[pair] = step.climbed
        return self._climbs[pair]


def _in_order(entries: Iterable[Submission]) -> list[Submission]:
    # Numbers are given out under the competition's lock, so no upload can slip in before a scored one.
    return sorted(entries, key=lambda entry: entry.pk)


def _results(entries: list[Submission], scoring: Scoring) -> dict[int, PublicResult]:
    teams = {entry.team_id for entry in entries}
    results = PublicResult.objects.filter(scoring=scoring, submission__team__in=teams)
    return {result.submission_id: result for result in results}


def _stands(entry: Submission, result: PublicResult, rung: Submission | None) -> bool:
    """An invalidated entry keeps its result, so that invalidating a held one doesn't show its score."""
    return result.score is None or bool(entry.invalidated_reason) or result.rung == (rung and rung.pk)


def _is_rung(entry: Submission, result: PublicResult) -> bool:
    return result.score is not None and not result.held and not entry.invalidated_reason
