"""Looks over prepared data for what would spoil a competition. Everything here is for staff only."""

from scoring.checkup.checking import check_up
from scoring.checkup.report import Checkup, Finding, StandardErrors
from scoring.checkup.reuse import Earlier, fingerprint

__all__ = ["Checkup", "Earlier", "Finding", "StandardErrors", "check_up", "fingerprint"]
