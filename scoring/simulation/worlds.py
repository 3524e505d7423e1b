"""The built-in populations. This source is public, so every coefficient comes from the secret seed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scoring.arrays import Floats
from scoring.language import _
from scoring.simulation.draws import Draws

Columns = dict[str, np.ndarray]
CLAIM_RATE = 0.09


@dataclass(frozen=True)
class Term:
    coefficient: float
    text: str
    values: Callable[[Columns], np.ndarray]

    @property
    def shown(self) -> float:
        """The truth uses the coefficient as it is shown, so that the formula is exact."""
        return _shown(self.coefficient)


@dataclass(frozen=True)
class World:
    """With a `spread` the outcome is the index plus normal noise; without, the index is the log-odds."""

    features: Callable[[Draws, int], Columns]
    intercept: float
    terms: list[Term]
    spread: float | None

    def truth(self, x: Columns) -> Floats:
        index = _shown(self.intercept) + _index(self.terms, x)
        return _logistic(index) if self.spread is None else index

    def outcomes(self, draws: Draws, truth: Floats) -> Floats:
        if self.spread is None:
            return draws.events("outcome", truth)
        return (truth + self.spread * draws.normal("outcome", len(truth))).round(4)

    def noise_variance(self, truth: Floats) -> float:
        return float(np.mean(truth * (1 - truth))) if self.spread is None else self.spread**2

    def formula(self, target: str) -> str:
        index = equation(self.intercept, [(term.coefficient, term.text) for term in self.terms])
        if self.spread is None:
            return f"logit P({target} = 1) = {index}"
        noise = _("e is normal, with mean 0 and standard deviation {spread:g}", spread=self.spread)
        return f"{target} = {index} + e\n{noise}"


def equation(intercept: float, terms: list[tuple[float, str]]) -> str:
    signed = (f" {'-' if value < 0 else '+'} {abs(_shown(value)):g} * {text}" for value, text in terms)
    return f"{_shown(intercept):g}{''.join(signed)}"


def _shown(value: float) -> float:
    return float(f"{value:.4g}")


def _index(terms: list[Term], x: Columns) -> Floats:
    return np.asarray(sum(term.shown * term.values(x) for term in terms))


def _logistic(index: Floats) -> Floats:
    return np.asarray((1 + np.tanh(index / 2)) / 2)


def _workers(draws: Draws, rows: int) -> Columns:
    education = (13 + 2.8 * draws.normal("education", rows)).round().clip(6, 20)
    working_years = 59 - education
    return {
        "education": education,
        "experience": np.floor(working_years * draws.uniform("experience", rows) ** 1.2),
        "union": draws.events("union", 0.36 - 0.012 * education),
        "city": draws.events("city", 0.3 + 0.025 * education),
        "region": draws.levels("region", rows, {"north": 0.3, "south": 0.3, "east": 0.2, "west": 0.2}),
        "siblings": np.floor(-1.8 * np.log(draws.uniform("siblings", rows))).clip(0, 9),
    }


def wages(secret: Draws, noise: float) -> World:
    slope, peak = secret.between("experience", 0.03, 0.07), secret.between("peak", 24, 36)
    diploma = secret.one_of("diploma", 12, 14, 16, 18)
    region = secret.one_of("region", "north", "south", "east", "west")
    terms = [
        Term(secret.between("education", 0.04, 0.11), "education", lambda x: x["education"]),
        Term(slope, "experience", lambda x: x["experience"]),
        Term(-slope / (2 * peak), "experience^2", lambda x: x["experience"] ** 2),
        Term(
            secret.between("interaction", -0.0008, 0.0012),
            "education * experience",
            lambda x: x["education"] * x["experience"],
        ),
        Term(
            secret.between("step", 0.05, 0.25),
            f"(education >= {diploma})",
            lambda x: x["education"] >= diploma,
        ),
        Term(secret.between("union", 0.03, 0.25), "union", lambda x: x["union"]),
        Term(secret.between("city", 0.03, 0.25), "city", lambda x: x["city"]),
        Term(
            secret.between("regional", -0.2, 0.2), f'(region == "{region}")', lambda x: x["region"] == region
        ),
    ]
    return World(_workers, secret.between("intercept", 0.8, 1.6), terms, _shown(0.4 * noise))


def _policies(draws: Draws, rows: int) -> Columns:
    vehicle_age = np.floor(20 * draws.uniform("vehicle_age", rows) ** 1.6)
    power = np.exp(4.5 + 0.3 * draws.normal("power", rows)).round().clip(40, 220)
    value = power / 3 * np.exp(-0.12 * vehicle_age + 0.25 * draws.normal("value", rows))
    return {
        "driver_age": np.floor(18 + 68 * draws.uniform("driver_age", rows) ** 1.3),
        "vehicle_age": vehicle_age,
        "power": power,
        "vehicle_value": value.round(1),
        "distance": np.exp(2.4 + 0.5 * draws.normal("distance", rows)).round(1).clip(1, 60),
        "area": draws.levels("area", rows, {"city": 0.4, "town": 0.35, "country": 0.25}),
        "fuel": draws.levels("fuel", rows, {"petrol": 0.6, "diesel": 0.4}),
    }


def claims(secret: Draws, noise: float) -> World:
    """An outcome of 0 or 1 has no noise term to scale, so more noise means weaker effects."""

    def effect(purpose: str, low: float, high: float) -> float:
        return secret.between(purpose, low, high) / noise

    safest, young = round(secret.between("safest", 44, 58)), round(secret.between("young", 25, 34))
    area = secret.one_of("area", "city", "town")
    terms = [
        Term(
            effect("age", 0.0007, 0.0014),
            f"(driver_age - {safest})^2",
            lambda x: (x["driver_age"] - safest) ** 2,
        ),
        Term(effect("distance", 0.4, 0.9), "log(distance)", lambda x: np.log(x["distance"])),
        Term(effect("vehicle_age", -0.05, 0.02), "vehicle_age", lambda x: x["vehicle_age"]),
        Term(effect("power", 0.001, 0.005), "power", lambda x: x["power"]),
        Term(
            effect("interaction", 0.012, 0.024),
            f"(power - 90) * (driver_age < {young})",
            lambda x: (x["power"] - 90) * (x["driver_age"] < young),
        ),
        Term(effect("urban", 0.2, 0.7), f'(area == "{area}")', lambda x: x["area"] == area),
    ]
    index = _index(terms, _policies(secret.within("population"), 10_000))
    return World(_policies, _intercept_for(index, CLAIM_RATE), terms, None)


def _intercept_for(index: Floats, rate: float) -> float:
    low, high = -index.max() - 10, -index.min() + 10
    for _unused in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if _logistic(middle + index).mean() < rate else (low, middle)
    return float(low)


def _points(draws: Draws, rows: int) -> Columns:
    return {"x": (4 * draws.uniform("x", rows) - 2).round(4)}


def curve(secret: Draws, noise: float) -> World:
    """Drawn as Legendre polynomials, so that the highest degree is sure to be visible in the data."""
    degree = secret.one_of("degree", 3, 4, 5, 6)
    sizes = [secret.between(f"size {order}", -1, 1) for order in range(degree)]
    sizes.append(secret.between("last", 0.5, 1) * secret.one_of("sign", -1, 1))
    scaled = np.array(sizes) * np.sqrt(2 * np.arange(degree + 1) + 1)
    intercept, *slopes = np.polynomial.legendre.leg2poly(scaled) / 2.0 ** np.arange(degree + 1)
    terms = [_power(float(slope), power) for power, slope in enumerate(slopes, 1)]
    return World(_points, float(intercept), terms, _shown(noise))


def _power(coefficient: float, power: int) -> Term:
    return Term(coefficient, f"x^{power}" if power > 1 else "x", lambda x: x["x"] ** power)
