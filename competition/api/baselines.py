from ninja import Field, Schema

from competition.api.auth import Request, Router
from competition.api.schemas import Input, Items
from competition.baselines import actions
from competition.baselines.table import BaselineState, baseline_rows
from competition.grading import baseline_changes
from competition.hosting.access import Access

router = Router(tags=["Baselines"])


class BaselineOut(Schema):
    name: str | None = Field(description="Null for one that staff uploaded")
    title: str
    lesson: str
    state: BaselineState
    problem: str
    submission: int | None
    shown: bool
    stale: bool = Field(
        description="Fitted for an earlier metric: it has no training or cross-validated score"
    )
    tuning: str
    parameters: int | None
    training_score: float | None
    cv_score: float | None
    public_score: float | None
    private_score: float | None = Field(description="Null until the reveal")


class FitRequest(Input):
    names: list[str] | None = Field(
        None, max_length=50, description="Left out: all that lack an up-to-date fit"
    )
    seconds: int = Field(
        actions.DEFAULT_SECONDS, description="The work allowed for each, in seconds of a typical core"
    )
    shown: bool | None = Field(None, description="For those not fitted before")
    confirmed: bool = Field(False, description="Go ahead despite what a 409 warned of")


class Visibility(Input):
    shown: bool


def _baselines(access: Access) -> object:
    return {"items": baseline_rows(access)}


@router.get("/competitions/{slug:slug}/baselines", response=Items[BaselineOut])
def list_baselines(request: Request, access: Access) -> object:
    """For staff, all that suit the task, fitted or not. For students, those on the leaderboard."""
    return _baselines(access)


@router.post("/competitions/{slug:slug}/baselines", response={202: Items[BaselineOut]})
def fit_baselines(request: Request, access: Access, body: FitRequest) -> object:
    """Fitting one again that grades depend on gets 409 `needs_confirming`, unless it is `confirmed`."""
    baseline_changes.fit_baselines(access, **body.model_dump())
    return _baselines(access)


@router.post("/competitions/{slug:slug}/refit-baselines", response={202: Items[BaselineOut]})
def refit_baselines(request: Request, access: Access) -> object:
    """Those that are `stale`."""
    actions.refit_stale(access)
    return _baselines(access)


@router.put("/competitions/{slug:slug}/baselines/{int:submission}/visibility", response=Items[BaselineOut])
def show_baseline(request: Request, access: Access, submission: int, body: Visibility) -> object:
    actions.show_baseline(access, submission, body.shown)
    return _baselines(access)


@router.delete("/competitions/{slug:slug}/baselines/{slug:name}", response={204: None})
def remove_baseline(request: Request, access: Access, name: str, confirmed: bool = False) -> None:
    """On a draft, this also keeps publishing from fitting it. One that grades depend on takes `confirmed`."""
    baseline_changes.remove_baseline(access, name, confirmed=confirmed)
