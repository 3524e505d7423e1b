"""Class labels, however they are spelled: `1`, `1.0`, `TRUE` and `yes` can be one class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoring.arrays import Floats

UNKNOWN = -1.0
MAX_CLASSES = 1000

_NUMBER = re.compile(r"[+-]?([0-9]{1,40}([.,][0-9]{0,40})?|[.,][0-9]{1,40})(e[+-]?[0-9]{1,3})?")
# A spreadsheet writes its logical values in the language of its user.
_TRUE = "1 true t yes y wahr vrai verdadero vero waar verdadeiro prawda sant sann sand tosi ja oui sí sì"
_FALSE = "0 false f no n falsch faux falso onwaar fałsz falskt usann falsk epätosi nein nee nej non"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)


def label_key(label: str) -> str:
    """The same text for spellings that differ only in case, outer spaces, quotes or number format."""
    key = unicodedata.normalize("NFC", label).strip().strip("'\"").casefold()
    if _NUMBER.fullmatch(key):
        return f"{Decimal(key.replace(',', '.')).normalize() + 0:f}"
    return key


def name_key(name: str) -> str:
    """A name's letters and digits, in lower case and without accents: what no program changes in it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def truth_of(label: str) -> bool | None:
    return _TRUTH.get(label_key(label))


class Classes:
    """Finds a label among a task's classes: as typed, or else in a spelling that fits only one."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._exact = {label: index for index, label in enumerate(classes)}
        keys = [label_key(label) for label in classes]
        times = Counter(keys)
        self._loose = {key: index for index, key in enumerate(keys) if times[key] == 1}
        truths = [truth_of(label) for label in classes]
        if truths in ([False, True], [True, False]):
            self._loose |= {word: truths.index(truth) for word, truth in _TRUTH.items()}

    def find(self, label: str) -> int | None:
        return self._exact[label] if label in self._exact else self._loose.get(label_key(label))

    def encode(self, cells: pa.ChunkedArray) -> Floats:
        """Each cell's class index: NaN for a null, and UNKNOWN for a label that is no class."""
        spellings = pc.unique(cells).drop_null()
        # Past this many spellings the column holds something other than labels, and looking on is wasted.
        found = [self.find(label) for label in spellings[: 10 * MAX_CLASSES].to_pylist()]
        indices = np.full(len(spellings), UNKNOWN)
        indices[: len(found)] = [UNKNOWN if index is None else index for index in found]
        encoded: Floats = pa.array(indices).take(pc.index_in(cells, spellings)).to_numpy(zero_copy_only=False)
        return encoded


def label_cells(indices: Floats, classes: Sequence[str]) -> pa.Array:
    """The inverse of `Classes.encode`."""
    return pa.array(classes).take(pa.array(np.nan_to_num(indices).astype(np.int64), mask=np.isnan(indices)))
