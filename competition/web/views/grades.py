"""Staff's gradebook, its scheme and its release."""

from collections.abc import Callable
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.defaultfilters import floatformat
from django.urls import path, reverse

from competition.charts.distributions import grade_distribution
from competition.core.refusals import NotFound
from competition.grading import actions, exports, queries
from competition.grading.gradebook import Gradebook, GradeRow, compute_gradebook
from competition.grading.stability import stability_of
from competition.grading.wording import rules_of
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import (
    SubjectAccess,
    subject_of,
)
from competition.lms.queries import course_link_of, sending
from competition.teams.queries import student_for_staff
from competition.web.decorators import competition_page, download, league_page
from competition.web.forms.grades import AdjustmentForm, OverrideForm
from competition.web.forms.scheme import SchemeEditor
from competition.web.pages import confirm, done, page_of, search_text
from competition.web.subject_pages import render_subject, route
from scoring.language import _, ngettext


def _render(request: HttpRequest, access: SubjectAccess, template: str, **context: Any) -> HttpResponse:
    if isinstance(access, LeagueAccess):
        context["release"] = queries.release_of(access.league)
    return render_subject(request, access, template, **context)


def _shows_results(request: HttpRequest, access: SubjectAccess) -> bool:
    """Before a competition's reveal staff must ask, as their screen may be on a projector."""
    has_no_secret = isinstance(access, LeagueAccess) or access.is_revealed
    return has_no_secret or "results" in request.GET or "results" in request.POST


def _summary(book: Gradebook) -> dict[str, Any]:
    chart = grade_distribution(book.points, book.scheme.out_of) if book.points and book.scheme.parts else None
    return {"book": book, "chart": chart}


def _cells(row: GradeRow) -> list[str]:
    """Written here, as a template takes too long over a large class at every keystroke."""
    points = [row.grade.points, *(part.points for part in row.grade.parts)]
    return [row.student.name, *("?" if own is None else f"{own:.2f}" for own in points)]


