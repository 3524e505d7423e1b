"""One page for both: staff fit, hide and remove baselines, and students read the ones that are shown."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.baselines import actions
from competition.baselines.actions import DEFAULT_SECONDS, MAX_SECONDS, MIN_SECONDS
from competition.baselines.table import baseline_rows
from competition.core.refusals import NotReady
from competition.grading import baseline_changes
from competition.hosting.access import Access
from competition.hosting.queries import preparation_of
from competition.simulations.queries import is_simulated
from competition.web.decorators import competition_page
from competition.web.forms.base import Form
from competition.web.pages import confirm, done, render_competition
from scoring.baselines import get_baseline
from scoring.language import _


class FitForm(Form):
    name = forms.CharField(required=False)  # from the button; none means all
    seconds = forms.IntegerField(
        label=_("Time budget for each, in seconds"),
        initial=DEFAULT_SECONDS,
        min_value=MIN_SECONDS,
        max_value=MAX_SECONDS,
        help_text=_(
            "On a large table, a model tries fewer settings or uses fewer rows to keep to it, and says so. "
            "A busy machine takes longer, and gives the same result."
        ),
    )
    hidden = forms.BooleanField(label=_("Hide new ones from students"), required=False)


@competition_page
def baselines(request: HttpRequest, access: Access) -> HttpResponse:
    competition, form = access.competition, FitForm.of(request)
    if form.is_bound:
        access.require_staff()
    if form.is_valid():
        with form.showing_refusals():
            return _fit(request, access, **form.cleaned_data)
    dataset = competition.scoring.dataset
    rows = baseline_rows(access) if dataset.is_ready and access.can_see_data else []
    return render_competition(
        request,
        access,
        "baselines/baselines.html",
        form=form,
        rows=rows,
        preparation=preparation_of(dataset),
        is_busy=any(row.is_busy for row in rows),
        is_stale=any(row.stale for row in rows),
        can_refit=any(row.stale and not row.is_busy for row in rows),
        sets_grades=[ref.title for ref in baseline_changes.graded_against(access)] if access.is_staff else [],
        has_truth=access.can_see_private and is_simulated(competition),
    )


def _fit(request: HttpRequest, access: Access, name: str, seconds: int, hidden: bool) -> HttpResponse:
    try:
        started = baseline_changes.fit_baselines(
            access,
            [name] if name else None,
            seconds=seconds,
            shown=False if hidden else None,
            confirmed="confirmed" in request.POST,
        )
    except NotReady as refusal:
        if refusal.faults[0].code != "needs_confirming":
            raise
        return confirm(
            request,
            _("Fit the baseline again, with a budget of {seconds} s?", seconds=seconds),
            str(refusal),
            button=_("Fit it again"),
            back=reverse("baselines", args=[access.competition.slug]),
            hidden={"name": name, "seconds": seconds, "confirmed": ""},
        )
    message = _("Started: {titles}.", titles=", ".join(started)) if started else _("Nothing is left to fit.")
    return _done(request, access, message)


@require_POST
@competition_page
def refit(request: HttpRequest, access: Access) -> HttpResponse:
    started = actions.refit_stale(access)
    return _done(request, access, _("Baselines being fitted again: {count}.", count=len(started)))


@competition_page
def remove(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    warnings, confirmed = baseline_changes.removal_warnings(access, name), "confirmed" in request.POST
    if request.method == "POST" and (confirmed or not warnings):
        baseline_changes.remove_baseline(access, name, confirmed=confirmed)
        return _done(request, access, _("The baseline is removed. You can fit it again at any time."))
    return confirm(
        request,
        _("Remove the baseline “{baseline}”?", baseline=get_baseline(name).title),
        _("Its predictions and scores are deleted. To keep it from students, you can hide it instead."),
        *warnings,
        hidden={"confirmed": ""} if warnings else None,
        button=_("Remove the baseline"),
        back=reverse("baselines", args=[access.competition.slug]),
    )


@require_POST
@competition_page
def show(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    shown = "shown" in request.POST
    actions.show_baseline(access, submission_id, shown)
    message = _("The baseline is shown to students.") if shown else _("The baseline is hidden from students.")
    return _done(request, access, message)


def _done(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    return done(request, message, "baselines", access.competition.slug)


urlpatterns = [
    path("c/<slug:slug>/baselines", baselines, name="baselines"),
    path("c/<slug:slug>/baselines/refit", refit, name="refit-baselines"),
    path("c/<slug:slug>/baselines/<slug:name>/remove", remove, name="remove-baseline"),
    path("c/<slug:slug>/baselines/<int:submission_id>/show", show, name="show-baseline"),
]
