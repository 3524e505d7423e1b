"""Cloning a league, exporting it as files, and making one from them."""

from datetime import timedelta

from django.db import transaction
from django.http import FileResponse
from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.definitions import parse, validated
from competition.api.hand_ins import HandInIn
from competition.api.leagues import LEAGUE, LeagueOut, LeagueSettings, league_out
from competition.api.schemas import FILE_ANSWER, Input
from competition.cloning import actions as cloning
from competition.core.uploads import take_upload, takes_uploads
from competition.courses.access import course_access
from competition.grading.actions import save_scheme
from competition.grading.scheme import Scheme
from competition.handins.actions import add_hand_in
from competition.hosting.access import competition_access
from competition.leagues.access import LeagueAccess
from competition.leagues.actions import create_league
from competition.rounds.exporting import export_league

router = Router(tags=["Leagues"])


class LeagueDefinition(LeagueSettings):
    rounds: list[str]
    hand_ins: list[HandInIn] = Field(default_factory=list)
    grading: Scheme = Scheme()


class LeaguePlacing(Schema):
    rounds: str = Field(pattern=r"^[-\w,]+$", description="The drafts' slugs in order, with commas between")
    shift_days: int = Field(0, ge=-cloning.MAX_DAYS, le=cloning.MAX_DAYS)


class LeagueCloneIn(Input):
    days: int = Field(description="How far to move every date. Times stay the same on the clock")
    course: str = Field("", pattern=r"^[-\w]*$", description="A slug; by default the same course")


class LeagueCloneOut(LeagueOut):
    warnings: list[str]


@router.post(f"{LEAGUE}/clone", response={201: LeagueCloneOut})
def clone_league(request: Request, access: LeagueAccess, body: LeagueCloneIn) -> object:
    """A league with the same settings and grading scheme, and a draft of each round."""
    into = course_access(request.auth, body.course or access.course.slug)
    clone, warnings = cloning.clone_league(access, into, body.days)
    return league_out(clone) | {"warnings": warnings}


@router.get(f"{LEAGUE}/export", openapi_extra=FILE_ANSWER)
def export(request: Request, access: LeagueAccess) -> FileResponse:
    """For instructors: a zip of `league.toml` and each round's files, with their solutions."""
    return export_league(access).response()


@router.post("/league-files", response={201: LeagueOut}, summary="Create League From File")
@takes_uploads()
def create_from_file(request: Request, body: Form[LeaguePlacing], definition: File[UploadedFile]) -> object:
    """A league from the TOML file `definition`, of drafts that `/competition-files` made of its rounds."""
    rounds = [competition_access(request.auth, slug) for slug in body.rounds.split(",")]
    rounds[0].require_instructor()
    toml, shift = take_upload(request, definition), timedelta(days=body.shift_days)
    wanted = validated(LeagueDefinition, parse(toml.content, toml.filename), rounds[0].course.zone, shift)
    with transaction.atomic():
        access = create_league(
            rounds, **wanted.model_dump(exclude_unset=True, exclude={"rounds", "hand_ins", "grading"})
        )
        for one in wanted.hand_ins:
            add_hand_in(access, one.model_dump(exclude_unset=True))
        save_scheme(access, wanted.grading)
    return league_out(access)
