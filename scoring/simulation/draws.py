"""Distributions drawn from a secret seed. Each purpose has a stream that says nothing of any other."""

from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from scoring.arrays import Floats
from scoring.preparing.chance import uniform

T = TypeVar("T")


@dataclass(frozen=True, repr=False)
class Draws:
    seed: int
    scope: str

    def within(self, scope: str) -> Self:
        return type(self)(self.seed, f"{self.scope}/{scope}")

    def uniform(self, purpose: str, rows: int) -> Floats:
        """Strictly between 0 and 1."""
        return uniform(self.seed, f"{self.scope}/{purpose}", rows).clip(2.0**-54)

    def normal(self, purpose: str, rows: int) -> Floats:
        radius = np.sqrt(-2 * np.log(self.uniform(f"{purpose}/radius", rows)))
        return np.asarray(radius * np.cos(2 * np.pi * self.uniform(f"{purpose}/angle", rows)))

    def events(self, purpose: str, probabilities: Floats) -> Floats:
        return (self.uniform(purpose, len(probabilities)) < probabilities).astype(np.float64)

    def levels(self, purpose: str, rows: int, shares: dict[str, float]) -> np.ndarray:
        edges = np.cumsum(list(shares.values()))[:-1]
        return np.array(list(shares))[np.searchsorted(edges, self.uniform(purpose, rows))]

    def between(self, purpose: str, low: float, high: float) -> float:
        return float(low + (high - low) * self.uniform(purpose, 1)[0])

    def one_of(self, purpose: str, *choices: T) -> T:
        return choices[int(self.between(purpose, 0, len(choices)))]
