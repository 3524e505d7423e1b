"""How precisely public figures are shown. Every further digit would tell more about the labels."""

SCORE_DIGITS = 5
SIDE_DIGITS = 3
DIAGRAM_DIGITS = 2


def round_significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}") + 0.0  # adding zero turns -0.0 into 0.0
