"""From files to arrays that line up: a solution, and a submission's ids, columns and cells."""

from scoring.matching.ids import SubmissionSpec
from scoring.matching.solutions import read_solution, solution_from_table
from scoring.matching.targets import encode_target, infer_task

__all__ = ["SubmissionSpec", "encode_target", "infer_task", "read_solution", "solution_from_table"]
