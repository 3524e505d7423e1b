"""From files to arrays that line up: a solution, and each submission matched to its ids."""

from scoring.matching.bounds import check_values
from scoring.matching.form import Form
from scoring.matching.predictions import Predictions, read_predictions
from scoring.matching.solutions import read_solution, solution_from_table
from scoring.matching.targets import encode_target, infer_task

__all__ = [
    "Form",
    "Predictions",
    "check_values",
    "encode_target",
    "infer_task",
    "read_predictions",
    "read_solution",
    "solution_from_table",
]
