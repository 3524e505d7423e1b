"""The array types that the package passes around, and a repeatable draw of rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def thinned(rows: Ints, most: int) -> Ints:
    """A random draw that is the same every time, in the order given."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
