"""The sheet of marks that staff download and fill in."""

import codecs
import json
from collections.abc import Mapping
from hashlib import blake2b

from django.utils.text import slugify

from competition.core.downloads import Download, spreadsheet
from competition.handins.rubrics import Criterion, read_rubric
from competition.leagues.subjects import subject_of
from competition.marking.queue import Queue, Work

Given = float | Mapping[str, float]
MARK_HEADING = "mark (%)"


def heading_of(criterion: Criterion) -> str:
    return f"{criterion.title} (out of {criterion.out_of:g})"


def given_to(work: Work) -> Given | None:
    """The mark as it would be typed now: its points for today's criteria, or else its share."""
    mark = work.party.mark
    if not (mark and mark.points):
        return mark.share if mark else None
    rubric = read_rubric(work.party.hand_in.rubric)
    return {one.title: one.points for one in mark.points if one[:2] in rubric} if rubric else mark.share


def mark_stamp(given: Given | None, comment: str) -> str:
    """Equal for equal marks, whatever a spreadsheet does to spaces and last digits."""
    numbers = given if isinstance(given, Mapping) else {} if given is None else {"": given}
    return _digest([sorted((title, f"{value:.6f}") for title, value in numbers.items()), comment.split()])


def stamp_of(work: Work) -> str:
    """Says which files counted and what the mark was, so that an old sheet can't undo newer work."""
    mark = work.party.mark
    files = _digest(work.party.file_ids)
    return f"f{files}-{mark_stamp(given_to(work), mark.comment if mark else '')}"


def _digest(value: object) -> str:
    return blake2b(json.dumps(value).encode(), digest_size=4).hexdigest()


def template_bytes(queue: Queue, works: list[Work]) -> bytes:
    rubric, names = read_rubric(queue.hand_in.rubric), 0 if queue.hand_in.anonymous else 2
    headings = [*map(heading_of, rubric)] or [MARK_HEADING]
    about = ["code", *["name", "students"][:names], "marker", "state", "days late"]
    rows: list[list[object]] = [[*about, *headings, "comment", "check"]]
    for work in works:
        given, mark = given_to(work), work.party.mark
        numbers: list[float | None]
        if isinstance(given, Mapping):
            numbers = [given.get(one.title) for one in rubric]
        else:
            numbers = [None] * len(rubric) or [given and given * 100]
        rows.append(
            [
                work.code,
                *[work.name, work.students][:names],
                work.marker,
                work.state,
                work.party.days_late,
                *("" if number is None else f"{number:.12g}" for number in numbers),
                mark.comment if mark else "",
                stamp_of(work),
            ]
        )
    # Without the mark, Excel opens UTF-8 as the local code page, and saves the garbled comments.
    return codecs.BOM_UTF8 + spreadsheet(rows)


def download_name(queue: Queue, ending: str) -> str:
    return f"{subject_of(queue.access).slug}-{slugify(queue.hand_in.title) or 'hand-in'}-{ending}"


def template(queue: Queue, works: list[Work]) -> Download:
    return Download.of_bytes(download_name(queue, "marks.csv"), template_bytes(queue, works))
