"""Staff's page for correcting the solution or the metric, and for undoing penalties."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.uploads import take_upload, takes_uploads
from competition.corrections import actions
from competition.corrections.previews import CorrectionPreview, pending_correction
from competition.hosting.access import Access
from competition.submissions.queries import visible_submissions
from competition.web.decorators import competition_page
from competition.web.forms.corrections import CorrectionForm
from competition.web.pages import confirm, done, page_of, render_competition
from scoring.language import _

_MAX_LISTED = 200


@competition_page
@takes_uploads()
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_staff()
    competition = access.competition
    if competition.published_at is None:
        return redirect("manage", competition.slug)
    form = CorrectionForm.of(request, scoring=competition.scoring)
    if form.is_valid():
        with form.showing_refusals():
            file = form.cleaned_data["solution"]
            content = None if file is None else take_upload(request, file).content
            note, confirmed = form.cleaned_data["note"], form.cleaned_data["confirmed"]
            actions.start_correction(access, form.scoring_changes(), content, note, confirmed=confirmed)
            return redirect("corrections", competition.slug)
    in_hand = pending_correction(access)
    invalidated = visible_submissions(access).exclude(invalidated_reason="").select_related("team")
    return render_competition(
        request,
        access,
        "corrections/corrections.html",
        form=form,
        in_hand=in_hand,
        disqualified=competition.teams.exclude(disqualified_reason="").order_by("name"),
        invalidated=invalidated[:_MAX_LISTED],
        **(_preview_context(request, access, in_hand.preview) if in_hand and in_hand.preview else {}),
    )


def _preview_context(request: HttpRequest, access: Access, preview: CorrectionPreview) -> dict[str, Any]:
    is_only_board = not access.competition.scoring.has_public_board
    is_private = request.GET.get("board") == "private" or (is_only_board and access.is_revealed)
    moves = preview.private if is_private else preview.public
    return {
        "is_private": is_private,
        "page": page_of(request, moves),
        "movers": sum(move.rank_before != move.rank_after for move in moves),
        "ranked": sum(not move.baseline for move in moves),
    }


@competition_page
def switch(request: HttpRequest, access: Access, correction_id: int) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        actions.switch(access, correction_id)
        waits = actions.open_correction(access.competition)
        message = _("It will switch by itself.") if waits else _("The correction is in force.")
        return _done(request, access, message)
    return confirm(
        request,
        _("Switch to the correction?"),
        _(
            "Both leaderboards and every submission's scores change at once, and students are told. No "
            "quota is spent."
        ),
        _("To go back, you would make another correction."),
        button=_("Switch"),
        back=reverse("corrections", args=[access.competition.slug]),
    )


@require_POST
@competition_page
def retry(request: HttpRequest, access: Access, correction_id: int) -> HttpResponse:
    actions.retry(access, correction_id)
    return _done(request, access, _("The rescoring goes on from where it stopped."))


@competition_page
def discard(request: HttpRequest, access: Access, correction_id: int) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        actions.discard(access, correction_id)
        return _done(request, access, _("The correction is discarded. Students saw nothing of it."))
    return confirm(
        request,
        _("Discard the correction?"),
        _("Its solution, choices and note are deleted. The scores in force stay as they are."),
        button=_("Discard"),
        back=reverse("corrections", args=[access.competition.slug]),
    )


def _done(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    return done(request, message, "corrections", access.competition.slug)


_ALL = "c/<slug:slug>/manage/corrections"

urlpatterns = [
    path(_ALL, overview, name="corrections"),
    path(f"{_ALL}/<int:correction_id>/switch", switch, name="switch-correction"),
    path(f"{_ALL}/<int:correction_id>/retry", retry, name="retry-correction"),
    path(f"{_ALL}/<int:correction_id>/discard", discard, name="discard-correction"),
]
