"""Tells which class a column's name stands for, as in `yes`, `prob_1`, `P(No)` or `.pred_very.good`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from scoring.matching.labels import Classes, name_key
from scoring.reading.grid import PROBE, Grid
from scoring.reading.numbers import number_share
from scoring.reading.spelling import is_number
from scoring.task import Task

_USUAL_WORDS = r"pred(?:ictions?|icted|ict|s)?|prob(?:abilit(?:y|ies)|as?|s)?|class|score|hat|pr|p|x"
_WORD_EDGE = re.compile(r"(?<![^\W_])|(?![^\W_])|(?<=[a-z])(?=[A-Z])")
# These count things, so the 0 of model_0 is no class. Nor is that of v2.0.
_COUNTED = re.compile(r"(?:model|fold|run|seed|col|column|output|unnamed|level|version|v|\d)[\W_]*$", re.I)
_NEGATION = re.compile(r"(?<![a-z])no[nt]?[\W_]*$", re.I)
# A class is looked for this near to a name's ends, in edges of words.
_MAX_EDGES = 10
_MAX_LENGTH = 300


class _Mention(NamedTuple):
    label: int
    frame: tuple[str, str] = ("", "")  # the words before and after the class
    is_usual: bool = True  # they are all such as “prob”
    is_likely: bool = True  # the name seems to mean the class, even with no column for another


def class_columns(grid: Grid, others: list[int], task: Task) -> dict[int, int]:
    """For each class that exactly one header names, its column.

    Unknown words around a class, as in `forest.No`, count if each class has them and no other
    column has numbers: beside a prediction, `married_No` and `married_Yes` are predictors.
    """
    if not task.classes:
        return {}
    names = _ClassNames(task)
    found = {index: mention for index in others if (mention := names.find(grid.header[index]))}

    def columns(is_wanted: Callable[[_Mention], bool]) -> dict[int, int]:
        wanted = [(mention.label, index) for index, mention in found.items() if is_wanted(mention)]
        times = Counter(label for label, _index in wanted)
        return {label: index for label, index in wanted if times[label] == 1}

    usual = columns(lambda mention: mention.is_usual)
    labels = defaultdict(set)
    for mention in found.values():
        labels[mention.frame].add(mention.label)
    whole = [frame for frame, seen in labels.items() if len(seen) == len(task.classes)]
    if usual or len(whole) != 1:
        return usual
    framed = columns(lambda mention: mention.frame == whole[0])
    rest = (grid.columns[index][:PROBE] for index in set(others) - set(framed.values()))
    is_plain = re.search("pred|prob", "".join(whole[0])) or not any(number_share(cells) > 0 for cells in rest)
    return framed if is_plain else {}


def class_named(name: str, task: Task) -> int | None:
    """The class that one column's name seems to mean."""
    mention = _ClassNames(task).find(name) if task.classes else None
    return mention.label if mention and mention.is_likely else None


class _ClassNames:
    def __init__(self, task: Task) -> None:
        self._task, self._classes = task, Classes(task.classes)
        target = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", task.target_column))) or "p"
        # The longer comes first, so that a target called p doesn't cut “pred” short.
        words = sorted([target, _USUAL_WORDS], key=lambda word: word != target or len(target) < 4)
        self._usual = re.compile("|".join(words), re.I)
        # R puts a point for each sign in a name. Others put an underscore, or close the gap.
        keys = [
            (key, index)
            for index, label in enumerate(task.classes)
            for key in {re.sub(r"\W", ".", label.casefold()), "" if is_number(label) else name_key(label)}
        ]
        times = Counter(key for key, _index in keys)
        self._respelled = {key: index for key, index in keys if key and times[key] == 1}

    def find(self, name: str) -> _Mention | None:
        """The longest run of the name's words that spells a class, so “very good” comes before “good”."""
        if (label := self._classes.find(name)) is not None:
            return _Mention(label)
        if len(name) > _MAX_LENGTH:
            return None
        usual = [word.span() for word in self._usual.finditer(name)]
        edges = sorted(
            {edge.start() for edge in _WORD_EDGE.finditer(name)}
            # Both probs|no and prob|stay are run together.
            | {at for _start, end in usual for at in (end - 1, end) if self._is_usual(name[:at])}
        )
        spans = [(start, end) for start in edges[:_MAX_EDGES] for end in edges[-_MAX_EDGES:] if start < end]
        for start, end in sorted(spans, key=lambda span: (span[0] - span[1], -span[0])):
            # The “no” of a target called no_show is no class.
            if any(low <= start and end <= high and end - start < high - low for low, high in usual):
                continue
            if mention := self._mention(name[:start], name[start:end], name[end:]):
                return mention
        return self._negated_target(name)

    def _mention(self, before: str, piece: str, after: str) -> _Mention | None:
        # In prob.1 the point only joins two words. In X.1 and prob..1 it was the sign of -1.
        if piece != piece.strip() or (piece[0] == "." and before[-1:].isalnum() and before != "X"):
            return None
        if (label := self._label(piece)) is None:
            return None
        is_spelled_out = piece == self._task.classes[label]
        if (
            len(piece) == 1
            and piece.isalpha()
            and not is_spelled_out
            and (after or not self._is_usual(before))
        ):
            return None  # the y of y_pred is no yes
        if is_number(piece) and _COUNTED.search(before) and not self._is_usual(before):
            return None
        if self._task.is_binary and (negation := _NEGATION.search(before)):
            before, label = before[: negation.start()], 1 - label
        is_last = self._is_usual(after)
        is_likely = is_last or (is_spelled_out and piece != piece.lower())
        return _Mention(
            label, (name_key(before), name_key(after)), is_last and self._is_usual(before), is_likely
        )

    def _label(self, piece: str) -> int | None:
        if (label := self._classes.find(piece)) is not None:
            return label
        is_words = piece[0].isalnum() and piece[-1].isalnum()
        return self._respelled.get(
            piece.casefold(), self._respelled.get(name_key(piece)) if is_words else None
        )

    def _negated_target(self, name: str) -> _Mention | None:
        """As in prob_not_default, where the classes mean no and yes."""
        label, key = self._classes.find("no"), re.escape(name_key(self._task.target_column))
        is_negated = label is not None and re.search(f"no[nt]{key}$", name_key(name))
        return _Mention(label, is_usual=False) if label is not None and is_negated else None

    def _is_usual(self, words: str) -> bool:
        return not name_key(self._usual.sub("", words))
