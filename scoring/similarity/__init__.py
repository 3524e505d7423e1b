"""Evidence of copying, leaked labels and probing. For staff only, and never a verdict."""

from scoring.similarity.copies import Copies, find_copies
from scoring.similarity.findings import Entry, Finding, Group, Sign
from scoring.similarity.probing import find_probing
from scoring.similarity.too_good import find_too_good

__all__ = ["Copies", "Entry", "Finding", "Group", "Sign", "find_copies", "find_probing", "find_too_good"]
