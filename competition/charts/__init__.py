"""Plain data in, SVG out, with a sentence to read it by and the table behind it."""

from competition.charts.chart import Chart
from competition.charts.distributions import bars, histogram
from competition.charts.reliability_diagrams import reliability

__all__ = ["Chart", "bars", "histogram", "reliability"]
