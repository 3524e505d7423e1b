"""Pseudonyms, so that nobody's real name stands on a board unless they put it there."""

import secrets
from collections.abc import Iterator
from itertools import count

_ADJECTIVES = """Adaptive Additive Agile Asymptotic Balanced Bayesian Bold Bright Calm Canonical Clever
Conjugate Consistent Convex Curious Dynamic Eager Efficient Elastic Empirical Ergodic Exact Gaussian Harmonic
Keen Latent Linear Lively Logistic Marginal Nimble Optimal Orthogonal Patient Pivotal Posterior Precise Quiet
Robust Sharp Smooth Sparse Stable Steady Stochastic Sufficient Swift Unbiased Uniform""".split()  # noqa: SIM905
_ANIMALS = """Albatross Alpaca Badger Beaver Bison Caribou Cheetah Condor Crane Curlew Dolphin Eagle Egret Elk
Falcon Finch Fox Gazelle Gecko Heron Ibex Ibis Jaguar Kestrel Kingfisher Koala Lark Lemur Lynx Marmot Marten
Narwhal Ocelot Orca Osprey Otter Owl Panda Pelican Penguin Plover Puffin Raven Robin Seal Sparrow Tern Tiger
Wombat Wren""".split()  # noqa: SIM905


def pseudonyms() -> Iterator[str]:
    """Endless candidates. After a few they carry a number, so that any size of class finds free ones."""
    for tried in count():
        name = f"{secrets.choice(_ADJECTIVES)} {secrets.choice(_ANIMALS)}"
        yield name if tried < 5 else f"{name} {2 + secrets.randbelow(10 * tried)}"
