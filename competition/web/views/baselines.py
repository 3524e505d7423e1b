"""One page for both: staff fit, hide and remove baselines, and students read the ones that are shown."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.baselines import actions
from competition.baselines.table import baseline_rows
from competition.grading.queries import scheme_of
from competition.grading.scheme import BaselineName
from competition.hosting.access import Access
from competition.hosting.queries import preparation_of
from competition.simulations.queries import is_simulated
from competition.web.forms.baselines import FitForm
from competition.web.guards import competition_page
from competition.web.pages import confirm, done, render_competition
from scoring.baselines import get_baseline
from scoring.language import _


@competition_page
def baselines(request: HttpRequest, access: Access) -> HttpResponse:
    competition, form = access.competition, FitForm.of(request)
    if form.is_bound:
        access.require_staff()
    if form.is_valid():
        with form.showing_refusals():
            chosen = form.cleaned_data
            started = actions.fit_baselines(
                access,
                [chosen["name"]] if chosen["name"] else None,
                seconds=chosen["seconds"],
                shown=False if chosen["hidden"] else None,
            )
            message = (
                _("Started: {titles}.", titles=", ".join(started))
                if started
                else _("Nothing is left to fit.")
            )
            return _done(request, access, message)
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
        sets_grades=_used_for_grades(access) if access.is_staff else [],
        has_truth=access.can_see_private and is_simulated(competition),
    )


def _used_for_grades(access: Access) -> list[str]:
    titles = set()

    def note(name: BaselineName) -> BaselineName:
        titles.add(name.title)
        return name

    scheme_of(access.competition).with_baselines(note)
    return sorted(titles)


@require_POST
@competition_page
def refit(request: HttpRequest, access: Access) -> HttpResponse:
    started = actions.refit_stale(access)
    return _done(request, access, _("Baselines being fitted again: {count}.", count=len(started)))


@competition_page
def remove(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    if request.method == "POST":
        actions.remove_baseline(access, name)
        return _done(request, access, _("The baseline is removed. You can fit it again at any time."))
    access.require_staff()
    return confirm(
        request,
        _("Remove the baseline “{baseline}”?", baseline=get_baseline(name).title),
        _(
            "Its predictions and scores are deleted, and a new fit may score differently. To keep it from "
            "students, you can hide it instead."
        ),
        button=_("Remove the baseline"),
        back=reverse("baselines", args=[access.competition.slug]),
    )


@require_POST
@competition_page
def show(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    shown = "shown" in request.POST
    actions.show_baseline(access, submission_id, shown)
    return _done(
        request,
        access,
        _("The baseline is shown to students.") if shown else _("The baseline is hidden from students."),
    )


def _done(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    return done(request, message, "baselines", access.competition.slug)


urlpatterns = [
    path("c/<slug:slug>/baselines", baselines, name="baselines"),
    path("c/<slug:slug>/baselines/refit", refit, name="refit-baselines"),
    path("c/<slug:slug>/baselines/<slug:name>/remove", remove, name="remove-baseline"),
    path("c/<slug:slug>/baselines/<int:submission_id>/show", show, name="show-baseline"),
]
