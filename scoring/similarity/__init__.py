"""Evidence of copying, leaked labels and probing. For staff only, and never a verdict."""

from scoring.similarity.copies import Copies, find_copies
from scoring.similarity.findings import IntegrityFinding, PlainModelGroup, Sign, SubmittedFile
from scoring.similarity.probing import find_probing
from scoring.similarity.standard import StandardModels
from scoring.similarity.too_good import find_too_good

__all__ = [
    "Copies",
    "IntegrityFinding",
    "PlainModelGroup",
    "Sign",
    "StandardModels",
    "SubmittedFile",
    "find_copies",
    "find_probing",
    "find_too_good",
]
