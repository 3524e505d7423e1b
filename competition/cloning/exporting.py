"""A competition as `competition.toml` and the files that it names."""

import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import tomli_w

from competition.baselines.queries import choices_of, fits_of
from competition.cloning.data import kept_plan
from competition.core.downloads import Download, Member
from competition.core.storage import read_stored
from competition.grading.baselines import portable
from competition.grading.hand_ins import with_hand_in_titles
from competition.grading.queries import scheme_of
from competition.handins.copying import hand_in_tables
from competition.handouts.copying import exported_handouts
from competition.hosting.access import Access
from competition.hosting.models import RULES, TEAM_RULES, Competition
from competition.hosting.plan import AUTOMATIC_METRIC, Plan, Source
from competition.hosting.queries import ready_dataset
from competition.hosting.unused_settings import without_unused
from competition.leagues.subjects import Subject, first_competition
from competition.simulations.models import Simulation
from competition.simulations.queries import simulation_of
from scoring.language import _
from scoring.settings import values_of
from scoring.sides import side_metrics
from scoring.structure import Split

FILE_FORMAT = 2  # release 0.1.0 wrote no number

_WARNING = _(
    "These files hold the solution and the seed. Keep them from students, and out of public repositories."
)
_CORRECTED = _("It was corrected, so its data is the files that students had, with the solution in force.")
_FORMULA_LOST = _("The simulated data is given as it was drawn, without the formula of its true model.")


def export_competition(access: Access) -> Download:
    return Download.of_archive(f"{access.competition.slug}.zip", competition_files(access))


def competition_files(access: Access) -> list[Member]:
    """The same competition gives the same files, so that a repository shows only real changes."""
    access.require_instructor()
    competition = access.competition
    plan, simulation, notes = _plan_in_force(competition)
    plan = without_unused(plan, competition.scoring.task)
    open_metric = competition.scoring.metric_name if competition.published_at else AUTOMATIC_METRIC
    rules = values_of(competition, RULES)
    texts = {name: text for name, each in RULES.items() if each.lines and (text := rules.pop(name))}
    recipe, structure = _split_as_made(plan)
    sources, origin = plan.sources, None
    if simulation:
        origin = dict(sorted(simulation.origin.items()))
        sources = {"data": origin.pop("source")} if "source" in origin else {}
        recipe = {name: value for name, value in recipe.items() if name not in simulation.roles}
    names = {role: _filename(role, sources[role]) for role in sorted(sources, reverse=True)}
    handout_keys, handouts, left_out = exported_handouts(access)
    document = {
        "format": FILE_FORMAT,
        **rules,
        **{f"{name}_file": f"{name}.md" for name in texts},
        "metric": plan.metric or open_metric,
        **plan.parameters,
        "target_metrics": plan.target_metrics or None,
        "target_weights": plan.target_weights or None,
        "side_metrics": _side_metrics(competition, plan),
        "ladder": plan.ladder,
        **names,
        **{name: value for name, value in recipe.items() if value not in ("", [])},
        **handout_keys,
        "structure": structure,
        "simulation": origin,
        "teams": values_of(competition, TEAM_RULES),
        "baselines": _baselines(competition),
        "hand_ins": hand_in_tables(competition),
        "grading": grading_table(competition),
    }
    header = "".join(f"# {' '.join(line.split())}\n" for line in (_WARNING, *notes, *left_out))
    toml = tomli_w.dumps(for_toml(document, access.course.zone))
    members: list[Member] = [("competition.toml", f"{header}\n{toml}".encode())]
    members += [(f"{name}.md", text.encode()) for name, text in texts.items()]
    members += [(name, read_stored(sources[role]["key"])) for role, name in names.items()]
    return [*members, *handouts]


def _split_as_made(plan: Plan) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The recipe's keys and the structure's, which leave nothing for a later release to decide otherwise."""
    recipe, made = plan.recipe.to_json(), plan.recipe.made
    assert made is not None
    del recipe["made"]
    if recipe.pop("more_targets"):
        recipe["target"] = plan.recipe.targets
    is_plain = not (made.unit_columns or made.time_columns or made.split.needs_column)
    is_dealt = plan.is_one_table and not plan.is_later
    if plan.recipe.split == Split.AUTOMATIC and (is_dealt or is_plain):
        recipe["split"] = str(made.split if is_dealt else Split.ROWS)
    stated = ("weight_column", "exposure_column", "horizon")
    found = {key: value for key, value in made.to_json().items() if key not in stated}
    return recipe, None if is_plain else found


def for_toml(value: Any, zone: ZoneInfo) -> Any:
    """The value without None, which TOML lacks, and with times on the course's clocks."""
    match value:
        case dict():
            return {key: for_toml(inner, zone) for key, inner in value.items() if inner is not None}
        case list() | tuple():
            return [for_toml(inner, zone) for inner in value]
    return value.astimezone(zone) if isinstance(value, datetime) else value


def _plan_in_force(competition: Competition) -> tuple[Plan, Simulation | None, list[str]]:
    """The instructor's own sources wherever preparing them again gives what is in force now."""
    now, first = competition.scoring, ready_dataset(competition).scorings.earliest("pk")
    plan, simulation = Plan.of(now), simulation_of(competition)
    lost = [_FORMULA_LOST] if simulation else []
    if any(
        getattr(now, name) != getattr(first, name) for name in ("solution", "metric_name", "target_metrics")
    ):
        kept = kept_plan(competition)
        kept = replace(kept, recipe=replace(kept.recipe, seed=plan.recipe.seed))
        return kept, None, [_CORRECTED, *lost]
    if simulation and _is_as_drawn(simulation, asdict(plan.recipe)):
        return plan, simulation, []
    return plan, None, lost


def _side_metrics(competition: Competition, plan: Plan) -> tuple[str, ...] | None:
    """None for the usual ones of a draft's automatic metric, so that they follow its target too."""
    usual = tuple(side.name for side in side_metrics(competition.scoring.metric, competition.scoring.task))
    is_open = not (plan.metric or competition.published_at) and plan.side_metrics == usual
    return None if is_open or competition.scoring.task.targets else plan.side_metrics


def _is_as_drawn(simulation: Simulation, recipe: Mapping[str, Any]) -> bool:
    """One seed draws the table and splits it, until a draft's choices are edited."""
    drawn_with = simulation.roles | {"seed": int(simulation.seed)}
    return all(recipe[name] == value for name, value in drawn_with.items())


def _filename(role: str, source: Source) -> str:
    ending = re.search(r"(\.csv|\.tsv)?\.[a-z0-9]{1,8}$", source["filename"].lower())
    return role + (ending[0] if ending else "")


def _baselines(competition: Competition) -> dict[str, dict[str, Any]]:
    shown = {name: fit.submission.on_board for name, fit in fits_of(competition).items() if fit.submission}
    return {
        name: {"wanted": choice.wanted, "shown": shown.get(name, choice.shown), "seconds": choice.seconds}
        for name, choice in sorted(choices_of(competition).items())
    }


def grading_table(subject: Subject) -> dict[str, Any] | None:
    scheme = portable(with_hand_in_titles(scheme_of(subject), subject), first_competition(subject))
    parts = [{"kind": part.kind} | part.model_dump() for part in scheme.parts]
    return {"cap": scheme.cap, "parts": parts} if parts else None
