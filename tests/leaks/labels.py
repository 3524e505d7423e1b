"""Tasks, each in two versions that differ only in private labels."""

import numpy as np

from tests.leaks.world import undone
from tests.support import data
from tests.support.cast import Cast


class Wages:
    """One table that Podium splits. In the other world, private wages are huge, tiny or negative."""

    other_metric = "mae"

    def __init__(self, is_other=False):
        self.is_other, self.table = is_other, data.wages(400)
        self.fields = {"data": self.table, "target": "wage", "metric": "mse", "split": "random", "seed": 1}
        self.is_private = self._private_rows()
        if is_other:
            self.fields["data"] = self.table.assign(
                wage=self.table.wage.mask(self.is_private, 20_000 - 30 * self.table.wage)
            )

    def _private_rows(self):
        with undone():
            trial = Cast().draft(**self.fields)
            rows = trial.file("test.csv").merge(trial.solution).query("Usage == 'Private'")
        return self.table.experience.isin(rows.experience) & self.table.wage.isin(rows.wage)

    def guess(self, test, seed):
        noise = np.random.default_rng(seed).normal(0, 30, len(test))
        return test[["id"]].assign(wage=100 + (36 + seed) * test.education + 6 * test.experience + noise)

    def leaked(self, guess, test):
        """With the first world's private labels."""
        known = test.merge(self.table[self.is_private], how="left")
        return guess.assign(wage=known.wage.fillna(guess.wage))

    def corrected(self, solution):
        return solution.assign(wage=solution.wage + _to_correct(solution, self.is_other))


class Losses(Wages):
    """A typed loss. In the other world alone, the guesses leave it undefined on some private rows."""

    def __init__(self, is_other=False):
        super().__init__(is_other)
        self.fields |= {"metric": "formula", "formula": "(1 + experience / 40) * (log(p + 2000 - y) - 7.6)^2"}


class Sales:
    """A weighted panel, whose structure Podium finds. In the other world, private sales collapse or soar."""

    other_metric = "mae"

    def __init__(self, is_other=False, firms=25):
        self.is_other, self.table = is_other, data.panel(firms=firms, years=24)
        self.fields = {"data": self.table, "target": "sales", "metric": "mse", "seed": 1}
        self.fields |= {"weight_column": "staff", "ladder": True}
        with undone():
            trial = Cast().draft(**self.fields)
            rows = trial.file("test.csv").merge(trial.solution).query("Usage == 'Private'")
        self.is_private = self.table.year >= rows.year.min()
        assert self.is_private.sum() == len(rows), "it is not split by time"
        if is_other:
            self.fields["data"] = self.table.assign(
                sales=self.table.sales.mask(self.is_private, 3_000 - 30 * self.table.sales)
            )

    def guess(self, test, seed):
        noise = np.random.default_rng(seed).normal(0, 3, len(test))
        return test[["id"]].assign(sales=120 - (1 + seed) * test.price + noise)

    def leaked(self, guess, test):
        known = test.merge(self.table[self.is_private], how="left")
        return guess.assign(sales=known.sales.fillna(guess.sales))

    def corrected(self, solution):
        return solution.assign(sales=solution.sales + _to_correct(solution, self.is_other))


class Horizon(Sales):
    """The ends of series of unequal length, under a metric that is scaled by their training rows."""

    def __init__(self, is_other=False):
        self.is_other, self.table = is_other, data.series(range(30, 60)).assign(price=lambda rows: rows.t % 7)
        self.is_private = self.table.groupby("shop").cumcount(ascending=False) < 7
        sales = self.table.sales.mask(self.is_private & is_other, 3_000 - 10 * self.table.sales)
        self.fields = {"data": self.table.assign(sales=sales), "target": "sales", "metric": "mase", "seed": 1}
        self.fields |= {"horizon": 10, "season_length": 4}


