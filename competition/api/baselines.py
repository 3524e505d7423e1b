from ninja import Field, Router, Schema, Status

from competition.api.auth import Request
from competition.api.errors import answers
from competition.api.schemas import Input
from competition.baselines import actions
from competition.baselines.table import BaselineState, baseline_rows
from competition.grading import baseline_changes
from competition.hosting.access import Access, competition_access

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


class Baselines(Schema):
    items: list[BaselineOut]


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


@router.get("/competitions/{slug:slug}/baselines", response=answers(200, Baselines))
def list_baselines(request: Request, slug: str) -> object:
    """For staff, all that suit the task, fitted or not. For students, those on the leaderboard."""
    return _baselines(competition_access(request.auth, slug))


@router.post("/competitions/{slug:slug}/baselines", response=answers(202, Baselines))
def fit_baselines(request: Request, slug: str, body: FitRequest) -> Status[object]:
    """Fitting one again that grades depend on gets 409 `needs_confirming`, unless it is `confirmed`."""
    access = competition_access(request.auth, slug)
    baseline_changes.fit_baselines(access, **body.model_dump())
    return Status(202, _baselines(access))


@router.post("/competitions/{slug:slug}/refit-baselines", response=answers(202, Baselines))
def refit_baselines(request: Request, slug: str) -> Status[object]:
    """Those that are `stale`."""
    access = competition_access(request.auth, slug)
    actions.refit_stale(access)
    return Status(202, _baselines(access))


@router.put(
    "/competitions/{slug:slug}/baselines/{int:submission}/visibility", response=answers(200, Baselines)
)
def show_baseline(request: Request, slug: str, submission: int, body: Visibility) -> object:
    access = competition_access(request.auth, slug)
    actions.show_baseline(access, submission, body.shown)
    return _baselines(access)


@router.delete("/competitions/{slug:slug}/baselines/{slug:name}", response=answers(204))
def remove_baseline(request: Request, slug: str, name: str, confirmed: bool = False) -> Status[None]:
    """On a draft, this also keeps publishing from fitting it. One that grades depend on takes `confirmed`."""
    baseline_changes.remove_baseline(competition_access(request.auth, slug), name, confirmed=confirmed)
    return Status(204, None)