def gradebook(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_staff()
    scheme, release = queries.scheme_of(subject_of(access)), queries.release_of(subject_of(access))
    context = {"scheme": scheme, "rules": rules_of(scheme, subject_of(access))}
    if (scheme.parts or release) and _shows_results(request, access):
        book, search = compute_gradebook(access, scheme), search_text(request)
        changed = queries.changed_since(release, book)
        rows = [row for row in book.rows if not search or row.student.matches(search)]
        if request.GET.get("sort") == "points":
            rows.sort(key=lambda row: (row.grade.points is not None, -(row.grade.points or 0)))
        elif "changed" in request.GET:
            rows = [row for row in rows if row.student.user_id in changed]
        context |= _summary(book) | {"page": page_of(request, rows), "search": search, "changed": changed}
    return _render(request, access, "grades/gradebook.html", **context)


def edit_scheme(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_instructor()
    editor = SchemeEditor(access, request.POST if request.method == "POST" else None)
    is_saving = "save" in request.POST
    if editor.scheme and is_saving and not editor.notice_other_change():
        actions.save_scheme(access, editor.scheme)
        return done(request, _("The scheme is saved."), route(access, "grades"), subject_of(access).slug)
    context: dict[str, Any] = {
        "editor": editor,
        "form": editor if is_saving else None,
        "shows_results": _shows_results(request, access),
    }
    if editor.is_stale:
        context["saved_rules"] = rules_of(editor.saved, subject_of(access))
    if editor.scheme and editor.scheme.parts:
        context["rules"] = rules_of(editor.scheme, subject_of(access))
        if context["shows_results"]:
            book = compute_gradebook(access, editor.scheme)
            context |= _summary(book) | {"table": map(_cells, book.rows), "stability": stability_of(book)}
    return _render(request, access, "grades/scheme.html", **context)


def student_grade(request: HttpRequest, access: SubjectAccess, user_id: int) -> HttpResponse:
    book = queries.gradebook(access)
    row = queries.row_in(book, user_id)
    overridden = {"points": floatformat(row.grade.points or 0, "-2u"), "reason": row.grade.override_reason}
    form = OverrideForm.of(request, current=overridden if row.grade.override_reason else {})
    if request.method == "POST":
        access.require_instructor()
    if form.is_valid():
        with form.showing_refusals():
            actions.override_grade(access, user_id, **form.cleaned_data)
            message = _("The grade of {name} is set.", name=row.student.name)
            return done(request, message, route(access, "grades"), subject_of(access).slug)
    return _render(
        request,
        access,
        "grades/student.html",
        row=row,
        grade=row.grade,
        form=form,
        shows_results=_shows_results(request, access),
        changed=queries.changed_since(queries.release_of(subject_of(access)), book),
    )


def adjust(request: HttpRequest, access: SubjectAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    student, earlier = student_for_staff(access, user_id), queries.adjustment_of(access, user_id)
    back = (route(access, "student-grade"), subject_of(access).slug, user_id)
    if "remove" in request.POST:
        actions.remove_adjustment(access, user_id)
        return done(request, _("The adjustment is removed."), *back)
    current = {name: getattr(earlier, name) or None for name in AdjustmentForm.base_fields} if earlier else {}
    form = AdjustmentForm.of(request, current=current)
    if form.is_valid():
        with form.showing_refusals():
            typed = form.cleaned_data
            actions.adjust_grade(access, user_id, typed["share"] or 0, typed["points"] or 0, typed["reason"])
            return done(request, _("The grade of {name} is adjusted.", name=student), *back)
    return _render(
        request, access, "grades/adjust.html", form=form, student=student, user_id=user_id, earlier=earlier
    )


def remove_override(request: HttpRequest, access: SubjectAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    slug = subject_of(access).slug
    if request.method == "POST":
        actions.remove_override(access, user_id)
        return done(request, _("The override is removed."), route(access, "grades"), slug)
    return confirm(
        request,
        _("Remove the override for {student}?", student=student_for_staff(access, user_id)),
        _("The scheme decides their grade again. A released grade changes only when you release again."),
        button=_("Remove the override"),
        back=reverse(route(access, "student-grade"), args=[slug, user_id]),
    )


def release(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_instructor()
    slug = subject_of(access).slug
    if request.method == "POST":
        actions.release_grades(access)
        return done(request, _("Students can see their grades now."), route(access, "grades"), slug)
    book = queries.gradebook(access)
    queries.require_final(access, book)
    return confirm(
        request,
        ngettext("Release {count} grade?", "Release {count:,} grades?", len(book.rows)),
        _(
            "Each student will see their own grade and how it was worked out, with any comment on their "
            "hand-ins and the reason for any adjustment or override."
        ),
        _("Later changes reach students only when you release the grades again."),
        *_lms_consequences(access),
        button=_("Release"),
        back=reverse(route(access, "grades"), args=[slug]),
    )


def _lms_consequences(access: SubjectAccess) -> list[str]:
    if not ((link := course_link_of(access)) and sending(access).is_on):
        return []
    return [
        _(
            "The grades also go to {platform}, and stay there even if you withdraw them here.",
            platform=link.platform,
        )
    ]


def withdraw(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_instructor()
    slug = subject_of(access).slug
    if request.method == "POST":
        actions.withdraw_grades(access)
        return done(request, _("Students no longer see their grades."), route(access, "grades"), slug)
    return confirm(
        request,
        _("Withdraw the grades?"),
        _(
            "Students will see only the scheme until you release the grades again. Marks and overrides are "
            "kept."
        ),
        button=_("Withdraw"),
        back=reverse(route(access, "grades"), args=[slug]),
    )


def export(request: HttpRequest, access: SubjectAccess, layout: str) -> FileResponse:
    if layout not in tuple(exports.ExportFormat):
        raise NotFound(_("Grades can be exported as full, canvas or moodle."))
    return exports.grades_csv(access, exports.ExportFormat(layout)).response()


_BOOK = "c/<slug:slug>/manage/grades"

# These serve a league too, under names that start with `league-`.
_SHARED: list[tuple[str, Callable[..., HttpResponseBase], str]] = [
    ("", gradebook, "grades"),
    ("/scheme", edit_scheme, "grading-scheme"),
    ("/students/<int:user_id>", student_grade, "student-grade"),
    ("/students/<int:user_id>/remove-override", remove_override, "remove-override"),
    ("/students/<int:user_id>/adjust", adjust, "adjust-grade"),
    ("/release", release, "release-grades"),
    ("/withdraw", withdraw, "withdraw-grades"),
    ("/<slug:layout>.csv", export, "export-grades"),
]

urlpatterns = [
    *(path(_BOOK + end, competition_page(view), name=name) for end, view, name in _SHARED),
    *(
        path(f"l/<slug:slug>/grades{end}", league_page(view), name=f"league-{name}")
        for end, view, name in _SHARED
    ),
    path(f"{_BOOK}/finals.zip", competition_page(download(exports.finals_archive)), name="download-finals"),
]
