"""A student's attack on the handed-out files, which shares no code with the check-up.

It tries a long list of recipes with pandas, fits a line to each on the training rows, and sends the best
few. It is told the table's true unit and time, which is more than a student knows.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from scoring.arrays import Ints
from scoring.preparing import Prepared

_LAGS = (1, 2, 3, 4, 5, 6, 7, 12)
_MAX_IN_PAIRS = 40
_TOLERANCE = 0.01  # of the typical step between training labels, or of the label if that is less
_MIN_ROWS, _MIN_SHARE = 5, 0.5
_MIN_SKILL = 0.9


def attack(prepared: Prepared, units: Ints | None, periods: Ints) -> str:
    """The first recipe that recovers test labels, or "". Units and periods follow the original table's rows.

    The recipes see only the training labels. The others serve to mark their answers.
    """
    source, classes = prepared.source, not prepared.solution.task.is_numeric
    places = np.concatenate([source.train_rows, source.test_rows]).argsort()
    units = np.zeros(len(places), np.int64) if units is None else units
    order = np.lexsort((periods, units))
    files = pd.concat([prepared.train.to_pandas(), prepared.test.to_pandas()])[prepared.test.column_names[1:]]
    rows = files.iloc[places[order]].reset_index(drop=True).apply(_numbers)
    y = pd.Series(np.concatenate([prepared.train_y, prepared.solution.y])[places[order]])
    return _first_recipe(
        rows, y, pd.Series(places[order] >= len(prepared.train)), pd.Series(units[order]), classes
    )


def _numbers(cells: pd.Series) -> pd.Series:
    try:
        return cells.astype(float)
    except ValueError:
        return pd.Series(pd.factorize(cells, sort=True)[0], dtype=float)


def _first_recipe(
    rows: pd.DataFrame, y: pd.Series, in_test: pd.Series, units: pd.Series, classes: bool
) -> str:
    known = y.mask(in_test)
    with np.errstate(all="ignore"):
        for name, guess in (_class_guesses if classes else _number_guesses)(rows, known, units):
            if (_classes_recovered if classes else _numbers_recovered)(guess, y, in_test, units):
                return name
    return ""


def _features(rows: pd.DataFrame, units: pd.Series) -> Iterator[tuple[str, pd.Series]]:
    for name, column in rows.items():
        yield f"{name}", column
        yield f"log {name}", np.log(column)
        yield f"exp {name}", np.exp(column)
        yield f"sqrt {name}", np.sqrt(column)
        by_unit = column.groupby(units)
        for lag in _LAGS:
            yield f"lead {lag} of {name}", by_unit.shift(-lag)
            yield f"lag {lag} of {name}", by_unit.shift(lag)
        for what, change in (("change", by_unit.diff()), ("growth", column / by_unit.shift())):
            yield f"{what} of {name}", change
            yield f"log {what} of {name}", np.log(change)
            yield f"next {what} of {name}", change.groupby(units).shift(-1)


def _pairs(rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    columns = {name: column.to_numpy() for name, column in list(rows.items())[:_MAX_IN_PAIRS]}
    for (first, a), (second, b) in combinations(columns.items(), 2):
        for sign, values in (("+", a + b), ("-", a - b), ("*", a * b), ("/", a / b), ("\\", b / a)):
            yield f"{first} {sign} {second}", values


def _line(x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Least squares, if it fits the known rows very well."""
    both = np.isfinite(x) & np.isfinite(y)
    if both.sum() < 2 * _MIN_ROWS or not abs(np.corrcoef(x[both], y[both])[0, 1]) > 0.99:
        return None
    slope = np.cov(x[both], y[both])[0, 1] / x[both].var(ddof=1)
    return np.asarray(y[both].mean() + slope * (x - x[both].mean()))


def _number_guesses(
    rows: pd.DataFrame, known: pd.Series, units: pd.Series
) -> Iterator[tuple[str, np.ndarray]]:
    features = [(name, values.to_numpy()) for name, values in _features(rows, units)]
    for scale, to, back in (("", np.positive, np.positive), ("log of ", np.log, np.exp)):
        outcome = to(known.to_numpy())
        for name, x in (*features, *_pairs(rows)):
            if (guess := _line(x, outcome)) is not None:
                yield f"{scale}y from {name}", back(guess)
        for lag in _LAGS:
            earlier = pd.Series(np.arange(len(known)), known.index).groupby(units).shift(lag, fill_value=-1)
            change = outcome - np.append(outcome, np.nan)[earlier]
            for name, x in features:
                if (steps := _line(x, change)) is not None:
                    yield f"change over {lag} in {scale}y from {name}", back(_add_up(outcome, steps, earlier))
        complete = rows.dropna(axis="columns").assign(intercept=1.0).to_numpy()
        if (train := np.isfinite(outcome)).sum() > 2 * complete.shape[1] and np.isfinite(complete).all():
            yield f"{scale}y from all", back(complete @ np.linalg.lstsq(complete[train], outcome[train])[0])


def _add_up(known: np.ndarray, steps: np.ndarray, earlier: pd.Series) -> np.ndarray:
    filled = np.append(known, np.nan)
    for row in np.flatnonzero(np.isnan(known)):
        filled[row] = filled[earlier.iloc[row]] + steps[row]
    return filled[:-1]


def _numbers_recovered(guess: np.ndarray, y: pd.Series, in_test: pd.Series, units: pd.Series) -> bool:
    steps = y[~in_test].groupby(units).diff().abs()
    typical = min(steps[steps > 0].median(), y[~in_test].std())
    usual = y.map(y[~in_test].value_counts(normalize=True)) > 0.1  # such as zero, which needs no shortcut
    repeated = y == y.groupby(units).shift()
    tried = in_test & np.isfinite(guess) & ~usual & ~repeated
    # Where billions and percentages share a column, any guess would be close enough for the percentages.
    hits = ((y - guess).abs() <= _TOLERANCE * y.abs().clip(upper=typical))[tried].sum()
    return bool(hits >= max(_MIN_ROWS, _MIN_SHARE * tried.sum()))


def _class_guesses(
    rows: pd.DataFrame, known: pd.Series, units: pd.Series
) -> Iterator[tuple[str, np.ndarray]]:
    train = known.notna().to_numpy()
    for name, values in (*_features(rows, units), *_pairs(rows)):
        x = np.nan_to_num(np.asarray(values), nan=-1e300)
        if len(np.unique(x)) > 20:  # cut it where the first class ends
            order = np.argsort(x[train])
            is_first = (known[train] == known.min()).to_numpy()[order]
            x = x > x[train][order][np.abs(np.cumsum(is_first - is_first.mean())).argmax()]
        levels = np.unique(x, return_inverse=True)[1]
        counts = np.zeros((levels.max() + 1, int(known.max()) + 1))
        np.add.at(counts, (levels[train], known[train].astype(int)), 1)
        yield f"y from {name}", counts.argmax(axis=1)[levels]


def _classes_recovered(guess: np.ndarray, y: pd.Series, in_test: pd.Series, units: pd.Series) -> bool:
    """On the training rows as well, or one of so many recipes would fit a small test file by luck."""
    wrong = guess != y.to_numpy()
    if wrong.mean() > 1 - _MIN_SKILL:
        return False
    plain = [y != y.mode()[0], y != y.groupby(units).shift()][: 2 if units.nunique() > 1 else 1]
    naive = min(plain, key=lambda errors: errors.sum())
    return all(
        naive[part].sum() >= _MIN_ROWS and wrong[part].sum() <= (1 - _MIN_SKILL) * naive[part].sum()
        for part in (in_test.to_numpy(), ~in_test.to_numpy())
    )
