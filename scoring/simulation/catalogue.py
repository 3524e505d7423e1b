"""The built-in generators, and one table drawn from any of them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pyarrow as pa

from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.preparing.cells import as_text
from scoring.preparing.writing import table_csv
from scoring.reading.wording import listing, quote
from scoring.simulation import worlds
from scoring.simulation.draws import Draws
from scoring.simulation.worlds import Columns, World

TRUTH_COLUMN = "truth"


@dataclass(frozen=True)
class Simulated:
    """Students may see `description`. The table holds the truth, and `formula` waits for the reveal."""

    csv: bytes = field(repr=False)
    target: str
    truth_column: str
    metric: str
    description: str  # Markdown
    formula: str = field(repr=False)  # plain text
    positive: str | None = None


@dataclass(frozen=True)
class Setting:
    title: str
    default: float
    least: float
    most: float

    def check(self, value: float) -> None:
        if not self.least <= value <= self.most:
            message = _(
                "{title} must be from {least:,} to {most:,}, not {value:,}.",
                title=self.title,
                least=self.least,
                most=self.most,
                value=value,
            )
            raise Refusal(Fault("bad_setting", message))


NOISE = Setting(_("The noise level"), 1, 0.25, 4)


@dataclass(frozen=True)
class Generator:
    """`summary` is for the instructor who chooses; `story` and `columns` are for students."""

    name: str
    title: str
    summary: str
    target: str
    rows: Setting
    story: str
    columns: dict[str, str] = field(hash=False)
    world: Callable[[Draws, float], World] = field(repr=False)
    noise: Setting = NOISE
    is_binary: bool = False

    @property
    def metric(self) -> str:
        return "brier" if self.is_binary else "mse"

    @property
    def description(self) -> str:
        lines = [f"| `{name}` | {meaning} |" for name, meaning in self.columns.items()]
        heading = _("| Column | Meaning |")
        note = _("The data is simulated, so it can't be looked up. Not every column need matter.")
        return "\n".join([self.story, "", note, "", heading, "|---|---|", *lines, ""])


def _rows(default: int, least: int) -> Setting:
    return Setting(_("The number of rows"), default, least, 1_000_000)


_ALL = (
    Generator(
        name="wages",
        title=_("Wage equation"),
        summary=_("Log wages, concave in experience, with a diploma effect and one useless variable."),
        target="log_wage",
        rows=_rows(5000, 30),
        story=_("Predict each worker's log hourly wage from their schooling and working life."),
        columns={
            "education": _("Years of schooling"),
            "experience": _("Years in work"),
            "union": _("1 for a union member"),
            "city": _("1 if they live in a city"),
            "region": _("North, south, east or west"),
            "siblings": _("Number of brothers and sisters"),
            "log_wage": _("The natural logarithm of the hourly wage: the target"),
        },
        world=worlds.wages,
    ),
    Generator(
        name="claims",
        title=_("Motor claims"),
        summary=_("About 9% of policies claim. A plain logit misses a curve and an interaction."),
        target="claim",
        is_binary=True,
        rows=_rows(20_000, 500),
        story=_("An insurer sets each premium from the probability of a claim in the year. Predict it."),
        columns={
            "driver_age": _("The main driver's age, in years"),
            "vehicle_age": _("The vehicle's age, in years"),
            "power": _("Engine power, in kilowatts"),
            "vehicle_value": _("Market value, in thousands"),
            "distance": _("Thousands of kilometres driven a year"),
            "area": _("City, town or country"),
            "fuel": _("Petrol or diesel"),
            "claim": _("1 if there was a claim: the target"),
        },
        world=worlds.claims,
    ),
    Generator(
        name="curve",
        title=_("One-variable curve"),
        summary=_(
            "A polynomial of secret degree, from 3 to 6: too low a degree underfits, too high overfits."
        ),
        target="y",
        rows=_rows(2000, 30),
        story=_(
            "Predict `y` from `x`. A smooth curve lies under the noise: how flexible should your fit be?"
        ),
        columns={"x": _("A number from −2 to 2"), "y": _("The target")},
        world=worlds.curve,
    ),
)
GENERATORS = {generator.name: generator for generator in _ALL}


def get_generator(name: str) -> Generator:
    if name not in GENERATORS:
        message = _(
            "There is no generator {name}. There are {generators}.",
            name=quote(name),
            generators=listing(list(GENERATORS)),
        )
        raise Refusal(Fault("unknown_generator", message))
    return GENERATORS[name]


def generate(name: str, *, rows: int, noise: float = 1.0, seed: int) -> Simulated:
    """Draws a table. Whoever knows the seed knows the truth: take it from `secrets.randbits(128)`."""
    generator = get_generator(name)
    generator.rows.check(rows)
    generator.noise.check(noise)
    draws = Draws(seed, f"competition/{name}")
    world = generator.world(draws.within("truth"), noise)
    x = world.features(draws.within("features"), rows)
    truth = world.truth(x)
    return Simulated(
        csv=columns_csv({**x, generator.target: world.outcomes(draws, truth), TRUTH_COLUMN: truth}),
        target=generator.target,
        truth_column=TRUTH_COLUMN,
        metric=generator.metric,
        description=generator.description,
        formula=world.formula(generator.target),
        positive="1" if world.spread is None else None,
    )


def columns_csv(columns: Columns) -> bytes:
    cells = [pa.array(values) if values.dtype.kind == "U" else as_text(values) for values in columns.values()]
    return table_csv(pa.table(cells, list(columns)))
