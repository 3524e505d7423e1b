"""Plain data in, SVG out, with a sentence to read it by and the table behind it."""

from competition.charts.calibration_charts import reliability
from competition.charts.chart import Chart
from competition.charts.data_charts import series_over_time, split_picture, split_sketch
from competition.charts.debrief_charts import (
    average_of_teams,
    cv_against_score,
    discrimination_against_calibration,
    gap_against_submissions,
    model_families,
    parameters_against_score,
    public_against_private,
    race,
)
from competition.charts.distributions import bars, histogram
from competition.charts.league_charts import results_by_round
from competition.charts.rank_charts import comparison, plausible_ranks, score_intervals
from competition.charts.submission_charts import class_error_parts, report_charts

__all__ = [
    "Chart",
    "average_of_teams",
    "bars",
    "class_error_parts",
    "comparison",
    "cv_against_score",
    "discrimination_against_calibration",
    "gap_against_submissions",
    "histogram",
    "model_families",
    "parameters_against_score",
    "plausible_ranks",
    "public_against_private",
    "race",
    "reliability",
    "report_charts",
    "results_by_round",
    "score_intervals",
    "series_over_time",
    "split_picture",
    "split_sketch",
]
