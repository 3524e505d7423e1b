"""A competition's fingerprint: a hash of each cell in a draw of rows, before any drop or disguise."""

import json
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from scoring.checkup.hashing import Hashes, cell_hashes
from scoring.checkup.subsample import thinned
from scoring.preparing import Prepared
from scoring.preparing.ids import is_identifier
from scoring.preparing.source import SourceRows
from scoring.reading import Table

_MAX_ROWS = 2000  # of train, and again of test
_MAX_COLUMNS = 24


@dataclass(frozen=True, eq=False)
class Fingerprint:
    names: list[str]
    target: str
    in_train: list[str]  # the columns that were handed out
    in_test: list[str]
    train_rows: int
    test_rows: int
    drawn_from_train: int
    cells: Hashes  # a row for each name; the rows drawn from train come first

    def to_bytes(self) -> bytes:
        header = {name: value for name, value in vars(self).items() if name != "cells"}
        return zlib.compress(json.dumps(header).encode() + b"\n" + self.cells.astype("<u4").tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        line, _, cells = zlib.decompress(stored).partition(b"\n")
        header = json.loads(line)
        return cls(
            **header, cells=np.frombuffer(cells, "<u4").astype(np.uint64).reshape(len(header["names"]), -1)
        )


def fingerprint(prepared: Prepared) -> bytes:
    """At most about 400 kB. It covers test labels too, so keep it as secret as the solution."""
    source = prepared.source
    names = hashed_columns(source)
    train, test = thinned(source.train_rows, _MAX_ROWS), thinned(source.test_rows, _MAX_ROWS)
    rows = np.concatenate([train, test])
    return Fingerprint(
        names=names,
        target=source.target,
        in_train=[name for name in names if name in source.train_columns],
        in_test=[name for name in names if name in source.test_columns],
        train_rows=len(source.train_rows),
        test_rows=len(source.test_rows),
        drawn_from_train=len(train),
        cells=np.array(
            [cell_hashes(source.cells[name].take(rows), name in source.numeric) for name in names]
        ),
    ).to_bytes()


def hashed_columns(source: SourceRows) -> list[str]:
    """The target, the columns handed out, then the others. Ids are left out, as they get reissued."""
    table = Table(source.cells, source.numeric)
    in_one_file = set(source.train_columns) ^ set(source.test_columns)
    features = set(source.features)
    others = [name for name in table.names if name not in features and name not in in_one_file]
    others = [name for name in others if name != source.target and not is_identifier(table, name)]
    # In order of name, so that two wide tables keep the same columns.
    return [source.target, *sorted(features), *sorted(others)][:_MAX_COLUMNS]
