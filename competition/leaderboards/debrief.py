"""What the class as a whole did. It names teams, never people."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from competition.hosting.access import Access
from competition.hosting.models import Scoring
from competition.hosting.stored import solution_of
from competition.leaderboards.analyses import (
    AnalysisRequest,
    AnalysisResult,
    Urgency,
    analysis_function,
    request_analysis,
)
from competition.leaderboards.boards import BoardKind, BoardRow, board
from competition.leaderboards.display import BoardDisplay, board_display
from competition.leaderboards.history import sent_under_another_metric
from competition.leaderboards.inputs import LazyPredictions, split_off_lost
from competition.leaderboards.records import team_records
from competition.submissions.models import ModelFamily, Submission
from scoring import debrief
from scoring.debrief import Crowd, Skill, average_of_teams, skills
from scoring.metrics import Metric, Sample, get_metric
from scoring.truth import TruthReport, against_truth


@dataclass(frozen=True)
class ClassAnalysis:
    """The part that needs every team's predictions. Names can change, so it goes by submission."""

    crowd: Crowd | None
    skills: dict[int, tuple[float, float]]
    truths: dict[int, TruthReport]
    lost: list[int] = field(default_factory=list)  # left out, as their files are damaged
    # With several targets, `skills` for each, by its name.
    target_skills: dict[str, dict[int, tuple[float, float]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Debrief:
    access: Access
    display: BoardDisplay
    rows: list[BoardRow]  # of the private board, teams only
    public_scores: dict[int, float]  # by team
    analysis: AnalysisResult[ClassAnalysis]

    @property
    def metric(self) -> Metric:
        return self.access.competition.scoring.metric

    @property
    def pending_parts(self) -> int:
        return sum(result.is_pending for result in (self.analysis, self.display.ranks) if result)

    @cached_property
    def teams(self) -> list[debrief.TeamResult]:
        """The teams' results, in the order of the private board."""
        ids = [row.submission_id for row in self.rows]
        counted = Submission.objects.filter(pk__in=ids)
        outdated = sent_under_another_metric(self.access.competition.scoring, ids)
        families = dict(ModelFamily.choices)
        declared = {
            pk: (families.get(family, ""), parameters, None if pk in outdated else cv_score)
            for pk, family, parameters, cv_score in counted.values_list(
                "pk", "model_family", "parameters", "cv_score"
            )
        }
        return [
            debrief.TeamResult(
                row.name,
                self.public_scores.get(row.team_id or 0),
                row.score,
                row.entries,
                *declared[row.submission_id],
            )
            for row in self.rows
        ]

    @cached_property
    def race(self) -> debrief.Race:
        zone = self.access.course.zone
        attempts = (
            debrief.TimedScore(team.name, entry.received_at.astimezone(zone), entry.score)
            for team in team_records(self.access.competition)
            for entry in team.record.entries
            if entry.score is not None
        )
        return debrief.race(attempts, self.metric)

    @property
    def crowd(self) -> Crowd | None:
        return self.analysis.value.crowd if self.analysis.value else None

    @property
    def skills(self) -> list[Skill]:
        return self._named(self.analysis.value.skills if self.analysis.value else {})

    @property
    def target_skills(self) -> dict[str, list[Skill]]:
        found = self.analysis.value.target_skills if self.analysis.value else {}
        return {target: self._named(each) for target, each in found.items() if each}

    def _named(self, found: dict[int, tuple[float, float]]) -> list[Skill]:
        return [Skill(row.name, *found[row.submission_id]) for row in self.rows if row.submission_id in found]

    @property
    def truths(self) -> list[tuple[str, TruthReport]]:
        found = self.analysis.value.truths if self.analysis.value else {}
        return [(row.name, found[row.submission_id]) for row in self.rows if row.submission_id in found]


def debrief_of(access: Access, urgency: Urgency = Urgency.SOMEONE_WAITS) -> Debrief:
    """The class's debrief. Asking starts whatever is still to be computed."""
    display = board_display(access, BoardKind.PRIVATE)
    public = {row.team_id: row.score for row in board(access, BoardKind.PUBLIC).rows if row.team_id}
    rows = [row for row in display.board.rows if row.team_id]
    if access.competition.scoring.has_public_board:
        # A team may have been disqualified between the two readings.
        rows = [row for row in rows if row.team_id in public]
    if not rows:
        return Debrief(access, display, rows, public, AnalysisResult(ClassAnalysis(None, {}, {})))
    in_public_order = [
        row.submission_id for row in sorted(rows, key=lambda row: (row.public_rank or 0, row.submission_id))
    ]
    request = AnalysisRequest(compute_class_analysis, {"submission_ids": in_public_order}, supersedes=True)
    return Debrief(access, display, rows, public, request_analysis(access, request, urgency))


@analysis_function("class_analysis")
def compute_class_analysis(scoring: Scoring, submission_ids: list[int]) -> ClassAnalysis:
    submission_ids, lost = split_off_lost(scoring, submission_ids)
    if not submission_ids:
        return ClassAnalysis(None, {}, {}, lost)
    solution, predictions = solution_of(scoring), LazyPredictions(scoring, submission_ids)
    part, task, metric = solution.private, solution.task, scoring.metric
    found = skills(part, task, metric, list(map(str, submission_ids)), predictions)
    by_target: dict[str, dict[int, tuple[float, float]]] = {each.target_column: {} for each in task.targets}
    for pk, values in zip(submission_ids, predictions if task.targets else (), strict=False):
        for index, own in enumerate(scoring.shape.split(values)):
            target = task.targets[index]
            for skill in skills(part.of_target(index), target, metric.terms[index], [""], [own]):
                by_target[target.target_column][pk] = (skill.discrimination, skill.miscalibration)
    truths = {}
    if part.truth is not None:
        for pk, values in zip(submission_ids, predictions, strict=True):
            if scoring.shape.suits(get_metric("mcb"), values):
                truths[pk] = replace(against_truth(Sample(part, values, task)), points=[], histograms=None)
    return ClassAnalysis(
        average_of_teams(part, task, metric, predictions),
        {int(skill.team): (skill.discrimination, skill.miscalibration) for skill in found},
        truths,
        lost,
        by_target,
    )
