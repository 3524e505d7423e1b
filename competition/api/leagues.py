from datetime import datetime

from django.http import FileResponse
from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.schemas import FILE_ANSWER, AsObject, Input, Items, Output, with_settings
from competition.core.refusals import Invalid
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.queries import courses_of
from competition.hosting.access import competition_access
from competition.hosting.plan import store_sources
from competition.hosting.timeline import Phase
from competition.leagues import actions
from competition.leagues.access import LeagueAccess, in_league
from competition.leagues.display import member_names, rules_in_words, standing_csv
from competition.leagues.models import LEAGUE_SETTINGS, MAX_ROUNDS, Round
from competition.leagues.queries import RoundDue, leagues_in, round_due
from competition.leagues.standing import RoundResult, league_standing
from competition.rounds import making
from scoring.language import _
from scoring.settings import values_of

router = Router(tags=["Leagues"])

LEAGUE = "/leagues/{slug:slug}"


@with_settings(LEAGUE_SETTINGS)
class LeagueSettings(Input):
    pass


class Rolling(Input):
    rounds: int
    horizon: int | None = Field(None, description="Periods in each round; by default the draft's, or 1")
    days: int = Field(making.USUAL_DAYS, description="Between deadlines")


class LeagueIn(LeagueSettings):
    rounds: list[str] = Field(
        min_length=1, max_length=MAX_ROUNDS, description="Competitions' slugs. All but the first are drafts"
    )
    rolling: Rolling | None = Field(None, description="Cuts the table of the one draft into rolling rounds")


class RoundOut(Schema):
    number: int
    slug: str
    title: str
    phase: Phase
    deadline: datetime
    automatic: bool = Field(description="A draft that is published when the earlier rounds are over")
    hold: str = Field(description="Why it was not")


@with_settings(LEAGUE_SETTINGS)
class LeagueOut(Schema):
    slug: str
    course: str
    rules: list[str]
    rounds: list[RoundOut]
    due: RoundDue | None = Field(description="The round to work on next")


class NextRoundIn(Schema):
    days: int | None = Field(None, description="After the last round's times; by default as many as before")
    test_from: str = Field("", max_length=40, description="Needed if the last round was cut at a date")
    publish: bool = Field(True, description="As soon as the earlier rounds are over, which may be at once")
    outcomes: bool = Field(True, description="Also take from this data the outcomes that closed rounds await")


class NextRoundOut(RoundOut):
    notes: list[str]


class RoundIn(Input):
    automatic: bool


class StandingRowOut(Output):
    rank: int
    team: str
    total: float = Field(description="The mean of the values that are not dropped")
    results: list[AsObject[RoundResult]]
    mine: bool
    members: list[str] | None = Field(description="For staff")


class LeagueStandingOut(Output):
    rank_by: str
    rounds: list[int] = Field(description="Those that count")
    problems: list[str] = Field(description="Why a revealed round doesn't")
    rows: list[StandingRowOut]


def league_out(access: LeagueAccess) -> dict[str, object]:
    access = in_league(access, access.league)  # with its rounds as they are now
    return values_of(access.league, LEAGUE_SETTINGS) | {
        "slug": access.league.slug,
        "course": access.course.slug,
        "rules": rules_in_words(access.league),
        "rounds": [_round_out(access, one) for one in access.rounds],
        "due": round_due(access),
    }


def _round_out(access: LeagueAccess, round_: Round) -> dict[str, object]:
    phase = access.to_round(round_).phase
    return {name: getattr(round_.competition, name) for name in ("slug", "title", "deadline")} | {
        "number": round_.number,
        "phase": phase,
        "automatic": round_.is_automatic and phase is Phase.DRAFT,
        "hold": round_.hold,
    }


@router.get("/leagues", response=Items[LeagueOut])
def list_leagues(request: Request) -> object:
    return {"items": [league_out(access) for access in leagues_in(courses_of(request.auth))]}


@router.post("/leagues", response={201: LeagueOut})
def create_league(request: Request, body: LeagueIn) -> object:
    """A league of existing competitions. Each draft after the first is published when its turn comes."""
    rounds = [competition_access(request.auth, slug) for slug in body.rounds]
    chosen = body.model_dump(exclude_unset=True, exclude={"rounds", "rolling"})
    if not body.rolling:
        return league_out(actions.create_league(rounds, **chosen))
    if len(rounds) > 1:
        raise Invalid(_("Rolling rounds are cut from one draft."), "rounds")
    return league_out(making.cut_into_rounds(rounds[0], **body.rolling.model_dump(), **chosen))


@router.get(LEAGUE, response=LeagueOut)
def get_league(request: Request, access: LeagueAccess) -> object:
    return league_out(access)


@router.patch(LEAGUE, response=LeagueOut)
def change_league(request: Request, access: LeagueAccess, body: LeagueSettings) -> object:
    actions.change_league(access, **body.model_dump(exclude_unset=True))
    return league_out(access)


@router.delete(LEAGUE, response={204: None})
def delete_league(request: Request, access: LeagueAccess) -> None:
    """Its first and published rounds go on as competitions. Its grades and other rounds are deleted."""
    actions.delete_league(access)


@router.post(f"{LEAGUE}/rounds", response={201: NextRoundOut})
@takes_uploads(files=3)
def next_round(
    request: Request,
    access: LeagueAccess,
    body: Form[NextRoundIn],
    data: File[UploadedFile | None] = None,
    train: File[UploadedFile | None] = None,
    test: File[UploadedFile | None] = None,
    solution: File[UploadedFile | None] = None,
) -> object:
    """The last round again, with new data: `data`, or `train`, `test` and any `solution`."""
    access.require_instructor()
    files = {"data": data, "train": train, "test": test, "solution": solution}
    sources = store_sources({role: take_upload(request, file) for role, file in files.items() if file})
    new, notes = making.next_round(access, sources, **body.model_dump())
    return _round_out(access, new) | {"notes": notes}


@router.patch(f"{LEAGUE}/rounds/{{int:number}}", response=LeagueOut)
def change_round(request: Request, access: LeagueAccess, number: int, body: RoundIn) -> object:
    actions.set_automatic(access, number, body.automatic)
    return league_out(access)


@router.get(f"{LEAGUE}/standing", response=LeagueStandingOut)
def get_standing(request: Request, access: LeagueAccess) -> object:
    """From the revealed rounds alone. A row holds the students who have shared every result."""
    standing, people = league_standing(access), member_names(access)
    rows = [
        row._asdict()
        | {"team": row.name, "mine": access.user.pk in row.user_ids}
        | {"members": [people[user][0] for user in row.user_ids] if access.is_staff else None}
        for row in standing.rows
    ]
    return {
        "rank_by": access.league.rank_by,
        "rounds": [one.number for one in standing.rounds],
        "problems": standing.problems,
        "rows": rows,
    }


@router.get(f"{LEAGUE}/standing.csv", openapi_extra=FILE_ANSWER)
def download_standing(request: Request, access: LeagueAccess) -> FileResponse:
    return standing_csv(access).response()
