from typing import Any

from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.competition_schemas import CompetitionOut, NewCompetition, competition_out
from competition.core.refusals import Invalid
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import course_access
from competition.hosting.access import Access
from competition.hosting.plan import Plan, store_sources
from competition.publishing.actions import split_changes
from competition.simulations.actions import create_simulated
from competition.simulations.origins import GeneratorOrigin, Origin, RedrawOrigin
from competition.simulations.queries import TrueModel, truth_of
from scoring.language import _
from scoring.simulation import GENERATORS, NOISE, REDRAW_MODELS, get_generator

router = Router(tags=["Known truth"])


class RangeOut(Schema):
    default: float
    least: float
    most: float


class GeneratorOut(Schema):
    name: str
    title: str
    summary: str
    target: str
    metric: str
    rows: RangeOut
    noise: RangeOut


class Generators(Schema):
    items: list[GeneratorOut]
    redraw_models: list[str]


class NewSimulation(NewCompetition):
    metric: str = Field("", description="Left out: `mse`, or `brier` for two classes")
    generator: str = ""
    rows: int = Field(0, description="For a generator. Left out: its default")
    noise: float = Field(NOISE.default, description="For a generator")
    model: str = Field(
        "linear", description="For the file `data`: the model that its `target` is redrawn from"
    )


@router.get("/generators", response=Generators)
def list_generators(request: Request) -> object:
    return {"items": list(GENERATORS.values()), "redraw_models": list(REDRAW_MODELS)}


@router.post("/simulations", response={201: CompetitionOut})
@takes_uploads()
def create_simulation(
    request: Request, body: Form[NewSimulation], data: File[UploadedFile | None] = None
) -> object:
    """A draft with a known truth, from a `generator` or from the file `data` with `target`."""
    chosen = body.sent()
    course = course_access(request.auth, chosen.pop("course"))
    course.require_instructor()
    origin = _origin(request, body, chosen, data)
    plan, settings = split_changes(Plan(), chosen)
    return competition_out(create_simulated(course, origin, plan, **settings))


def _origin(
    request: Request, body: NewSimulation, chosen: dict[str, Any], data: UploadedFile | None
) -> Origin:
    """Takes its own fields out of `chosen`."""
    if bool(body.generator) == (data is not None):
        raise Invalid(_("Send either “generator”, or a table as “data” with its “target”."), "generator")
    of_generator, of_table = {"generator", "rows", "noise"}, {"target", "model", "positive", "drop"}
    foreign = (of_table if body.generator else of_generator) | {"truth_column"}
    if unusable := sorted(foreign & chosen.keys()):
        raise Invalid(
            _("Leave out what doesn't apply to this simulation: {unusable}.", unusable=", ".join(unusable)),
            unusable[0],
        )
    sent = {name: chosen.pop(name) for name in (of_generator | of_table) & chosen.keys()}
    if data is None:
        return GeneratorOrigin(**{"rows": int(get_generator(body.generator).rows.default), **sent})
    target, *others = sent.get("target") or [""]
    if others:
        raise Invalid(_("A simulation draws one target. Name only one."), "target")
    source = store_sources({"data": take_upload(request, data)})["data"]
    return RedrawOrigin(source, target, body.model, sent.get("positive"), list(sent.get("drop", ())))


@router.get("/competitions/{slug:slug}/true-model", response=TrueModel)
def get_true_model(request: Request, access: Access) -> object:
    """For students, 403 until the reveal. 404 if Podium did not simulate the data."""
    return truth_of(access)
