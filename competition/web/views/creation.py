"""From files to a draft in two screens: upload, then choose. The same two serve to change a draft."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.core.refusals import NotFound
from competition.core.uploads import take_upload
from competition.courses.access import CourseAccess
from competition.hosting import drafts
from competition.hosting.access import Access
from competition.hosting.plan import Plan, Source, store_sources
from competition.hosting.preparation import read_sources
from competition.web.forms.plan import FilesForm, PlanForm
from competition.web.forms.settings import NewSettingsForm
from competition.web.guards import competition_page, course_page
from competition.web.pages import done, render_competition, render_course
from scoring.limits import MEGABYTE
from scoring.reading import Table, peek_table

PREVIEW_ROWS = 5


@dataclass(frozen=True)
class Glimpse:
    """The first rows of the table whose columns the instructor is choosing among."""

    filename: str
    table: Table

    @property
    def rows(self) -> list[list[Any]]:
        return [list(row.values()) for row in self.table.cells.slice(0, PREVIEW_ROWS).to_pylist()]


def glimpse_of(sources: Mapping[str, Source]) -> Glimpse:
    role = "data" if "data" in sources else "train"
    return Glimpse(sources[role]["filename"], read_sources(sources, settings.LIMITS, peek_table)[role])


def ticket_for(access: CourseAccess, sources: Mapping[str, Source]) -> str:
    """Carries stored files to the next screen. It is signed, so it can't name anyone else's."""
    return signing.dumps(sources, salt=_salt(access), compress=True)


def _sources_on(request: HttpRequest, access: CourseAccess) -> dict[str, Source]:
    try:
        return dict(signing.loads(request.GET.get("files", ""), salt=_salt(access)))
    except signing.BadSignature:
        raise NotFound("These files are not known. Upload them again.") from None


def _salt(access: CourseAccess) -> str:
    return f"podium.sources.{access.user.pk}"


def _take_files(
    request: HttpRequest, access: CourseAccess, form: FilesForm, next_url: str
) -> HttpResponse | None:
    if form.is_valid():
        with form.showing_refusals():
            sources = store_sources(
                {role: take_upload(request, file) for role, file in form.cleaned_data.items()}
            )
            glimpse_of(sources)
            return redirect(f"{next_url}?files={ticket_for(access, sources)}")
    return None


@course_page
def new_competition(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    form = FilesForm.of(request)
    taken = _take_files(request, access, form, reverse("plan-competition", args=[access.course.slug]))
    return taken or render_course(request, access, "creation/new.html", form=form, **_limit())


@course_page
def plan_competition(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    sources = _sources_on(request, access)
    glimpse = glimpse_of(sources)
    form = PlanForm.of(request, sources=sources, table=glimpse.table)
    in_two_weeks = timezone.now().astimezone(access.course.zone) + timedelta(weeks=2)
    initial = {"title": PurePath(glimpse.filename).stem, "deadline": in_two_weeks.replace(hour=23, minute=59)}
    settings_form = NewSettingsForm.of(request, zone=access.course.zone, initial=initial)
    if form.is_valid() & settings_form.is_valid():
        with form.showing_refusals():
            created = drafts.create_competition(access, form.plan(), **settings_form.cleaned_data)
            return redirect("manage", created.competition.slug)
    return render_course(
        request, access, "creation/plan.html", form=form, settings_form=settings_form, glimpse=glimpse
    )


@competition_page
def replace_files(request: HttpRequest, access: Access) -> HttpResponse:
    drafts.require_draft(access)
    form = FilesForm.of(request)
    taken = _take_files(request, access, form, reverse("change-plan", args=[access.competition.slug]))
    return taken or render_competition(request, access, "creation/replace_files.html", form=form, **_limit())


@competition_page
def change_plan(request: HttpRequest, access: Access) -> HttpResponse:
    drafts.require_draft(access)
    earlier = Plan.of(access.competition.scoring)
    sources = _sources_on(request, access) if "files" in request.GET else earlier.sources
    glimpse = glimpse_of(sources)
    form = PlanForm.of(request, sources=sources, table=glimpse.table, earlier=earlier)
    if form.is_valid():
        with form.showing_refusals():
            drafts.change_plan(access, form.plan())
            return redirect("manage", access.competition.slug)
    return render_competition(request, access, "creation/change_plan.html", form=form, glimpse=glimpse)


@require_POST
@competition_page
def drop_column(request: HttpRequest, access: Access) -> HttpResponse:
    column = request.POST.get("column", "")
    drafts.drop_column(access, column)
    return done(request, f"“{column}” is left out now.", "manage", access.competition.slug)


def _limit() -> dict[str, str]:
    return {"limit": f"{settings.LIMITS.upload_bytes / MEGABYTE:g} MB"}


urlpatterns = [
    path("courses/<slug:slug>/new", new_competition, name="new-competition"),
    path("courses/<slug:slug>/new/plan", plan_competition, name="plan-competition"),
    path("c/<slug:slug>/manage/data", change_plan, name="change-plan"),
    path("c/<slug:slug>/manage/data/files", replace_files, name="replace-files"),
    path("c/<slug:slug>/manage/data/drop", drop_column, name="drop-column"),
]
