"""Staff's view of everyone's submissions."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST

from competition.baselines.actions import show_baseline
from competition.core.storage import is_intact
from competition.core.uploads import take_upload, takes_uploads
from competition.corrections import lost_files
from competition.grading import baseline_changes
from competition.hosting.access import Access
from competition.leaderboards.exports import submissions_archive
from competition.leaderboards.history import view_of, views_of
from competition.submissions import actions
from competition.submissions.queries import submission_in, visible_submissions
from competition.web.decorators import competition_page, download
from competition.web.forms.base import ReasonForm
from competition.web.forms.submissions import RestoreFileForm
from competition.web.pages import done, page_of, render_competition, search_text
from scoring.language import _


@competition_page
def all_submissions(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_staff()
    submissions = visible_submissions(access)
    if search := search_text(request):
        names = ("team__name", "author__name", "author__email", "filename", "description")
        listed = access.course.memberships.filter(
            Q(listed_name__icontains=search) | Q(listed_email__icontains=search)
        )
        matches = Q(*((f"{name}__icontains", search) for name in names), _connector=Q.OR)
        submissions = submissions.filter(matches | Q(author__in=listed.values("user")))
    page = page_of(request, submissions)
    return render_competition(
        request, access, "manage/submissions.html", page=page, views=views_of(access, page), search=search
    )


@competition_page
def invalidate(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    access.require_staff()
    view, form = view_of(access, submission_in(access, submission_id)), ReasonForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            baseline_changes.invalidate(
                access, submission_id, form.cleaned_data["reason"], confirmed="confirmed" in request.POST
            )
            return _done(request, access, submission_id, _("The submission no longer counts."))
    warnings = baseline_changes.invalidation_warnings(access, submission_id)
    return render_competition(
        request, access, "manage/invalidate.html", form=form, view=view, warnings=warnings
    )


@competition_page
@takes_uploads()
def restore_file(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    access.require_staff()
    submission, form = submission_in(access, submission_id), RestoreFileForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            file = form.cleaned_data["file"]
            lost_files.restore_file(
                access, submission_id, take_upload(request, file).content if file else None
            )
            return _done(request, access, submission_id, _("The file is sound again."))
    context = {"form": form, "view": view_of(access, submission), "is_sound": is_intact(submission.original)}
    return render_competition(request, access, "manage/restore_file.html", **context)


@require_POST
@competition_page
def reinstate(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    baseline_changes.reinstate(access, submission_id)
    return _done(request, access, submission_id, _("The submission counts again."))


@require_POST
@competition_page
def show_on_board(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    shown = "shown" in request.POST
    show_baseline(access, submission_id, shown)
    message = _("The baseline is shown.") if shown else _("The baseline is hidden.")
    return _done(request, access, submission_id, message)


@require_POST
@competition_page
def retry(request: HttpRequest, access: Access) -> HttpResponse:
    retried = actions.retry_failed(access)
    message = _("Submissions being scored again: {retried}.", retried=retried)
    return done(request, message, "all-submissions", access.competition.slug)


def _done(request: HttpRequest, access: Access, submission_id: int, message: str) -> HttpResponse:
    return done(request, message, "submission", access.competition.slug, submission_id)


_ONE = "c/<slug:slug>/manage/submissions/<int:submission_id>"

urlpatterns = [
    path("c/<slug:slug>/manage/submissions", all_submissions, name="all-submissions"),
    path(
        "c/<slug:slug>/manage/submissions.zip",
        competition_page(download(submissions_archive)),
        name="download-submissions",
    ),
    path("c/<slug:slug>/manage/submissions/retry", retry, name="retry-failed"),
    path(f"{_ONE}/invalidate", invalidate, name="invalidate"),
    path(f"{_ONE}/restore-file", restore_file, name="restore-file"),
    path(f"{_ONE}/reinstate", reinstate, name="reinstate"),
    path(f"{_ONE}/on-board", show_on_board, name="show-on-board"),
]
