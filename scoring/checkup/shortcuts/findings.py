"""Reports the columns that give labels away, and the look-ups that a split leaves open."""

from collections.abc import Iterator

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.checkup.report import Finding
from scoring.checkup.shortcuts.frames import take_frame
from scoring.checkup.shortcuts.giveaways import Giveaway, find_giveaways
from scoring.detection.likeness import keep_their_label
from scoring.language import _
from scoring.preparing import Prepared
from scoring.preparing.source import SourceRows
from scoring.reading.wording import listing, quote

_WORTH_MENTIONING = 0.25  # of the test rows


def giveaway_findings(prepared: Prepared) -> list[Finding]:
    """Columns are judged before any disguise, which only blurs a give-away."""
    in_file, (units, periods) = take_frame(prepared), _codes(prepared.source)
    if not in_file.in_test.any():
        return []
    in_time = None if periods is None else take_frame(prepared, units, periods)
    with np.errstate(all="ignore"):  # logs and ratios are tried on any values
        return [
            Finding("leak", _message(giveaway, prepared.source.target), blocks=True, column=giveaway.column)
            for giveaway in find_giveaways(in_file, in_time)
        ]


def look_up_findings(source: SourceRows, train_y: Floats) -> Iterator[Finding]:
    """For test rows whose unit is in the training rows, in later ones if its label changes with time."""
    units, periods = _codes(source)
    if units is not None and keep_their_label(units[: len(train_y)], train_y):
        periods = None
    if (codes := units if periods is None else periods) is None:
        return
    train, groups = len(source.train_rows), np.zeros_like(codes) if units is None else units
    latest = np.full(groups.max() + 1, -1)
    np.maximum.at(latest, groups[:train], codes[:train])
    exposed = latest[groups[train:]] >= codes[train:]
    if exposed.mean() < _WORTH_MENTIONING:
        return
    counts = {"count": int(exposed.sum()), "total": len(exposed)}
    if units is not None:
        message = _(
            "{count:,} of {total:,} test rows belong to a unit that is also in the training file, so looking "
            "up its other answers can beat any model. Split by unit instead: units are told by {columns}.",
            columns=listing(source.structure.unit_columns),
            **counts,
        )
        yield Finding("unit_look_up", message)
    if periods is not None:
        message = _(
            "{count:,} of {total:,} test rows come before a training row, so students can fill them in from "
            "their neighbours in time. To test forecasting, split by time instead, on {columns}.",
            columns=listing(source.structure.time_columns),
            **counts,
        )
        yield Finding("neighbours_in_time", message)


def _codes(source: SourceRows) -> list[Ints | None]:
    """The units and the periods of the training rows and then the test rows, where all are known."""
    rows = np.concatenate([source.train_rows, source.test_rows])
    return [
        None if each is None or each[rows].min() < 0 else each[rows]
        for each in (source.units, source.periods)
    ]


def _message(giveaway: Giveaway, target: str) -> str:
    words = {"column": quote(giveaway.column), "target": quote(target), "method": giveaway.method}
    if giveaway.through:
        return _(
            "{column} gives {target} away through {other}: that column was recovered from {method}, in "
            "{recovered:,} of {tried:,} test rows.",
            other=quote(giveaway.through),
            **words,
            **vars(giveaway.proof),
        )
    return _(
        "{column} gives {target} away: the answer was recovered from {method}, in {recovered:,} of "
        "{tried:,} test rows.",
        **words,
        **vars(giveaway.proof),
    )
