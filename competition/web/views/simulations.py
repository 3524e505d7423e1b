"""A competition with a known truth: choose where it comes from, then its settings. After it, the truth."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse

from competition.core.refusals import NotFound, NotReady
from competition.core.uploads import takes_uploads
from competition.courses.access import CourseAccess
from competition.hosting.access import Access
from competition.simulations.actions import create_simulated
from competition.simulations.queries import truth_of
from competition.web.created_drafts import draft_from_this_page, forget_draft, remember_draft
from competition.web.decorators import competition_page, course_page
from competition.web.forms.settings import NewRulesForm
from competition.web.forms.simulations import GeneratorForm, RedrawForm, TableForm
from competition.web.pages import render_competition, render_course
from competition.web.sources import carried_sources, carry_to, preview_sources, release_carried
from scoring.language import _
from scoring.simulation import GENERATORS


@course_page
@takes_uploads()
def new_simulation(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    form = TableForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return carry_to(
                reverse("redraw", args=[access.course.slug]), request, {"data": form.cleaned_data["table"]}
            )
    return render_course(request, access, "simulations/new.html", form=form, generators=GENERATORS.values())


@course_page
def generate(request: HttpRequest, access: CourseAccess, name: str) -> HttpResponse:
    access.require_instructor()
    if name not in GENERATORS:
        raise NotFound(_("There is no such generator."))
    generator = GENERATORS[name]
    return _create(
        request, access, GeneratorForm.of(request, generator=name), generator.title, generator=generator
    )


@course_page
def redraw(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    sources = carried_sources(request)
    if "data" not in sources:
        raise NotFound(_("Redrawing takes one table. Upload it again."))
    table_preview = preview_sources(sources)
    form = RedrawForm.of(request, source=sources["data"], table=table_preview.table)
    # Not the file's name, which would tell students where to look for the original.
    return _create(request, access, form, "", table_preview=table_preview)


def _create(
    request: HttpRequest, access: CourseAccess, form: GeneratorForm | RedrawForm, title: str, **context: Any
) -> HttpResponse:
    settings_form = NewRulesForm.with_defaults(request, access.course, title)
    settings_form.fields["description"].help_text = _("In Markdown. Empty: Podium describes the data.")
    if form.is_valid() & settings_form.is_valid():
        with form.showing_refusals():
            if earlier := draft_from_this_page(request, access):
                forget_draft(request)
                raise NotReady(
                    _(
                        "This page has already made “{competition}”, which is in the course. Send it again "
                        "if you want a second competition.",
                        competition=earlier.competition,
                    )
                )
            created = create_simulated(access, form.origin(), form.plan(), **settings_form.cleaned_data)
            remember_draft(request, created)
            release_carried(request)
            return redirect("manage", created.competition.slug)
    return render_course(
        request, access, "simulations/plan.html", form=form, settings_form=settings_form, **context
    )


@competition_page
def true_model(request: HttpRequest, access: Access) -> HttpResponse:
    return render_competition(request, access, "simulations/true_model.html", truth=truth_of(access))


urlpatterns = [
    path("courses/<slug:slug>/new/simulation", new_simulation, name="new-simulation"),
    path("courses/<slug:slug>/new/simulation/redraw", redraw, name="redraw"),
    path("courses/<slug:slug>/new/simulation/generators/<slug:name>", generate, name="generate"),
    path("c/<slug:slug>/baselines/true-model", true_model, name="true-model"),
]
