"""A drawn table, as the plan of a competition and as what its `Simulation` keeps."""

from typing import Any

from competition.core.storage import store
from competition.hosting.plan import Plan, Source
from scoring.simulation import Simulated

_FILENAME = "simulated.csv"
_NOT_DRAWN = b"Note\nNothing has been drawn yet\n"


def with_table(plan: Plan, drawn: Simulated) -> tuple[Plan, dict[str, Any]]:
    """Also gives field values for the `Simulation`."""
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
