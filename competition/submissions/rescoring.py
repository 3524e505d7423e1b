"""Giving every scored submission its result under a scoring version that is not yet in force."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from competition.core.models import Status
from competition.hosting.models import Competition, Scoring
from competition.submissions.ladder import Ladder, TeamHistory, history_of, unsettled
from competition.submissions.models import PublicResult, Purpose, Submission
from competition.submissions.results import ResultChanges, evaluate

# Work is counted in rows. A file costs this many on top of its own.
_OVERHEAD = 5_000
# What takes well under a second: one batch, and the most that a request does by itself.
_BATCH = 1_000_000


@dataclass(frozen=True)
class RescoringBacklog:
    """What still lacks a right result. Pending submissions are left to judging."""

    competition: Competition
    scoring: Scoring
    singles: list[int]
    teams: dict[int, int]  # under the Ladder: how many of each team's entries

    @property
    def size(self) -> int:
        return len(self.singles) + sum(self.teams.values())

    @property
    def batch_size(self) -> int:
        rows = self.scoring.dataset.test_rows
        return _BATCH // (rows + _OVERHEAD)

    @property
    def is_small(self) -> bool:
        return self.size <= self.batch_size

    def batches(self) -> Iterator[ResultChanges]:
        """The new results, computed batch by batch as they are asked for. The caller saves them."""
        step = max(1, self.batch_size)
        for start in range(0, len(self.singles), step):
            submissions = Submission.objects.filter(pk__in=self.singles[start : start + step])
            yield ResultChanges.of([evaluate(submission, self.scoring) for submission in submissions])
        now = self.competition.scoring
        # Where the scores stay the same, what is held now must not come to light.
        held_under = now if now.ladder and self.scoring.scores_like(now) else None
        for team_id in self.teams:
            yield Ladder(self.scoring).replay(history_of(team_id), held_under=held_under)

    def save(self, changes: ResultChanges) -> None:
        """Saves a batch, under the competition's lock. What was judged again meanwhile stays to do."""
        changes.save()
        read = {result.submission_id: result.submission.attempt for result in changes.public}
        attempts = Submission.objects.filter(pk__in=read).values_list("pk", "attempt")
        if outdated := [pk for pk, attempt in attempts if attempt != read[pk]]:
            PublicResult.objects.filter(scoring=self.scoring, submission__in=outdated).delete()


def backlog(competition: Competition, scoring: Scoring) -> RescoringBacklog:
    scored = Submission.objects.filter(competition=competition, status=Status.DONE).order_by("pk")
    results = PublicResult.objects.filter(scoring=scoring)
    singles = scored.exclude(pk__in=results.values("submission"))
    teams = {}
    if scoring.ladder:
        singles = singles.exclude(purpose=Purpose.ENTRY)
        known = {row.submission_id: row for row in results.only("submission", "score", "held", "rung")}
        entries = defaultdict(list)
        for entry in scored.entries().only("team", "sent_by_team", "invalidated_reason"):
            entries[entry.team_id].append(entry)
        for pk, merges in competition.teams.values_list("pk", "merges"):
            if count := unsettled(TeamHistory(pk, entries[pk], merges), known, scoring.metric):
                teams[pk] = count
    return RescoringBacklog(competition, scoring, list(singles.values_list("pk", flat=True)), teams)
