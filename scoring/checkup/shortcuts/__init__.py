"""Looks for ways to score without predicting, as a clever student would."""

from scoring.checkup.shortcuts.findings import giveaway_findings, look_up_findings

__all__ = ["giveaway_findings", "look_up_findings"]
