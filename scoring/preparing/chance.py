"""Random draws from a secret seed.

They come from SHAKE-256, one stream for each purpose. So what students see of one draw (an id, a jittered
value) says nothing of another (the split), and a seed gives the same draws under every version of numpy.
"""

import hashlib

import numpy as np

from scoring.arrays import Floats, Ints


def uniform(seed: int, purpose: str, size: int) -> Floats:
    """Numbers from 0 up to, but not including, 1."""
    stream = hashlib.shake_256(f"{seed}/{purpose}".encode()).digest(8 * size)
    draws: Floats = (np.frombuffer(stream, "<u8") >> np.uint64(11)) / 2.0**53
    return draws


def permutation(seed: int, purpose: str, size: int) -> Ints:
    draws = uniform(seed, purpose, size)
    order = np.argsort(draws)
    # The quick sort is several times quicker, but how it orders a tie depends on the processor.
    return order if np.diff(draws[order]).all() else np.argsort(draws, kind="stable")
