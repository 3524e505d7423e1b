"""A hand-in's rubric, which is typed as a line for each criterion: `Method: 10`."""

import re
from functools import lru_cache
from typing import NamedTuple

from competition.core.refusals import Invalid
from scoring.language import _
from scoring.matching.labels import name_key

MAX_CRITERIA = 30
MAX_POINTS = 10_000
_LINE = re.compile(r"(.{1,150}?)\s*[:\t]\s*([0-9]{1,9}(?:[.,][0-9]{1,4})?)")


class Criterion(NamedTuple):
    title: str
    out_of: float


class Scored(NamedTuple):
    """The points given for a criterion, as it was then."""

    title: str
    out_of: float
    points: float


@lru_cache(256)
def read_rubric(text: str) -> tuple[Criterion, ...]:
    found: dict[str, Criterion] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        parts = _LINE.fullmatch(line.strip())
        if not (
            parts and name_key(parts[1]) and 0 < (most := float(parts[2].replace(",", "."))) <= MAX_POINTS
        ):
            message = _(
                "Line {line}: write a short title, a colon and its points, as in “Method: 10”.", line=number
            )
            raise Invalid(message, "rubric")
        # A spreadsheet's headings are told apart in the same way.
        if name_key(parts[1]) in found:
            raise Invalid(_("Line {line}: another criterion has this title.", line=number), "rubric")
        found[name_key(parts[1])] = Criterion(" ".join(parts[1].split()), most)
    if len(found) > MAX_CRITERIA:
        raise Invalid(_("A rubric has at most {most} criteria.", most=MAX_CRITERIA), "rubric")
    return tuple(found.values())


def new_titles(before: str, after: str) -> dict[str, str]:
    """The criteria that were only reworded: each has its place and points, and a title that is new."""
    old, new = read_rubric(before), read_rubric(after)
    if len(old) != len(new):
        return {}
    kept = {one.title for one in old} & {one.title for one in new}
    return {
        was.title: now.title
        for was, now in zip(old, new, strict=True)
        if was.out_of == now.out_of and not kept & {was.title, now.title}
    }
