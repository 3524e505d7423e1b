"""How the signs that the checks report are sorted and named."""

from enum import StrEnum

from scoring.language import _
from scoring.similarity import Sign


class Concern(StrEnum):
    COPY = "copy"
    TOO_GOOD = "too_good"  # judged on the private rows
    PROBING = "probing"


# Each sign's concern and title.
SIGNS: dict[str, tuple[Concern, str]] = {
    Sign.IDENTICAL: (Concern.COPY, _("Identical predictions")),
    Sign.SAME_ORDER: (Concern.COPY, _("The same order of rows")),
    Sign.EDITED: (Concern.COPY, _("The same but for a few rows")),
    Sign.SAME_RESIDUALS: (Concern.COPY, _("The same residuals")),
    Sign.ADDED_NOISE: (Concern.COPY, _("The same with noise added")),
    Sign.BEATS_ORACLE: (Concern.TOO_GOOD, _("Better than the truth")),
    Sign.FAR_AHEAD: (Concern.TOO_GOOD, _("Far ahead of everyone")),
    Sign.FEW_ROWS_CHANGED: (Concern.PROBING, _("A few rows changed at a time")),
    Sign.CONSTANTS: (Concern.PROBING, _("A run of constants")),
    Sign.RANDOM_FILES: (Concern.PROBING, _("A run of random files")),
    Sign.EXTREME_VALUES: (Concern.PROBING, _("Extreme values")),
}
