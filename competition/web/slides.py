"""The ceremony's slides as HTML. Written here, as a template takes too long over a large class."""

from collections import Counter
from functools import cache
from html import escape
from typing import NamedTuple

from django.contrib.humanize.templatetags.humanize import ordinal
from django.utils.safestring import SafeString, mark_safe

from competition.leaderboards.boards import BoardRow
from competition.leaderboards.projector import RankGroup
from competition.web.filters import private_score, rank_change, score
from scoring.language import _, ngettext
from scoring.metrics import Metric

# Names that fit on a slide, and on a step of the podium.
_ON_A_SLIDE, _ON_A_STEP = 18, 3
_LONG_NAME = 22


class Slides(NamedTuple):
    places: SafeString
    podium: SafeString


def slides_of(ranks: list[RankGroup], metric: Metric) -> Slides:
    places, podium, title = [], [], escape(metric.title)
    for tied, shown in zip(ranks, _scores(ranks), strict=True):
        result = f'<p class="result"><span>{title}</span> {shown}</p>'
        places.append(
            f'<div class="place" data-rank="{tied.rank}" hidden>{_teams(tied, _ON_A_SLIDE)}\n{result}</div>'
        )
        if tied.rank <= 3:
            podium.append(f'<div class="step place-{tied.rank}">{_teams(tied, _ON_A_STEP)}\n{result}</div>')
    return Slides(mark_safe("\n".join(places)), mark_safe("\n".join(podium)))


def _scores(ranks: list[RankGroup]) -> list[str]:
    """Formats the scores short, unless that would make two ranks look tied."""
    short = [score(tied.score) for tied in ranks]
    uses = Counter(short)
    return [
        own if uses[own] == 1 else private_score(tied.score) for own, tied in zip(short, ranks, strict=True)
    ]


def _teams(tied: RankGroup, room: int) -> str:
    rows, rank = tied.rows[:room], _ordinal(tied.rank)
    items = [_team(row) for row in rows]
    if others := len(tied.rows) - len(rows):
        items.append(ngettext("and {count} more team", "and {count:,} more teams", others))
    heading = _("Joint {rank}", rank=rank) if len(rows) > 1 else rank
    size = "crowd" if len(rows) > 4 else "several" if len(rows) > 1 else ""
    listed = "\n".join(f"<li>{item}</li>" for item in items)
    return f'<h2 class="place-{tied.rank}">{heading}</h2>\n<ul class="{size}">{listed}</ul>'


def _team(row: BoardRow) -> str:
    opening = '<strong class="long">' if len(row.name) > _LONG_NAME else "<strong>"
    name = f"{opening}{escape(row.name)}</strong>"
    if not row.public_rank:
        return name
    if row.movement:
        arrow = rank_change(row.movement)
        before = _("from {rank} on the public board", rank=_ordinal(row.public_rank))
    else:
        arrow, before = mark_safe(""), _("as on the public board")
    return f'{name} <span class="moved">{arrow} <span class="before">{before}</span></span>'


def _ordinal(number: int) -> str:
    """As Django's `ordinal`, but cached by the last two digits: it looks up ten translations each time."""
    alike = 100 + number % 100
    return _ordinal_of(alike).replace(str(alike), str(number))


@cache
def _ordinal_of(number: int) -> str:
    return str(ordinal(number))
