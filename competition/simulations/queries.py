"""Reading where a simulated competition's data came from."""

from dataclasses import dataclass

from competition.core.refusals import Invalid, NotAllowed, NotFound
from competition.hosting.access import Access
from competition.hosting.models import Competition
from competition.hosting.queries import ready_dataset
from competition.simulations.models import Simulation
from competition.simulations.origins import origin_from_json
from scoring.language import _


@dataclass(frozen=True)
class TrueModel:
    """The formula behind simulated data. The origin and the seed are for staff."""

    formula: str
    origin: str | None
    seed: str | None


def simulation_of(competition: Competition) -> Simulation | None:
    """The competition's simulation, or None, as also once a draft has been given other files."""
    key = competition.scoring.dataset.sources.get("data", {}).get("key", "")
    return Simulation.objects.filter(competition=competition, table=key).first()


def is_simulated(competition: Competition) -> bool:
    """Whether Podium drew its data, and so can draw more. A truth column of the instructor's is not that."""
    return simulation_of(competition) is not None


def truth_of(access: Access) -> TrueModel:
    if not (simulation := simulation_of(access.competition)):
        raise NotFound(_("Podium did not simulate this competition's data, so it has no formula to show."))
    if not access.can_see_private:
        raise NotAllowed(_("The true model stays hidden until the reveal."), "not_revealed")
    formula = simulation.formula
    if ready_dataset(access.competition).disguise_key:
        formula += "\n" + _(
            "The files were disguised afterwards: these are the columns' original names and units."
        )
    if not access.is_staff:
        return TrueModel(formula, None, None)
    return TrueModel(formula, origin_from_json(simulation.origin).text, simulation.seed)


def require_truth_in_place(competition: Competition) -> None:
    """Refuses a draft whose edited choices would hand out the truth or make it false."""
    simulation, recipe = simulation_of(competition), competition.scoring.dataset.recipe
    if simulation and any(recipe[name] != value for name, value in simulation.roles.items()):
        roles = simulation.roles
        positive = f"“{roles['positive']}”" if roles["positive"] else _("empty")
        raise Invalid(
            _(
                "This data is simulated. Under “Data and metric”, keep the target “{target}”, the known "
                "truth “{truth_column}” and the positive class {positive}. Otherwise students would get the "
                "truth as a feature, or be shown a false one.",
                target=roles["target"],
                truth_column=roles["truth_column"],
                positive=positive,
            ),
            "truth_column",
        )
