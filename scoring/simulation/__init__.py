"""Data whose true means or probabilities are known, and that nobody can look up."""

from scoring.simulation.catalogue import (
    GENERATORS,
    NOISE,
    Generator,
    Setting,
    Simulated,
    generate,
    get_generator,
)
from scoring.simulation.decomposition import BiasVariance, LabChart, decompose
from scoring.simulation.lab import LAB_ROWS, TRAINING_SETS, Lab, make_lab
from scoring.simulation.lab_answers import read_lab_predictions
from scoring.simulation.redrawing import REDRAW_MODELS, check_redraw, redraw

__all__ = [
    "GENERATORS",
    "LAB_ROWS",
    "NOISE",
    "REDRAW_MODELS",
    "TRAINING_SETS",
    "BiasVariance",
    "Generator",
    "Lab",
    "LabChart",
    "Setting",
    "Simulated",
    "check_redraw",
    "decompose",
    "generate",
    "get_generator",
    "make_lab",
    "read_lab_predictions",
    "redraw",
]
