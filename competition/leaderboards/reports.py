"""The full report of a submission, on the private rows."""

from functools import partial
from itertools import chain

from competition.core.refusals import Invalid, NotReady
from competition.hosting.access import Access
from competition.hosting.models import Dataset, Scoring
from competition.hosting.stored import read_columns, solution_of
from competition.leaderboards.analyses import (
    AnalysisRequest,
    AnalysisResult,
    Urgency,
    analysis_function,
    queue_analyses,
    request_analysis,
)
from competition.leaderboards.boards import BoardKind, board
from competition.leaderboards.history import SubmissionView
from competition.leaderboards.inputs import PredictionsFile, file_of, values_in, with_files
from competition.leaderboards.records import final_pick_ids
from competition.submissions.models import Submission
from scoring.arrays import Ints
from scoring.language import _
from scoring.report import SubmissionReport, report
from scoring.task import TEST_FILE

# Up to this many predicted values, a report takes less time than a page does to arrive.
_QUICK_VALUES = 10_000
_MAX_AHEAD = 3_000


def full_report(access: Access, submission: Submission) -> AnalysisResult[SubmissionReport]:
    """The report on the private rows. Pass only a submission that the viewer may see."""
    require_private_scores(access)
    return request_analysis(access, _report_request(access.competition.scoring, submission))


def require_private_scores(access: Access) -> None:
    """Refuses a viewer who may not see them, and staff while the outcomes so far give none."""
    access.require_private()
    if problem := access.competition.scoring.outcomes_problem:
        raise NotReady(problem, "awaiting_outcomes")


def prepare_reports(access: Access) -> None:
    """Queue the reports that a class opens first: those that counted, then the other final picks."""
    competition = access.competition
    counted = (row.submission_id for row in board(access, BoardKind.PRIVATE).rows)
    wanted = list(dict.fromkeys(chain(counted, final_pick_ids(competition))))[:_MAX_AHEAD]
    requests = [_report_request(competition.scoring, submission) for submission in with_files(wanted)]
    queue_analyses(access, requests, Urgency.AHEAD_OF_NEED)


@analysis_function("report")
def compute_report(scoring: Scoring, file: PredictionsFile) -> SubmissionReport:
    solution = solution_of(scoring)
    values, name_rows = values_in(file, scoring), partial(_name_rows, scoring.dataset)
    return report(solution.private, solution.task, scoring.metric, values, scoring.side_metrics, name_rows)


def _name_rows(dataset: Dataset, rows: Ints) -> tuple[str, list[str]]:
    """The unit of these test rows and their times, as the test file spells them, if it has them."""
    units, times = dataset.structure.unit_columns, dataset.structure.time_columns
    if not times:
        return "", []
    cells = read_columns(dataset.files[TEST_FILE]["key"], (*units, *times)).take(rows).to_pylist()
    name = " ".join(cells[0][column] or "" for column in units)
    return name, ["-".join(row[column] or "" for column in times) for row in cells]


def is_small(scoring: Scoring, max_values: int) -> bool:
    return scoring.dataset.test_rows * len(scoring.shape.columns) <= max_values


def why_no_diagram(scoring: Scoring, view: SubmissionView) -> str:
    """Why a scored submission has no public reliability diagram. It rests on no label."""
    if view.reliability or view.public_score is None:
        return ""
    if reason := why_no_calibration(scoring, view):
        return reason
    if view.held:
        return _(
            "The Ladder held this submission: it was not clearly better than your earlier best, so it gets "
            "no new public feedback."
        )
    return _("A diagram needs at least 100 public rows. With fewer, it would give single labels away.")


def why_no_calibration(scoring: Scoring, view: SubmissionView) -> str:
    return scoring.shape.why_no_calibration(scoring.metric, view.histogram[0] if view.histogram else [])


def require_score(view: SubmissionView) -> None:
    if view.status == "pending":
        raise NotReady(_("The submission is still being scored. Ask again in a moment."), "still_scoring")
    if view.status == "awaiting_outcomes":
        raise NotReady(_("The submission is scored once the outcomes are known."), "awaiting_outcomes")
    if not view.is_accepted:
        raise Invalid(_("This submission has no score, so it has no report."), "no_score")


def _report_request(scoring: Scoring, submission: Submission) -> AnalysisRequest[SubmissionReport]:
    inputs = {"file": file_of(submission, scoring)}
    return AnalysisRequest(compute_report, inputs, is_quick=is_small(scoring, _QUICK_VALUES))
