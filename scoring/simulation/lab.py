"""The bias–variance lab: 20 training sets go out, and 20 columns of predictions come back."""

from dataclasses import dataclass, field

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.simulation.catalogue import Generator, Setting, columns_csv, get_generator
from scoring.simulation.draws import Draws
from scoring.simulation.worlds import Columns, World
from scoring.task import SAMPLE_FILE, TEST_FILE

TRAINING_SETS = 20
TEST_ROWS = 500
LAB_ROWS = Setting(_("The number of rows in each training set"), 100, 20, 10_000)
ID_COLUMN = "id"
# Above any row number, so that one can't pass for an id.
_FIRST_ID = 100_001


@dataclass(frozen=True, eq=False)
class Lab:
    """Quick to make again from its settings, so nothing else needs storing."""

    generator: Generator
    rows: int
    x: Columns = field(repr=False)
    truth: Floats = field(repr=False)
    world: World = field(repr=False)
    draws: Draws = field(repr=False)

    @property
    def noise_variance(self) -> float:
        return self.world.noise_variance(self.truth)

    @property
    def formula(self) -> str:
        return self.world.formula(self.generator.target)

    @property
    def ids(self) -> np.ndarray:
        return np.arange(_FIRST_ID, _FIRST_ID + len(self.truth))

    @property
    def description(self) -> str:
        return _(
            "Fit the same method to each of the {training_sets} training sets of {rows:,} rows, and predict "
            "`test.csv` from each fit. Send one file with `id` and {training_sets} columns of predictions, "
            "like `sample_submission.csv`. Don't pool the sets: that would hide the variance that you are "
            "measuring.\n\n{description}",
            training_sets=TRAINING_SETS,
            rows=self.rows,
            description=self.generator.description,
        )

    def files(self) -> dict[str, bytes]:
        """What students get, by file name."""
        sets = {f"{number:02}": self._training_set(number) for number in range(1, TRAINING_SETS + 1)}
        means = {
            f"fit_{number}": np.full(len(self.truth), columns[self.generator.target].mean().round(4))
            for number, columns in sets.items()
        }
        return {
            **{f"train_{number}.csv": columns_csv(columns) for number, columns in sets.items()},
            TEST_FILE: columns_csv({ID_COLUMN: self.ids, **self.x}),
            SAMPLE_FILE: columns_csv({ID_COLUMN: self.ids, **means}),
        }

    def _training_set(self, number: int) -> Columns:
        draws = self.draws.within(f"set {number}")
        x = self.world.features(draws, self.rows)
        return {**x, self.generator.target: self.world.outcomes(draws, self.world.truth(x))}


def make_lab(generator: str, rows: int, noise: float, seed: int) -> Lab:
    """Its truth differs from that of a competition with the same seed, because its results give it away."""
    chosen = get_generator(generator)
    LAB_ROWS.check(rows)
    chosen.noise.check(noise)
    draws = Draws(seed, f"lab/{generator}")
    world = chosen.world(draws.within("truth"), noise)
    x = world.features(draws.within("test"), TEST_ROWS)
    return Lab(chosen, rows, x, world.truth(x), world, draws)
