"""Staff's pages for taking a competition from draft to reveal."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition import charts
from competition.core.links import absolute_url
from competition.core.models import Status
from competition.courses.queries import log_entries
from competition.hosting import actions, drafts, queries, schedule
from competition.hosting.access import Access
from competition.hosting.checkups import checkup_of
from competition.hosting.outcomes import left_out_sentence
from competition.hosting.stored import solution_of
from competition.publishing import actions as publishing
from competition.publishing import reveal
from competition.submissions.queries import participation
from competition.teams.queries import leave_requests
from competition.web.decorators import competition_page
from competition.web.forms.plan import SplitForm
from competition.web.forms.settings import RulesForm
from competition.web.pages import confirm, done, page_of, render_competition
from scoring.checkup import Checkup
from scoring.language import _
from scoring.metrics import get_metric

# Worth knowing, but nothing to mend.
HARMLESS_FINDINGS = ("chance_repeats", "no_target", "some_targets", "public_rows_visible")


@competition_page
def manage(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_staff()
    competition = access.competition
    if competition.published_at is None:
        context = _checkup_context(access) | {"obstacle": schedule.publishing_obstacle(competition)}
        return render_competition(request, access, "manage/draft.html", **context)
    join_link = absolute_url(reverse("join", args=[access.course.join_code]), request)
    return render_competition(
        request,
        access,
        "manage/status.html",
        counts=participation(competition),
        obstacle=reveal.reveal_obstacle(competition),
        previewed=reveal.previewed_correction(competition),
        lost_files=reveal.lost_file_warnings(competition),
        join_link=join_link,
        leave_requests=leave_requests(access),
    )


@competition_page
def checkup(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_staff()
    return render_competition(request, access, "manage/checkup.html", **_checkup_context(access))


def _checkup_context(access: Access) -> dict[str, Any]:
    dataset = access.competition.scoring.dataset
    preparation = queries.preparation_of(dataset)
    if preparation.status != Status.DONE:
        return {"preparation": preparation}
    found = checkup_of(access)
    earlier_metric = found.standard_errors and found.standard_errors.earlier_metric
    distributions = [(found.target_labels, found.target_counts), *found.more_distributions]
    sentence = _("Each bar counts the training rows with that value of the target.")
    return {
        "preparation": preparation,
        "dataset": dataset,
        "task": dataset.task,
        "checkup": found,
        "earlier_metric": get_metric(earlier_metric) if earlier_metric else None,
        "has_truth": solution_of(access.competition.scoring).truth is not None,
        "harmless": HARMLESS_FINDINGS,
        "to_drop": [finding.column for finding in found.blockers if finding.column],
        "can_settle": access.is_instructor and access.competition.published_at is None,
        "split_picture": _split_picture(found),
        "split_form": _split_form(access, found),
        "has_submissions": access.competition.submissions.exists(),
        "target_charts": [
            charts.bars(_("The target, {target_column}", target_column=name), sentence, *bars)
            for name, bars in zip(dataset.task.target_columns, distributions, strict=False)
        ],
    }


def _split_picture(found: Checkup) -> charts.Chart | None:
    """None for release 0.1.0's data, and once a correction has changed the boards' sizes."""
    if found.split is None or not found.split.rows.items() <= found.rows.items():
        return None
    return charts.split_picture(found.split)


def _split_form(access: Access, found: Checkup) -> SplitForm | None:
    """For one table that has units or time to choose between."""
    dataset, made = access.competition.scoring.dataset, found.split
    if access.competition.scoring.outcomes_come_later:
        return None
    has_choice = made and (made.units or made.periods) and not made.horizon and "data" in dataset.sources
    return SplitForm(made=made, kind=dataset.task.kind) if made and has_choice else None


@competition_page
def settings(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_instructor()
    form = RulesForm.of(request, zone=access.course.zone, initial=dict(vars(access.competition)))
    effects, agreement = list[str](), ""
    if form.is_valid():
        with form.showing_refusals():
            effects = schedule.immediate_effects(access.competition, form.changes())
            # An agreement holds for these effects alone, in case the times are typed over after the question.
            agreement = " ".join(effects)
            if not effects or request.POST.get("agreed") == agreement:
                actions.change_settings(access, **form.changes())
                return _done(request, access, " ".join([_("Saved."), *effects]))
        access.competition.refresh_from_db()
    return render_competition(
        request, access, "manage/settings.html", form=form, effects=effects, agreement=agreement
    )


@require_POST
@competition_page
def publish(request: HttpRequest, access: Access) -> HttpResponse:
    publishing.publish(access)
    return _done(request, access, _("Published. The course's students can see it now."))


@competition_page
def close(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        actions.close_now(access)
        return _done(request, access, _("The deadline is now past."))
    return _confirm(
        request,
        access,
        _("Close now?"),
        *schedule.immediate_effects(access.competition, {"deadline": timezone.now()}),
        _("Until the reveal, you can open it again by setting a later deadline."),
        button=_("Close now"),
    )


@competition_page
def reveal_board(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_instructor()
    competition = access.competition
    if not reveal_if_agreed(request, access):
        context = {
            "competition": competition,
            "previewed": reveal.previewed_correction(competition),
            "left_out": left_out_sentence(competition.scoring),
            "lost_files": reveal.lost_file_warnings(competition),
        }
        return render(request, "manage/reveal.html", context)
    messages.success(request, _("The private leaderboard is revealed."))
    # As a student sees it: this is pressed in class, and staff's own leaderboard has real names.
    return redirect(reverse("leaderboard", args=[competition.slug]) + "?preview")


def reveal_if_agreed(request: HttpRequest, access: Access) -> bool:
    """Reveals on a POST, unless a correction is previewed of which the sender's page said nothing."""
    if request.method != "POST":
        return False
    previewed = reveal.previewed_correction(access.competition)
    is_unaware = previewed and request.POST.get("despite") != str(previewed.pk)
    if is_unaware and not access.is_revealed and not reveal.reveal_obstacle(access.competition):
        return False
    reveal.reveal(access)
    return True


