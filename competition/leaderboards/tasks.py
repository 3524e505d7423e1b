"""Importing these registers their analyses, and the job that computes them."""

from competition.leaderboards import comparisons, debrief, ranks, reports  # noqa: F401
