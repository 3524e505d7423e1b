"""Standard models fitted on the training file alone, for students to beat."""

from scoring.baselines.catalogue import BASELINES, Baseline, get_baseline
from scoring.baselines.decisions import Goal
from scoring.baselines.fitting import Fitted, fit_baseline

__all__ = ["BASELINES", "Baseline", "Fitted", "Goal", "fit_baseline", "get_baseline"]
