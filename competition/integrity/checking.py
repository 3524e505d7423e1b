"""Running the three checks on a competition's submissions."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from competition.baselines.queries import goal_of
from competition.core.storage import DamagedFile, read_stored
from competition.hosting.models import Competition
from competition.hosting.stored import handed_out, solution_of
from competition.integrity.inputs import CheckedEntry, CheckInputs
from competition.submissions.predictions import is_lost, read_upload, values_for
from scoring.arrays import Floats
from scoring.baselines.regressors import Regressors
from scoring.faults import Refusal
from scoring.language import _
from scoring.preparing.recipe import Progress
from scoring.reading.wording import listing
from scoring.similarity import (
    IntegrityFinding,
    StandardModels,
    SubmittedFile,
    find_copies,
    find_probing,
    find_too_good,
)
from scoring.similarity.copies import Copies
from scoring.task import SAMPLE_FILE, TEST_FILE, TRAIN_FILE, Task

_SECONDS_BETWEEN_REPORTS = 1.0


def run_checks(competition: Competition, progress: Progress) -> dict[str, Any]:
    """Runs the checks, and returns field values for the `Check`."""
    inputs, scoring = CheckInputs.of(competition), competition.scoring
    files = _Files(competition, progress)
    test, shape = handed_out(scoring.dataset, TEST_FILE), scoring.shape
    baselines = {pk: files.load(pk) for pk in (*inputs.shown, *inputs.fitted) if files.can_read(pk)}
    shown = [values for pk, values in baselines.items() if pk in inputs.shown]
    sample = read_upload(read_stored(scoring.dataset.files[SAMPLE_FILE]["key"]), scoring).values
    # A regression on a trend and seasons, as in the starter files, is a plain model too.
    train, goal = handed_out(scoring.dataset, TRAIN_FILE), goal_of(scoring)
    regressors = Regressors.of(train, test, goal)
    features = regressors.extended(test, is_test=True)
    readable = [sent for sent in inputs.entries if files.can_read(sent.submission)]
    team_of = {sent.submission: sent.team for sent in readable}
    firsts = files.first_of_each(readable, lambda sent: sent.team)
    solo = files.first_of_each((sent for sent in readable if sent.alone), lambda sent: sent.author)

    def check(target: int) -> tuple[Copies, list[dict[str, Any]]]:
        stage, own = partial(files.stage, target), scoring.shape.each[target]

        def columns(arrays: Iterable[Floats]) -> list[Floats]:
            return [shape.split(values)[target] for values in arrays]

        solution, metric = solution_of(scoring).of_target(target), scoring.metric.each[target]
        standard = StandardModels(train, test, replace(goal, task=goal.task.each[target], metric=metric))
        compare = partial(
            find_copies,
            test=features,
            shape=own,
            baselines=columns([sample, *shown]),
            standard_model=standard.name_of,
            series=solution.units if solution.periods is not None and own.task.is_numeric else None,
        )
        copies = compare(stage(0.05, 0.3, _("Comparing files"), firsts, lambda sent: sent.team))
        found = list(map(_stored, copies.findings))

        # Work from a solo period may be graded by itself, so a merge must not hide a copy made before it.
        if _have_merged(solo):
            apart = compare(stage(0.45, 0.55, _("Comparing solo work"), solo, lambda sent: sent.author))
            within = [each for each in apart.findings if len({team_of[pk] for pk in each.submissions}) == 1]
            found += [_stored(each, before_merging=True) for each in within]

        entries = stage(0.65, 0.8, _("Judging scores"), firsts, lambda sent: sent.team)
        if not scoring.outcomes_problem:
            references = columns(baselines.values())
            found += map(
                _stored,
                find_too_good(
                    entries, solution, metric, baselines=references, training_targets=standard.targets
                ),
            )
        if scoring.has_public_board:
            entries = stage(0.8, 1, _("Looking for probing"), firsts, lambda sent: sent.team)
            found += map(
                _stored, find_probing(entries, features, own, units=solution.units, periods=solution.periods)
            )
        return copies, found

    # One target at a time, as a copy of one would be lost among the others.
    checked = list(map(check, range(len(shape.each))))
    groups = [
        [{"submissions": group.submissions, "sentence": group.sentence} for group in copies.groups]
        for copies, _found in checked
    ]
    return {
        "inputs": inputs.digest,
        "submissions": len(inputs.entries),
        "unreadable": sum(sent.submission not in files.lost for sent in inputs.entries) - len(readable),
        "lost": sorted(files.lost),
        "teams": len(set(team_of.values())),
        "rows_compared": checked[0][0].rows_compared,
        "findings": _merged(scoring.task, [found for _copies, found in checked]),
        "groups": _merged(scoring.task, groups),
    }


def _merged(task: Task, by_target: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Each finding once, with the names of the targets that show it."""
    if not task.targets:
        return by_target[0]
    first: dict[object, dict[str, Any]] = {}
    names: defaultdict[object, list[str]] = defaultdict(list)
    for name, findings in zip(task.target_columns, by_target, strict=True):
        for finding in findings:
            key = (finding.get("sign"), finding.get("before_merging"), *finding["submissions"])
            first.setdefault(key, finding)
            names[key].append(name)
    return [
        finding
        | {"sentence": _("In {targets}: {text}", targets=listing(names[key]), text=finding["sentence"])}
        for key, finding in first.items()
    ]


