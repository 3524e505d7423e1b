"""Puts classes in order from lowest to highest, where the instructor or their names leave no doubt."""

import re
from collections.abc import Sequence

# Each from lowest to highest. Words that may stand in either order share a place, and can't both occur.
_SCALES = (
    "none, very low, low, medium|med|mid|middle|moderate|average, high, very high",
    "very small, small, medium|med, large|big, very large",
    "none, mild, moderate, severe, very severe",
    "very poor|very bad, poor|bad, fair|average, good, very good, excellent",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, very often|usually, always",
    "very negative, negative, neutral, positive, very positive",
    "strongly disagree, disagree, somewhat disagree, neutral|neither agree nor disagree, somewhat agree, "
    "agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
)
_PLACES = [
    {word: place for place, words in enumerate(scale.split(", ")) for word in words.split("|")}
    for scale in _SCALES
]
# A number, or a rank that leads a name, as in "1 - poor". Not a quantity, as in "2 weeks" and "1 year".
_NUMBERED = re.compile(r"(-?[0-9]+(?:\.[0-9]+)?)(?:\s*[-.:)=_]\s*[^\W\d][^0-9]*)?")


def class_places(classes: Sequence[str], order: Sequence[str] = ()) -> list[int] | None:
    """Each class's place, counted from 0. None if `order` lacks one, or without it if they are in doubt.

    `order` may have further classes, which keep their places.
    """
    from scoring.matching.labels import Classes, label_key  # that package imports the metrics

    if order:
        known = Classes(order)
        places = [place for label in classes if (place := known.find(label)) is not None]
        return places if len(set(places)) == len(classes) else None
    keys = [label_key(label) for label in classes]
    numbers = [float(match[1]) for key in keys if (match := _NUMBERED.fullmatch(key))]
    words = [re.sub(r"[\s_.-]+", " ", key) for key in keys]
    by_scale: list[list[float]] = [[scale[word] for word in words if word in scale] for scale in _PLACES]
    for values in (numbers, *by_scale):
        if len(set(values)) == len(classes):
            return [sorted(values).index(value) for value in values]
    return [0, 1] if len(classes) == 2 else None  # the distance between two is the same either way


def in_order(classes: Sequence[str], order: Sequence[str] = ()) -> list[str]:
    """From lowest to highest, or as they are if their order is in doubt."""
    places = class_places(classes, order) or range(len(classes))
    return [label for _place, label in sorted(zip(places, classes, strict=True))]
