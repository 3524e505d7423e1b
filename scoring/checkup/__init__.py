"""Looks over prepared data for what would spoil a competition. Everything here is for staff only."""

from scoring.checkup.checking import check_up
from scoring.checkup.fingerprints import Earlier, fingerprint
from scoring.checkup.report import Checkup, Finding, StandardErrors

__all__ = ["Checkup", "Earlier", "Finding", "StandardErrors", "check_up", "fingerprint"]