class SalesQuantiles(Sales):
    """The same panel, forecast at three levels, with enough public rows for their calibration."""

    other_metric = "wis"

    def __init__(self, is_other=False):
        super().__init__(is_other, firms=60)
        self.fields |= {"metric": "pinball", "quantiles": [0.1, 0.5, 0.9], "ladder": False}

    def guess(self, test, seed):
        return _spread(super().guess(test, seed), 20)

    def leaked(self, guess, test):
        return _spread(super().leaked(guess[["id"]].assign(sales=guess["q0.5"]), test), 5)


def _spread(guess, reach):
    middle = guess.pop("sales")
    return guess.assign(**{"q0.1": middle - reach, "q0.5": middle, "q0.9": middle + reach})


class Claims:
    """The instructor's own files, on the Ladder. In the other world, most private labels are flipped."""

    other_metric = "brier"

    def __init__(self, is_other=False):
        self.is_other, table = is_other, data.claims(1600).rename_axis("id").reset_index()
        table["id"] += 10_000
        train, self.test = table[:400], table[400:].reset_index(drop=True)
        self.is_private = np.random.default_rng(0).random(len(self.test)) < 0.4
        flipped = self.is_private & (self.test.id % 5 > 0) & is_other
        solution = self.test[["id"]].assign(
            claim=self.test.claim ^ flipped.astype(int), Usage=np.where(self.is_private, "Private", "Public")
        )
        files = {"train": train, "test": self.test.drop(columns="claim"), "solution": solution}
        self.fields = files | {"metric": "log_loss", "ladder": True}

    def guess(self, test, seed):
        noise = np.random.default_rng(seed).normal(0, 0.3, len(test))
        return test[["id"]].assign(claim=1 / (1 + np.exp(1 - (0.5 + seed / 5) * test.power + noise)))

    def leaked(self, guess, test):
        known = test.merge(self.test[self.is_private], how="left", on="id")
        return guess.assign(claim=known.claim.clip(0.01, 0.99).fillna(guess.claim))

    def corrected(self, solution):
        return solution.assign(claim=solution.claim ^ _to_correct(solution, self.is_other).astype(int))


class LabelledClaims(Claims):
    """The same claims as a test file that has its labels and Usage, with no solution."""

    def __init__(self, is_other=False):
        super().__init__(is_other)
        solution = self.fields.pop("solution")
        self.fields |= {"test": self.fields["test"].merge(solution), "target": "claim", "seed": 1}

    def leaked(self, guess, test):
        features = [name for name in test if name != "id"]
        private = self.test[self.is_private].drop(columns="id").drop_duplicates(features)
        known = test.merge(private, how="left", on=features)
        return guess.assign(claim=known.claim.clip(0.01, 0.99).fillna(guess.claim))


class ClaimsAndThefts(Claims):
    """Two targets under their own metrics. In the other world, private thefts are flipped, or not known."""

    def __init__(self, is_other=False):
        super().__init__(is_other)
        changed = self.is_private & is_other
        thefts = (_thefts(self.test) ^ changed).astype("Int64")
        thefts = thefts.mask((self.test.id % 7 == 0) | (changed & (self.test.id % 2 == 0)))
        self.fields["train"] = self.fields["train"].assign(theft=lambda rows: _thefts(rows).astype(int))
        self.fields["solution"] = self.fields["solution"].assign(theft=thefts)
        self.fields |= {"target_metrics": ["log_loss", "auc"], "target_weights": [2, 1]}

    def guess(self, test, seed):
        return super().guess(test, seed).assign(theft=super().guess(test, seed + 5).claim)


def _thefts(rows):
    return rows.power + np.random.default_rng(len(rows)).normal(0, 1, len(rows)) > 0.5


def _to_correct(solution, is_other):
    """One public label and, in the other world alone, three private ones."""
    place = solution.groupby("Usage").cumcount()
    return place < np.where(solution.Usage == "Public", 1, 3 * is_other)