class _Files:
    """Reads predictions when a check asks for them, and tells progress by how many it has asked for."""

    def __init__(self, competition: Competition, progress: Progress) -> None:
        self.scoring, self.progress = competition.scoring, progress
        needed = competition.submissions.only(
            "competition", "predictions", "original", "read_as", "received_at"
        )
        self.submissions = {submission.pk: submission for submission in needed}
        self.lost: set[int] = set()

    def load(self, pk: int) -> Floats:
        return values_for(self.submissions[pk], self.scoring)

    def can_read(self, pk: int) -> bool:
        if is_lost(self.submissions[pk], self.scoring):
            self.lost.add(pk)
            return False
        try:
            if self.submissions[pk].read_as != self.scoring.shape.key:
                self.load(pk)
        except DamagedFile:
            raise
        except Refusal:
            return False
        return True

    def first_of_each(
        self, entries: Iterable[CheckedEntry], sender: Callable[[CheckedEntry], int]
    ) -> list[CheckedEntry]:
        """Each sender's first entry with each set of predictions, as repeats add nothing."""
        first: dict[tuple[int, str], CheckedEntry] = {}
        for sent in entries:
            first.setdefault((sender(sent), self.submissions[sent.submission].predictions), sent)
        return list(first.values())

    def stage(
        self,
        target: int,
        start: float,
        end: float,
        name: str,
        entries: list[CheckedEntry],
        sender: Callable[[CheckedEntry], int],
    ) -> list[SubmittedFile]:
        shape = self.scoring.shape
        start, end = ((target + share) / len(shape.each) for share in (start, end))
        self.progress(start, name)
        loaded, reported_at = set[int](), time.monotonic()

        def load(pk: int) -> Floats:
            nonlocal reported_at
            loaded.add(pk)
            if time.monotonic() > reported_at + _SECONDS_BETWEEN_REPORTS:
                self.progress(start + 0.99 * (end - start) * len(loaded) / len(entries), name)
                reported_at = time.monotonic()
            return shape.split(self.load(pk))[target]

        return [
            SubmittedFile(
                pk := sent.submission, sender(sent), self.submissions[pk].received_at, partial(load, pk)
            )
            for sent in entries
        ]


def _have_merged(solo: list[CheckedEntry]) -> bool:
    authors = defaultdict(set)
    for sent in solo:
        authors[sent.team].add(sent.author)
    return any(len(people) > 1 for people in authors.values())


def _stored(finding: IntegrityFinding, before_merging: bool = False) -> dict[str, Any]:
    return {
        "sign": finding.sign,
        "submissions": finding.submissions,
        "evidence": {name: value for name, value in finding.evidence.items() if math.isfinite(value)},
        "sentence": finding.sentence,
        "before_merging": before_merging,
    }
