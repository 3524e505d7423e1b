"""How the signs that the checks report are sorted and named."""

from enum import StrEnum

from scoring.similarity import Sign


class Concern(StrEnum):
    COPY = "copy"
    TOO_GOOD = "too_good"  # judged on the private rows
    PROBING = "probing"


SIGNS: dict[str, tuple[Concern, str]] = {
    Sign.IDENTICAL: (Concern.COPY, "Identical predictions"),
    Sign.SAME_ORDER: (Concern.COPY, "The same order of rows"),
    Sign.EDITED: (Concern.COPY, "The same but for a few rows"),
    Sign.SAME_RESIDUALS: (Concern.COPY, "The same residuals"),
    Sign.ADDED_NOISE: (Concern.COPY, "The same with noise added"),
    Sign.BEATS_ORACLE: (Concern.TOO_GOOD, "Better than the truth"),
    Sign.FAR_AHEAD: (Concern.TOO_GOOD, "Far ahead of everyone"),
    Sign.FEW_ROWS_CHANGED: (Concern.PROBING, "A few rows changed at a time"),
    Sign.CONSTANTS: (Concern.PROBING, "A run of constants"),
    Sign.RANDOM_FILES: (Concern.PROBING, "A run of random files"),
    Sign.EXTREME_VALUES: (Concern.PROBING, "Extreme values"),
}


def concern_of(sign: str) -> Concern:
    return SIGNS[sign][0]


def title_of(sign: str) -> str:
    return SIGNS[sign][1]
