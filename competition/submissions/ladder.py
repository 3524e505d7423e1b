"""The Ladder, applied to a team's entries in the order in which they were taken.

A held result stores only what its team may see, so no page or export can show more. Each result names its
rung, the entry that it had to beat, so a replay redoes only those whose rung has changed.
"""

from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from competition.core.models import Status
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.submissions.models import PublicResult, Purpose, Submission
from competition.submissions.predictions import LostFile, values_for
from competition.submissions.results import PUBLIC_FIELDS, ResultChanges, ResultPair, evaluate
from competition.teams.models import Team
from scoring.ladder import ladder_step
from scoring.language import _
from scoring.metrics import Metric

HELD = _(
    "The Ladder held this submission: it does not beat your team's earlier public score by more than one "
    "standard error, so that score is repeated. It can still be a final pick, with its own private score."
)


def is_on_ladder(submission: Submission, scoring: Scoring) -> bool:
    return scoring.ladder and submission.purpose == Purpose.ENTRY


class TeamHistory(NamedTuple):
    """One team's scored entries, and its `Team.merges`."""

    team_id: int | None
    entries: list[Submission]
    merges: list[list[int]]

    def including(self, entry: Submission) -> "TeamHistory":
        return self._replace(entries=[*(other for other in self.entries if other != entry), entry])

    def in_order(self) -> list[Submission]:
        # Numbers are given out under the competition's lock, so no upload can slip in before a scored one.
        return sorted(self.entries, key=lambda entry: entry.pk)


class Rung(NamedTuple):
    entry: Submission
    score: float


class Rungs:
    """The entry to beat, as a history unfolds. Teams climb apart until they merge, and then go on from the
    better of their rungs. So a merge changes no result, and shows nothing that was held."""

    def __init__(self, history: TeamHistory, metric: Metric) -> None:
        self._merges = deque(sorted(history.merges, key=lambda merge: merge[0]))
        self._metric = metric
        self._by_team: dict[int | None, Rung] = {}

    def facing(self, entry: Submission) -> Rung | None:
        """The rung that an entry must beat. Ask in the order of arrival."""
        while self._merges and self._merges[0][0] < entry.pk:
            _, team, absorbed = self._merges.popleft()
            if both := [self._by_team[pk] for pk in (team, absorbed) if pk in self._by_team]:
                self._by_team[team] = min(both, key=lambda r: (self._metric.sort_key(r.score), r.entry.pk))
        return self._by_team.get(entry.sent_by_team or entry.team_id)

    def note(self, entry: Submission, result: PublicResult) -> None:
        if result.score is not None and not result.held and not entry.invalidated_reason:
            self._by_team[entry.sent_by_team or entry.team_id] = Rung(entry, result.score)


def history_of(team_id: int | None) -> TeamHistory:
    entries = Submission.objects.entries().filter(team=team_id, status=Status.DONE)
    merges = Team.objects.filter(pk=team_id or 0).values_list("merges", flat=True).first()
    return TeamHistory(team_id, list(entries), merges or [])


def unsettled(history: TeamHistory, results: Mapping[int, PublicResult], metric: Metric) -> int:
    """At most how many entries a replay would redo."""
    rungs = Rungs(history, metric)
    for index, entry in enumerate(history.in_order()):
        if (result := results.get(entry.pk)) is None or not _stands(entry, result, rungs.facing(entry)):
            return len(history.entries) - index
        rungs.note(entry, result)
    return 0


class Ladder:
    """Replays histories. It caches its arithmetic: after one replay, another under the lock is quick."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self._unheld: dict[int, ResultPair] = {}
        self._climbs: dict[tuple[int, int], bool] = {}
        self._values = lru_cache(maxsize=3)(values_for)

    def unheld(self, submission: Submission) -> ResultPair:
        if submission.pk not in self._unheld:
            self._unheld[submission.pk] = evaluate(submission, self.scoring, self._values)
        return self._unheld[submission.pk]

    def replay(self, history: TeamHistory, held_under: Scoring | None = None) -> ResultChanges:
        """The results that must change. An entry that is held under `held_under` stays held."""
        known = _results(history, self.scoring)
        earlier = known if held_under == self.scoring else _results(history, held_under) if held_under else {}
        changes, rungs = ResultChanges(), Rungs(history, self.scoring.metric)
        for entry in history.in_order():
            result, rung = known.get(entry.pk), rungs.facing(entry)
            if result is None or not _stands(entry, result, rung):
                stays_held = entry.pk in earlier and earlier[entry.pk].held
                if result is None:
                    changes.private.append(self.unheld(entry).private)
                result = self._step(entry, result or self.unheld(entry).public, rung, stays_held)
                changes.public.append(result)
            rungs.note(entry, result)
        return changes

    def _step(
        self, entry: Submission, before: PublicResult, rung: Rung | None, stays_held: bool
    ) -> PublicResult:
        if rung and before.score is not None and (stays_held or not self._beats(entry, before, rung)):
            fields = {"score": rung.score, "held": True, "notes": [HELD], "histogram": before.histogram}
        else:
            own = self.unheld(entry).public if before.held else before
            fields = {name: getattr(own, name) for name in PUBLIC_FIELDS}
        return PublicResult(submission=entry, scoring=self.scoring, **fields | {"rung": _number(rung)})

    def _beats(self, entry: Submission, before: PublicResult, rung: Rung) -> bool:
        try:
            return self._climbed(entry, rung.entry)
        except LostFile:
            # There is no standard error without both files, so the scores alone decide.
            own, key = self.unheld(entry).public.score, self.scoring.metric.sort_key
            return not before.held if own is None else key(own) < key(rung.score)

    def _climbed(self, entry: Submission, rung: Submission) -> bool:
        pair, scoring = (entry.pk, rung.pk), self.scoring
        if pair not in self._climbs:
            solution, values = solution_of(scoring), [self._values(one, scoring) for one in (entry, rung)]
            step = ladder_step(solution.public, solution.task, scoring.metric, values[0], values[1])
            self._climbs[pair] = step.climbed
        return self._climbs[pair]


def _results(history: TeamHistory, scoring: Scoring) -> dict[int, PublicResult]:
    results = PublicResult.objects.filter(scoring=scoring, submission__team=history.team_id)
    return {result.submission_id: result for result in results}


def _stands(entry: Submission, result: PublicResult, rung: Rung | None) -> bool:
    """Whether a result still holds. An invalidated entry's does, or a held score would come to light."""
    return result.score is None or bool(entry.invalidated_reason) or result.rung == _number(rung)


def _number(rung: Rung | None) -> int | None:
    return rung.entry.pk if rung else None
