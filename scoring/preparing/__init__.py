"""From an instructor's files to a competition's data: what is handed out, and the hidden solution."""

from scoring.preparing.own_files import align_solution, prepare_files
from scoring.preparing.prepared import Prepared
from scoring.preparing.recipe import Recipe
from scoring.preparing.single_table import prepare_table
from scoring.preparing.writing import predictions_csv, sample_csv, solution_csv
from scoring.structure import Split

__all__ = [
    "Prepared",
    "Recipe",
    "Split",
    "align_solution",
    "predictions_csv",
    "prepare_files",
    "prepare_table",
    "sample_csv",
    "solution_csv",
]
