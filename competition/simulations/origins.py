"""The two ways to draw a table with a known truth, and the plan of a competition on that table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from competition.core.refusals import Invalid
from competition.core.storage import store
from competition.hosting.drafts import read_if_small
from competition.hosting.plan import Plan, Source, usual_metric
from competition.hosting.reading import read_sources
from scoring.language import _
from scoring.matching import infer_task
from scoring.matching.targets import column_named
from scoring.reading import Table, peek_table
from scoring.simulation import REDRAW_MODELS, Simulated, check_redraw, generate, get_generator, redraw
from scoring.task import Task

# As many as take about a second to draw and prepare.
_QUICK_ROWS = 100_000


@dataclass(frozen=True)
class GeneratorOrigin:
    generator: str
    rows: int
    noise: float = 1.0

    @property
    def is_quick(self) -> bool:
        return self.rows <= _QUICK_ROWS

    @property
    def text(self) -> str:
        title = get_generator(self.generator).title
        return _(
            "the generator “{title}”, with {rows:,} rows and noise level {noise:g}",
            title=title,
            rows=self.rows,
            noise=self.noise,
        )

    def check(self) -> None:
        generator = get_generator(self.generator)
        generator.rows.check(self.rows)
        generator.noise.check(self.noise)

    def draw(self, seed: int) -> Simulated:
        return generate(self.generator, rows=self.rows, noise=self.noise, seed=seed)


@dataclass(frozen=True)
class RedrawOrigin:
    source: Source
    target: str
    model: str
    positive: str | None = None
    drop: Sequence[str] = ()

    is_quick = False

    @property
    def text(self) -> str:
        return _(
            "a model ({model}) of “{target}” in {file}",
            model=REDRAW_MODELS[self.model],
            target=self.target,
            file=self.source["filename"],
        )

    def check(self) -> None:
        """In full for a small table. Of a large one only the column names: its job finds the rest."""
        if self.model not in REDRAW_MODELS:
            raise Invalid(
                _("Choose one of the models {models}.", models=", ".join(REDRAW_MODELS)),
                "model",
            )
        sources = {"data": self.source}
        first_rows = read_sources(sources, settings.LIMITS, peek_table)["data"]
        for name in (self.target, *self.drop):
            column_named(first_rows, name)
        if table := read_if_small(self.source):
            check_redraw(table, self.target, self._task(table), self.model, drop=self.drop)

    def require_positive_used(self) -> None:
        table = read_if_small(self.source) if self.positive else None
        if table and not self._task(table).positive:
            raise Invalid(_("Only a target with two classes has a positive class."), "positive")

    def draw(self, seed: int) -> Simulated:
        table = read_sources({"data": self.source}, settings.LIMITS)["data"]
        return redraw(table, self.target, self._task(table), self.model, drop=self.drop, seed=seed)

    def _task(self, table: Table) -> Task:
        """The task, by the column and not the metric: 0 and 1 stay classes even under squared error."""
        metric = usual_metric(table, self.target)
        return infer_task(table, self.target, "id", metric, self.positive)


Origin = GeneratorOrigin | RedrawOrigin


def origin_from_json(stored: dict[str, Any]) -> Origin:
    return GeneratorOrigin(**stored) if "generator" in stored else RedrawOrigin(**stored)


_FILENAME = "simulated.csv"
_NOT_DRAWN = b"Note\nNothing has been drawn yet\n"


def with_table(plan: Plan, drawn: Simulated) -> tuple[Plan, dict[str, Any]]:
    """The plan with the drawn table as its data, and field values for the `Simulation`."""
    key = store(drawn.csv)
    roles: dict[str, Any] = {
        "target": drawn.target,
        "truth_column": drawn.truth_column,
        "positive": drawn.positive,
    }
    plan = plan.choosing(sources={"data": Source(key=key, filename=_FILENAME)}, **roles)
    return plan, {"table": key, "roles": roles, "formula": drawn.formula}


def stand_in() -> Source:
    """A draft's table until its job is done. The instructor's own is never one, so it can't be published."""
    return Source(key=store(_NOT_DRAWN), filename=_FILENAME)