@competition_page
def release_solution(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        actions.release_solution(access)
        return _done(request, access, _("Students can now download the solution."))
    return _confirm(
        request,
        access,
        _("Release the solution?"),
        _(
            "Students will be able to download every test label. This can't be undone, and these test rows "
            "should not be used for a grade again."
        ),
        button=_("Release the solution"),
    )


@competition_page
def delete_draft(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        drafts.delete_draft(access)
        return done(request, _("The draft is deleted."), "course", access.course.slug)
    return _confirm(
        request, access, _("Delete this draft?"), _("This can't be undone."), button=_("Delete the draft")
    )


@competition_page
def log(request: HttpRequest, access: Access) -> HttpResponse:
    page = page_of(request, log_entries(access, access.competition.slug))
    return render_competition(request, access, "manage/log.html", page=page)


def _confirm(request: HttpRequest, access: Access, *words: str, button: str) -> HttpResponse:
    access.require_instructor()
    return confirm(request, *words, button=button, back=reverse("manage", args=[access.competition.slug]))


def _done(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    return done(request, message, "manage", access.competition.slug)


urlpatterns = [
    path("c/<slug:slug>/manage/", manage, name="manage"),
    path("c/<slug:slug>/manage/checkup", checkup, name="checkup"),
    path("c/<slug:slug>/manage/settings", settings, name="competition-settings"),
    path("c/<slug:slug>/manage/publish", publish, name="publish"),
    path("c/<slug:slug>/manage/close", close, name="close"),
    path("c/<slug:slug>/manage/reveal", reveal_board, name="reveal"),
    path("c/<slug:slug>/manage/release-solution", release_solution, name="release-solution"),
    path("c/<slug:slug>/manage/delete", delete_draft, name="delete-draft"),
    path("c/<slug:slug>/manage/log", log, name="competition-log"),
]
