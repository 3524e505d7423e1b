"""Whether a file is a standard model: one that Podium gets too, from the training file and the usual choices.

Equal predictions are no evidence where independent work would give them, so this does the independent work.
Models are fitted only when a match needs explaining, once for the whole class, and within a budget of work.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np

from scoring.arrays import Floats
from scoring.baselines.decisions import Goal
from scoring.baselines.features import MAX_LEVELS, finite_numbers
from scoring.baselines.forecasting import METHODS, Timeline
from scoring.baselines.regressors import Regressors
from scoring.faults import Refusal
from scoring.language import _
from scoring.matching.targets import encode_target
from scoring.reading import Table
from scoring.similarity.files import sample_rows, unit
from scoring.similarity.plain import rounding_error

USUAL_SEEDS = (42, 0, 1, 123)
USUAL_SEASONS = (4, 7, 12, 24, 52, 168)
MAX_NEIGHBOURS = 50
_DEPTHS = (2, 3, 4, 5, 6, 8, 10)
_COMPARED_ROWS = 1000
_TREES = 100
_TRIAL_TREES = 6
_FORESTS_TRIED = 3
# For each family of models, in cells of training data times passes over them: some ten seconds.
_BUDGET = 30_000_000
_MAX_CELLS = 5_000_000


class StandardModels:
    def __init__(self, train: Table, test: Table, goal: Goal) -> None:
        self.train, self.test, self.goal = train, test, goal
        self.rows = sample_rows(test.cells.num_rows, _COMPARED_ROWS)
        self.classes = len(goal.task.classes)
        self._fitted: dict[tuple[str, str], Floats | None] = {}
        self._spent: dict[str, float] = {}

    def name_of(self, values: Floats) -> str:
        """The model that gives this file's predictions, in words. Empty if there is none."""
        from scoring.baselines.learning import quietly_on_one_core

        own = values[self.rows]
        if self.goal.shape.levels:  # these are compared by their centre
            own = np.median(own, axis=1)
        tolerance = rounding_error(own) + 1e-5 * np.abs(own) + 1e-12
        # Ties between splits or neighbours fall differently in a few rows, and some rows may be clipped.
        informative = len(own) - np.unique(own, axis=0, return_counts=True)[1].max()
        allowed = informative / (50 if self.goal.shape.is_label else 10)
        with quietly_on_one_core():
            exact = ((name, estimates, 0.0) for name, estimates in self._candidates())
            for name, estimates, slack in chain(exact, self._forests(own)):
                if estimates is not None:
                    differs = ~(np.abs(self._as_sent(estimates, own) - own) <= tolerance + slack)
                    if differs.reshape(len(own), -1).any(axis=1).sum() <= allowed:
                        return name
        return ""

    def _as_sent(self, estimates: Floats, own: Floats) -> Floats:
        if not self.classes:
            return np.expm1(estimates) if self.goal.metric.in_logs else estimates
        if self.goal.shape.is_label:
            return np.asarray(estimates.argmax(axis=1) * 1.0)
        return estimates if own.ndim == 2 else estimates[:, 1]

    def _candidates(self) -> Iterator[tuple[str, Floats | None]]:
        """Each model's name and its means or class probabilities, the cheapest first."""
        from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import SplineTransformer, StandardScaler

        yield from self._forecasts
        yield from self._neighbours

        def either(module: Any, name: str, **settings: Any) -> Any:
            return getattr(module, name + ("Classifier" if self.classes else "Regressor"))(**settings)

        def fits(name: str, cost: float, *models: Any) -> Iterator[tuple[str, Floats | None]]:
            for coding, (number, model) in product(self._codings, enumerate(models)):
                yield name, self._fit(name, f"{number}", model, coding, cost)

        if self.classes:
            linear = [linear_model.LogisticRegression()]
            others = [discriminant_analysis.LinearDiscriminantAnalysis(), naive_bayes.GaussianNB()]
            yield from fits(_("a discriminant model"), 1, *others)
        else:
            linear = [linear_model.LinearRegression(), linear_model.Ridge(), linear_model.Lasso()]
        scaled = [make_pipeline(StandardScaler(), model) for model in linear]
        yield from fits(_("a linear model"), 1, *linear, *scaled)
        yield from fits(_("a spline model"), 10, *(make_pipeline(SplineTransformer(), m) for m in linear[:2]))
        # Where many rows are equally near, the library's choice among them depends on k.
        near = [either(neighbors, "KNeighbors", n_neighbors=k) for k in (5, 3, 10)]
        near += [make_pipeline(StandardScaler(), model) for model in near]
        yield from fits(_("a nearest-neighbour model"), 1, *near)
        trees = [either(tree, "DecisionTree", max_depth=depth, random_state=0) for depth in _DEPTHS]
        trees += [either(tree, "DecisionTree", random_state=seed) for seed in USUAL_SEEDS]
        yield from fits(_("a decision tree"), 1, *trees)
        for family, cost in (("HistGradientBoosting", 10), ("GradientBoosting", 25)):
            for coding in self._codings:
                model = either(ensemble, family, random_state=USUAL_SEEDS[0])
                work = cost * (self.classes if self.classes > 2 else 1)
                yield _("gradient boosting"), self._fit(family, "", model, coding, work)
        if not self.classes:
            kernels = svm.SVR(), make_pipeline(StandardScaler(), svm.SVR())
            yield from fits(_("a support vector machine"), len(self._y) / 100, *kernels)

    def _forests(self, own: Floats) -> Iterator[tuple[str, Floats | None, Floats | float]]:
        """A forest's first trees depend on the seed alone, so a few of them tell which forests to grow."""
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        def forest(coding: str, seed: int, trees: int) -> Floats | None:
            model = (RandomForestClassifier if self.classes else RandomForestRegressor)(
                trees, random_state=seed
            )
            cost = trees / (6 if self.classes else 2)
            return self._fit(f"forest of {trees}", f"{seed}", model, coding, cost)

        # Taking one whole forest from the file leaves mostly what the two seeds did.
        first = next(iter(self._codings), None)
        if first is None or (base := forest(first, USUAL_SEEDS[0], _TREES)) is None:
            return
        yield _("a random forest with the seed {seed}", seed=USUAL_SEEDS[0]), base, 0.0
        departure = unit((own - self._as_sent(base, own)).ravel())
        likeness, slack = {}, {}
        for coding in self._codings:
            trials = [forest(coding, seed, _TRIAL_TREES) for seed in USUAL_SEEDS]
            sent = np.array([self._as_sent(each, own) for each in trials if each is not None])
            if len(sent) < len(USUAL_SEEDS):
                continue
            usual = sent.mean(axis=0)
            for seed, each in zip(USUAL_SEEDS, sent, strict=True):
                likeness[coding, seed] = unit((each - usual).ravel()) @ departure
            # Another order of the columns moves a forest a little: under half as far as another seed does.
            slack[coding] = 0.5 * sent.std(axis=0, ddof=1) * np.sqrt(2 * _TRIAL_TREES / _TREES)
        for coding, seed in sorted(likeness, key=lambda key: -likeness[key])[:_FORESTS_TRIED]:
            name = _("a random forest with the seed {seed}", seed=seed)
            yield name, forest(coding, seed, _TREES), slack[coding]

    def _fit(self, family: str, variant: str, model: Any, coding: str, cost: float) -> Floats | None:
        """None if the family's budget is spent, or the model can't be fitted to these data."""
        if (key := (family, f"{variant} {coding}")) not in self._fitted:
            x, test = self._codings[coding]
            self._fitted[key] = None
            if (spent := self._spent.get(family, 0) + cost * x.size) <= _BUDGET:
                self._spent[family] = spent
                with suppress(ValueError, IndexError, np.linalg.LinAlgError):
                    model.fit(x, self._y)
                    self._fitted[key] = self._estimates(model, test)
        return self._fitted[key]

    def _estimates(self, model: Any, test: Floats) -> Floats:
        if not self.classes:
            return np.asarray(model.predict(test))
        shares = np.zeros((len(test), self.classes))
        shares[:, model.classes_.astype(int)] = model.predict_proba(test)
        return shares

    @cached_property
    def targets(self) -> Floats:
        """Of every training row, with NaN where there is none."""
        return encode_target(self.train, self.goal.task.target_column, self.goal.task)

    @cached_property
    def _response(self) -> Floats:
        return np.log1p(self.targets) if self.goal.metric.in_logs else self.targets

    @cached_property
    def _y(self) -> Floats:
        return self._response[np.isfinite(self._response)]

    @cached_property
    def _codings(self) -> dict[str, tuple[Floats, Floats]]:
        """The training and test matrices, in each way that pandas and scikit-learn code categories."""
        task, known = self.goal.task, np.isfinite(self._response)
        left_out = {self.train.find(task.id_column), self.train.find(task.target_column)}
        numbers, dummies, codes = [], [], []
        for name in self.train.names:
            if name in left_out or name not in self.test.names or not known.any():
                continue
            if name in self.train.numeric:
                seen = finite_numbers(self.train, name)[known]
                values = np.append(seen, finite_numbers(self.test, name)[self.rows])
                numbers.append(np.nan_to_num(values, nan=np.nan_to_num(np.nanmedian(seen))))
                codes.append(numbers[-1])
                continue
            train, test = (table.cells[name].fill_null("").to_numpy() for table in (self.train, self.test))
            if len(levels := sorted(set(train[known]) - {""})) <= MAX_LEVELS:
                places = {level: place for place, level in enumerate(levels)}
                codes.append(np.array([places.get(cell, -1) for cell in (*train[known], *test[self.rows])]))
                dummies.append([codes[-1] == place for place in range(len(levels))])
        every = [column for group in dummies for column in group]
        ways = {
            "dummies": numbers + every,
            "without the first": numbers + [column for group in dummies for column in group[1:]],
            "numbers only": numbers,
            "dummies first": every + numbers,
            "codes": codes,
        }
        found = {}
        for way, columns in list(ways.items())[: None if dummies else 1]:
            if 0 < len(columns) * len(self._y) <= _MAX_CELLS:
                matrix = np.column_stack(columns).astype(np.float64)
                found[way] = matrix[: len(self._y)], matrix[len(self._y) :]
        return found

    @cached_property
    def _neighbours(self) -> list[tuple[str, Floats]]:
        """One search gives the means for every number of neighbours."""
        from sklearn.neighbors import NearestNeighbors
        from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

        y = np.eye(self.classes)[self._y.astype(int)] if self.classes else self._y
        scalers: tuple[Callable[[], Any], ...] = (FunctionTransformer, StandardScaler, MinMaxScaler)
        found = []
        for (x, test), make in product(self._codings.values(), scalers):
            scaler, most = make().fit(x), min(MAX_NEIGHBOURS, len(x))
            search = NearestNeighbors(n_neighbors=most).fit(scaler.transform(x))
            sums = y[search.kneighbors(scaler.transform(test), return_distance=False)].cumsum(axis=1)
            found += [
                (_("a nearest-neighbour model with k = {k}", k=k + 1), sums[:, k] / (k + 1))
                for k in range(most)
            ]
        return found

    @cached_property
    def _forecasts(self) -> list[tuple[str, Floats]]:
        if self.classes or not self.goal.structure.time_columns or not len(self._y):
            return []
        try:
            timeline = Timeline.of(Regressors.of(self.train, self.test, self.goal))
        except Refusal:
            return []
        y = np.append(self._response, np.full(self.test.cells.num_rows, np.nan))
        lines = [(name, timeline) for name in ("naive", "seasonal_naive", "drift", "constant", "linear")]
        lines += [("seasonal_naive", replace(timeline, season_length=length)) for length in USUAL_SEASONS]
        rows, name = len(self._response) + self.rows, _("a benchmark forecast, such as the seasonal naive")
        return [(name, line.forecast(METHODS[method][0], y)[0][rows]) for method, line in lines]
