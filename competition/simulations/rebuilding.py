from competition.core.storage import store
from competition.simulations.models import Simulation
from competition.simulations.origins import origin_from_json


def rebuild_draws(key: str) -> None:
    """Draw a damaged simulated table again, from the same seed."""
    if simulation := Simulation.objects.filter(table=key).exclude(formula="").first():
        store(origin_from_json(simulation.origin).draw(int(simulation.seed)).csv)
