"""Uploading, and a team's own history."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.core.refusals import Invalid
from competition.core.uploads import take_upload, takes_uploads
from competition.handins.progress import outstanding
from competition.hosting.access import Access
from competition.leaderboards.history import views_of
from competition.leaderboards.verdicts import verdict_on
from competition.submissions import actions, intake
from competition.submissions.queries import own_submissions
from competition.web.decorators import competition_page
from competition.web.forms.submissions import UploadForm
from competition.web.pages import done, render_competition
from competition.web.receipts import without_receipts
from scoring.language import _

# For this long after an upload, the page says what its score means.
_VERDICT_FOR = timedelta(minutes=10)


@without_receipts
@competition_page
@takes_uploads(is_submission=True)
def submit(request: HttpRequest, access: Access) -> HttpResponse:
    form, checked = UploadForm.of(request, is_baseline=access.is_staff), None
    if form.is_valid():
        with form.showing_refusals():
            upload = take_upload(request, form.cleaned_data["file"])
            if "check" not in request.POST:
                intake.submit(access, upload, form.details(), form.cleaned_data["key"])
                return redirect("submit", access.competition.slug)
            checked = intake.check_file(access, upload)
    context = _page(access, form, with_verdict=not form.is_bound)
    return render_competition(request, access, "submissions/submit.html", checked=checked, **context)


def _page(access: Access, form: UploadForm, *, with_verdict: bool) -> dict[str, Any]:
    dataset = access.competition.scoring.dataset
    submissions = list(own_submissions(access))
    # A score may have landed since the request began, and the board must be no older than this list.
    access.competition.refresh_from_db(fields=["revision"])
    history, since = views_of(access, submissions), timezone.now() - _VERDICT_FOR
    recent = (
        view
        for submission, view in zip(submissions, history, strict=True)
        if submission.author_id == access.user.pk and view.received_at > since
    )
    newest = next(recent, None) if with_verdict else None
    picks = {view.id for view in history if view.is_picked and view.can_be_picked}
    return {
        "form": form,
        "task": dataset.task if dataset.is_ready and access.can_see_data else None,
        "outstanding": outstanding(access, access.competition.hand_ins.filter(for_picks=True))
        if history
        else [],
        "history": history,
        "is_waiting": any(view.status == "pending" for view in history),
        "counted": [view for view in history if view.is_final],
        "picks": picks,
        "ticks": picks,
        "newest": newest,
        "verdict": verdict_on(access, newest) if newest else None,
    }


@require_POST
@competition_page
def choose_finals(request: HttpRequest, access: Access) -> HttpResponse:
    try:
        chosen, shown = (
            {int(value) for value in values}
            for values in (request.POST.getlist("picks"), request.POST.get("shown_picks", "").split())
        )
    except ValueError:
        raise Invalid(_("A final pick must be a submission's number.")) from None
    context = _page(access, UploadForm(is_baseline=access.is_staff), with_verdict=False)
    if "shown_picks" in request.POST and context["picks"] not in (shown, chosen):
        context |= {"ticks": chosen, "picks_are_stale": True}
        response = render_competition(request, access, "submissions/submit.html", **context)
        response.status_code = 409
        return response
    actions.choose_finals(access, chosen)
    return done(request, _("Your final picks are saved."), "submit", access.competition.slug)


urlpatterns = [
    path("c/<slug:slug>/submissions", submit, name="submit"),
    path("c/<slug:slug>/submissions/finals", choose_finals, name="finals"),
]
