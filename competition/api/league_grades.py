"""A league's grades, under the same routes as a competition's."""

from django.http import FileResponse

from competition.api.auth import Request, Router
from competition.api.grades import (
    AdjustmentIn,
    GradebookOut,
    OverrideIn,
    OwnGradeOut,
    PreviewOut,
    gradebook_out,
    preview_out,
)
from competition.api.leagues import LEAGUE
from competition.api.lms import GradeSending
from competition.api.schemas import FILE_ANSWER, AsObject, Items
from competition.grading import actions, exports, queries
from competition.grading.baselines import resolved
from competition.grading.presets import Preset, presets_for
from competition.grading.scheme import Scheme
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import first_competition
from competition.lms.actions import send_grades, stop_sending
from competition.lms.queries import GradeReturn, sending

router = Router(tags=["Leagues"])


@router.get(f"{LEAGUE}/grades", response=GradebookOut)
def get_gradebook(request: Request, access: LeagueAccess) -> object:
    """For staff: every enrolled student's grade, from the rounds revealed so far."""
    return gradebook_out(access, queries.gradebook(access))


@router.get(f"{LEAGUE}/grades/scheme", response=Scheme)
def get_scheme(request: Request, access: LeagueAccess) -> Scheme:
    access.require_staff()
    return resolved(queries.scheme_of(access.league), first_competition(access.league))


@router.put(f"{LEAGUE}/grades/scheme", response=Scheme)
def save_scheme(request: Request, access: LeagueAccess, body: Scheme) -> Scheme:
    """Parts that use scores apply to the standing, and `taking_part` counts every round's files."""
    return actions.save_scheme(access, body)


@router.post(f"{LEAGUE}/grades/preview", response=PreviewOut)
def preview_scheme(request: Request, access: LeagueAccess, body: Scheme, resample: bool = False) -> object:
    return preview_out(access, body, resample)


@router.get(f"{LEAGUE}/grades/presets", response=Items[AsObject[Preset]])
def list_presets(request: Request, access: LeagueAccess) -> object:
    return {"items": presets_for(access)}


@router.put(f"{LEAGUE}/grades/adjustments/{{int:user_id}}", response={204: None})
def adjust_grade(request: Request, access: LeagueAccess, user_id: int, body: AdjustmentIn) -> None:
    actions.adjust_grade(access, user_id, body.share, body.points, body.reason)


@router.delete(f"{LEAGUE}/grades/adjustments/{{int:user_id}}", response={204: None})
def remove_adjustment(request: Request, access: LeagueAccess, user_id: int) -> None:
    actions.remove_adjustment(access, user_id)


@router.put(f"{LEAGUE}/grades/overrides/{{int:user_id}}", response={204: None})
def override_grade(request: Request, access: LeagueAccess, user_id: int, body: OverrideIn) -> None:
    actions.override_grade(access, user_id, body.points, body.reason)


@router.delete(f"{LEAGUE}/grades/overrides/{{int:user_id}}", response={204: None})
def remove_override(request: Request, access: LeagueAccess, user_id: int) -> None:
    actions.remove_override(access, user_id)


@router.post(f"{LEAGUE}/grades/release", response={204: None})
def release_grades(request: Request, access: LeagueAccess) -> None:
    """Once every round that is published, or set to be, has been revealed."""
    actions.release_grades(access)


@router.delete(f"{LEAGUE}/grades/release", response={204: None})
def withdraw_grades(request: Request, access: LeagueAccess) -> None:
    actions.withdraw_grades(access)


@router.get(f"{LEAGUE}/grades.csv", openapi_extra=FILE_ANSWER)
def export_grades(
    request: Request, access: LeagueAccess, layout: exports.ExportFormat = exports.ExportFormat.FULL
) -> FileResponse:
    return exports.grades_csv(access, layout).response()


@router.get(f"{LEAGUE}/grade", response=OwnGradeOut)
def get_own_grade(request: Request, access: LeagueAccess) -> object:
    own = queries.own_grade(access)
    return vars(own) | {"report": None, "released_at": own.release and own.release.released_at}


@router.get(f"{LEAGUE}/lms-grades", response=GradeReturn)
def lms_grades(request: Request, access: LeagueAccess) -> GradeReturn:
    return sending(access)


@router.post(f"{LEAGUE}/lms-grades", response={202: GradeReturn})
def send_lms_grades(request: Request, access: LeagueAccess, body: GradeSending) -> GradeReturn:
    send_grades(access, body.everyone)
    return sending(access)


@router.delete(f"{LEAGUE}/lms-grades", response={204: None})
def stop_lms_grades(request: Request, access: LeagueAccess) -> None:
    stop_sending(access)
