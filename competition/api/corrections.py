from datetime import datetime

from ninja import Field, File, Form, Schema, UploadedFile

from competition.api.auth import Request, Router
from competition.api.schemas import Input, with_settings
from competition.core.uploads import take_upload, takes_uploads
from competition.corrections import actions
from competition.corrections.models import Correction
from competition.corrections.previews import (
    CorrectionPreview,
    CorrectionStage,
    applied_corrections,
    pending_correction,
)
from competition.hosting.access import Access
from competition.hosting.plan import CORRECTABLE

router = Router(tags=["Corrections"])

_ALL = "/competitions/{slug:slug}/corrections"


@with_settings(CORRECTABLE)
class NewCorrection(Input):
    """What is not sent stays as it is."""

    positive: str = ""
    side_metrics: list[str] = Field(default_factory=list, description="Send one empty value for none")
    note: str = Field("", description="Students read it after the switch")
    switch: bool = Field(False, description="Switch as soon as everything is rescored, with no preview")
    confirmed: bool = Field(False, description="Go ahead after a 409 `needs_confirming`")


class InHandOut(Schema):
    id: int
    summary: str
    note: str
    automatic: bool
    status: CorrectionStage
    progress: float
    message: str
    preview: CorrectionPreview | None = Field(description="Once it is ready")


class CorrectionOut(Schema):
    summary: str
    note: str
    switched_at: datetime


class Corrections(Schema):
    items: list[CorrectionOut] = Field(description="Those in force, newest first")
    in_hand: InHandOut | None = Field(description="Always null for students")


def _corrections_out(access: Access) -> dict[str, list[Correction] | dict[str, object] | None]:
    in_hand = pending_correction(access) if access.is_staff else None
    return {
        "in_hand": vars(in_hand.correction) | vars(in_hand) if in_hand else None,
        "items": applied_corrections(access),
    }


@router.get(_ALL, response=Corrections)
def list_corrections(request: Request, access: Access) -> object:
    return _corrections_out(access)


@router.post(_ALL, response={202: Corrections})
@takes_uploads()
def start_correction(
    request: Request, access: Access, body: Form[NewCorrection], solution: File[UploadedFile | None] = None
) -> object:
    """Rescore under another solution or metric. Nothing changes for students until the switch."""
    sent = body.model_dump(exclude_unset=True, exclude={"note", "switch", "confirmed"})
    if "side_metrics" in sent:
        sent["side_metrics"] = list(filter(None, body.side_metrics))
    content = None if solution is None else take_upload(request, solution).content
    actions.start_correction(access, sent, content, body.note, body.switch, body.confirmed)
    return _corrections_out(access)


@router.post(_ALL + "/{int:correction_id}/switch", response=Corrections)
def switch_to_correction(request: Request, access: Access, correction_id: int) -> object:
    """At once if it is ready, and otherwise as soon as it is."""
    actions.switch(access, correction_id)
    return _corrections_out(access)


@router.post(_ALL + "/{int:correction_id}/retry", response=Corrections)
def retry_correction(request: Request, access: Access, correction_id: int) -> object:
    """Go on with a rescoring that failed."""
    actions.retry(access, correction_id)
    return _corrections_out(access)


@router.delete(_ALL + "/{int:correction_id}", response={204: None})
def discard_correction(request: Request, access: Access, correction_id: int) -> None:
    actions.discard(access, correction_id)
