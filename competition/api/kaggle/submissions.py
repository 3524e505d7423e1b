"""The Kaggle client's calls about a team's submissions."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from competition.api.kaggle import upload_tickets
from competition.api.kaggle.calls import Call, Reply, bearer_of, date, refused, score
from competition.core.refusals import NotAllowed
from competition.core.uploads import RECEIVED_AT, takes_uploads
from competition.hosting.access import Access
from competition.hosting.briefing import why_no_score
from competition.leaderboards.history import SubmissionView, view_of, views_of
from competition.leaderboards.standing import standing_of
from competition.submissions import queries
from scoring.faults import Refusal
from scoring.language import _

_STATUS = {"pending": "PENDING", "awaiting_outcomes": "COMPLETE", "scored": "COMPLETE", "failed": "ERROR"}


def start_submission_upload(call: Call) -> Reply:
    ticket = upload_tickets.issue(
        call.access(), call.token, call.fields.file_name, call.fields.content_length
    )
    # The address that the client came by, since the launcher lets it reach no other.
    return {
        "token": ticket,
        "createUrl": call.request.build_absolute_uri(reverse("kaggle-upload", args=[ticket])),
    }


@csrf_exempt  # the ticket is the only credential
@require_http_methods(["PUT"])
@takes_uploads(is_submission=True)
def upload(request: HttpRequest, ticket: str) -> HttpResponse:
    """200 for a refused file too: the client would hide the reason, which it shows for the next call."""
    try:
        upload_tickets.redeem(ticket, request.read(), request.META.get(RECEIVED_AT) or timezone.now())
    except Refusal as refusal:
        return refused(refusal)
    return HttpResponse()


def create_submission(call: Call) -> Reply:
    access = call.access()
    submission, notes = upload_tickets.collect(
        access, call.fields.blob_file_tokens, call.fields.submission_description
    )
    lines = [
        _("Submitted to {slug}.", slug=access.competition.slug),
        *(_("Note: {note}", note=note) for note in notes),
        *([] if access.is_revealed else filter(None, [why_no_score(access.competition.scoring)])),
    ]
    return {"ref": submission.pk, "message": "".join(f"{line}\n" for line in lines)}


def get_submission_limits(call: Call) -> Reply:
    access = call.access()
    if access.is_staff:
        raise NotAllowed(_("Staff have no quota."))
    standing = standing_of(access)
    quota = standing.quota
    return {
        "numToday": quota.used_today,
        "numTotal": quota.used_in_all,
        "numAllowedNow": quota.remaining if standing.can_upload else 0,
        "limitedByTotal": quota.total_limit is not None
        and quota.total_limit - quota.used_in_all <= quota.remaining,
    }


def get_submission(call: Call) -> Reply:
    access, submission = queries.find_submission(call.user, call.fields.ref)
    return _submission(access, view_of(access, submission))


def list_submissions(call: Call) -> Reply:
    access = call.access()
    views = views_of(access, queries.own_submissions(access))
    if call.fields.group == "SUBMISSION_GROUP_SUCCESSFUL":
        views = [view for view in views if not _error(view) and view.is_accepted]
    elif call.fields.group == "SUBMISSION_GROUP_SELECTED":
        views = [view for view in views if view.is_final]
    _sort(access, views, call.fields.sort_by.removeprefix("SUBMISSION_SORT_BY_"))
    return call.page_of("submissions", views, lambda view: _submission(access, view))


def _sort(access: Access, views: list[SubmissionView], by: str) -> None:
    def best_first(view: SubmissionView) -> tuple[bool, float]:
        value = view.public_score if by == "PUBLIC_SCORE" else _private_score(access, view)
        return value is None, access.competition.scoring.metric.sort_key(value or 0)

    if by == "NAME":
        views.sort(key=lambda view: view.filename)
    elif by.endswith("_SCORE"):
        views.sort(key=best_first)


def download_submission(call: Call) -> HttpResponseRedirect:
    _, submission = queries.find_submission(call.user, call.fields.submission_id)
    # A teammate chose the name, and the client saves the file under it.
    name = ".".join(filter(None, map(slugify, submission.filename.split(".")))) or "submission"
    return redirect("kaggle-submission", submission.pk, name, permanent=False)


@require_safe
def submission_file(request: HttpRequest, submission_id: int, name: str) -> FileResponse | HttpResponse:
    try:
        _, submission = queries.find_submission(bearer_of(request)[0], submission_id)
    except Refusal as refusal:
        return refused(refusal)
    return queries.original_file(submission).response()


def _submission(access: Access, view: SubmissionView) -> dict[str, Any]:
    error = _error(view)
    return {
        "ref": view.id,
        "fileName": view.filename,
        "totalBytes": view.size,
        "date": date(view.received_at),
        # Kaggle's protocol has no field for lateness.
        "description": f"{view.description} {_('(late)')}".strip() if view.days_late else view.description,
        "status": "ERROR" if error else _STATUS[view.status],
        "errorDescription": error,
        "publicScore": score(view.public_score),
        "privateScore": score(_private_score(access, view)),
        "submittedBy": view.author,
        "teamName": view.team or "",
    }


def _error(view: SubmissionView) -> str:
    if view.invalidated_reason:
        return _("Staff invalidated it: {reason}", reason=view.invalidated_reason)
    if view.status == "failed" or view.is_unscorable:
        return " ".join(view.notes) or _("It can't be scored.")
    return ""


def _private_score(access: Access, view: SubmissionView) -> float | None:
    """The client prints it unasked, and staff's screen may be on a projector."""
    return view.private_score if access.is_revealed else None
