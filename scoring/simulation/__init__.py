"""Data whose true means or probabilities are known, and that nobody can look up."""

from scoring.simulation.catalogue import (
    GENERATORS,
    NOISE,
    Generator,
    Simulated,
    generate,
    get_generator,
)
from scoring.simulation.lab import LAB_ROWS, Lab, LabChart, decompose, make_lab, read_lab_predictions
from scoring.simulation.redrawing import REDRAW_MODELS, check_redraw, redraw

__all__ = [
    "GENERATORS",
    "LAB_ROWS",
    "NOISE",
    "REDRAW_MODELS",
    "Generator",
    "Lab",
    "LabChart",
    "Simulated",
    "check_redraw",
    "decompose",
    "generate",
    "get_generator",
    "make_lab",
    "read_lab_predictions",
    "redraw",
]
