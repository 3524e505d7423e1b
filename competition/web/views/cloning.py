"""Making next term's competition or course from this one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from competition.cloning import actions
from competition.cloning.data import CloneRows, exposure, usual_rows
from competition.core.uploads import takes_uploads
from competition.courses.access import CourseAccess, course_access
from competition.courses.queries import courses_of
from competition.hosting.access import Access
from competition.hosting.queries import competitions_in
from competition.web.decorators import competition_page, course_page
from competition.web.forms.cloning import CompetitionCloneForm, CourseCloneForm
from competition.web.forms.plan import FilesForm
from competition.web.pages import render_competition, render_course
from competition.web.sources import take_sources
from scoring.language import _


@competition_page
@takes_uploads(files=3)
def clone_competition(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_instructor()
    old, taught = access.competition, [each for each in courses_of(access.user) if each.is_instructor]
    form = CompetitionCloneForm.of(request, old=old, courses=taught)
    if form.is_valid():
        with form.showing_refusals():
            chosen = dict(form.cleaned_data)
            files = {role: file for role in FilesForm.base_fields if (file := chosen.pop(role))}
            into = course_access(access.user, chosen.pop("course"))
            sources = take_sources(request, files) if files else None
            clone = actions.clone_competition(access, into, sources=sources, **chosen)
            in_checkup = str(clone.access.competition.scoring.dataset.checkup)
            warnings = [warning for warning in clone.warnings if warning not in in_checkup]
            _tell(request, _("The clone is a draft. Check its description for last term's dates."), warnings)
            return redirect("manage", clone.access.competition.slug)
    warnings = list(
        dict.fromkeys(filter(None, (exposure(old, CloneRows.KEEP), exposure(old, usual_rows(old)))))
    )
    return render_competition(request, access, "cloning/competition.html", form=form, warnings=warnings)


@course_page
def clone_course(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    olds = [each.competition for each in competitions_in([access])[::-1]]
    form = CourseCloneForm.of(request, first=next(iter(olds), None))
    if form.is_valid():
        with form.showing_refusals():
            clone = actions.clone_course(access, form.cleaned_data["name"], form.cleaned_data.get("days", 0))
            _tell(request, _("This is the new course. Check and publish each draft."), clone.warnings)
            return redirect("course", clone.access.course.slug)
    plans = [(old, rows := usual_rows(old), exposure(old, rows)) for old in olds]
    return render_course(request, access, "cloning/course.html", form=form, plans=plans)


def _tell(request: HttpRequest, success: str, warnings: list[str]) -> None:
    messages.success(request, success)
    for warning in warnings:
        messages.warning(request, warning)


urlpatterns = [
    path("c/<slug:slug>/manage/clone", clone_competition, name="clone-competition"),
    path("courses/<slug:slug>/clone", clone_course, name="clone-course"),
]
