"""From files to a draft in two screens: upload, then choose. The same two serve to change a draft."""

from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition import charts
from competition.core.refusals import Invalid
from competition.core.uploads import takes_uploads
from competition.courses.access import CourseAccess
from competition.hosting import drafts
from competition.hosting.access import Access
from competition.hosting.plan import Plan
from competition.hosting.reading import for_other_files
from competition.web.created_drafts import (
    draft_from_this_page,
    remember_draft,
    remember_settings,
    retyped_settings,
)
from competition.web.decorators import competition_page, course_page
from competition.web.forms.plan import FilesForm, PlanForm
from competition.web.forms.settings import NewRulesForm
from competition.web.pages import confirm, done, render_competition, render_course
from competition.web.reading import ReadingStep
from competition.web.sources import carried_sources, carry_to, release_carried
from scoring.checkup import Checkup
from scoring.checkup.split import SplitSummary
from scoring.language import _
from scoring.limits import MEGABYTE
from scoring.reading.wording import listing
from scoring.structure import Split


def _take_files(request: HttpRequest, form: FilesForm, route: str, slug: str) -> HttpResponse | None:
    if form.is_valid():
        with form.showing_refusals():
            return carry_to(reverse(route, args=[slug]), request, form.cleaned_data, asks_how_to_read=True)
    return None


@course_page
@takes_uploads(files=3)
def new_competition(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    form = FilesForm.of(request)
    taken = _take_files(request, form, "plan-competition", access.course.slug)
    return taken or render_course(request, access, "creation/new.html", form=form, **_limit())


@course_page
def plan_competition(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    sources = carried_sources(request)
    reading = ReadingStep(request, sources)
    if not (table_preview := reading.settled):
        return _no_split(request) or render_course(request, access, "creation/plan.html", **reading.context)
    form = PlanForm.of(request, sources=sources, table_preview=table_preview, reading=reading.form.chosen)
    if "preview" in request.POST:
        return _split_preview(request, form)
    settings_form = NewRulesForm.with_defaults(
        request, access.course, _suggested_title(table_preview.filename)
    )
    if reading.is_rereading:
        reading.keep_typed(form, settings_form)
    elif form.is_valid() & settings_form.is_valid():
        with form.showing_refusals():
            plan, chosen = form.plan(), settings_form.cleaned_data
            chosen |= _new_title(plan, chosen["title"])
            if draft := draft_from_this_page(request, access):
                drafts.change_plan(draft, plan, **retyped_settings(request, chosen))
                messages.success(request, _("The draft is changed."))
            else:
                untouched = {"final_picks"} - {*settings_form.changed_data}  # its default goes by the plan
                typed = {name: value for name, value in chosen.items() if name not in untouched}
                draft = drafts.create_competition(access, plan, **typed)
                remember_draft(request, draft)
            remember_settings(request, chosen)
            release_carried(request)
            return redirect("manage", draft.competition.slug)
    return render_course(
        request,
        access,
        "creation/plan.html",
        form=form,
        settings_form=settings_form,
        **reading.context,
    )


@competition_page
@takes_uploads(files=3)
def replace_files(request: HttpRequest, access: Access) -> HttpResponse:
    drafts.require_draft(access)
    form = FilesForm.of(request)
    taken = _take_files(request, form, "change-plan", access.competition.slug)
    return taken or render_competition(request, access, "creation/replace_files.html", form=form, **_limit())


@competition_page
def change_plan(request: HttpRequest, access: Access) -> HttpResponse:
    drafts.require_draft(access)
    earlier = Plan.of(access.competition.scoring)
    sources = carried_sources(request) if "files" in request.GET else earlier.sources
    is_same = sources == earlier.sources
    reading = ReadingStep(
        request, sources, earlier.recipe.reading if is_same else for_other_files(earlier, sources)
    )
    if not (table_preview := reading.settled):
        return _no_split(request) or render_competition(
            request, access, "creation/change_plan.html", **reading.context
        )
    form = PlanForm.of(
        request, sources=sources, table_preview=table_preview, reading=reading.form.chosen, earlier=earlier
    )
    if "preview" in request.POST:
        return _split_preview(request, form)
    if reading.is_rereading:
        reading.keep_typed(form)
    elif form.is_valid():
        with form.showing_refusals():
            plan = form.plan()
            drafts.change_plan(access, plan, **_new_title(plan, access.competition.title, earlier))
            release_carried(request)
            return redirect("manage", access.competition.slug)
    checkup = access.competition.scoring.dataset.checkup
    made = Checkup.from_json(checkup).split if checkup and is_same and not reading.is_rereading else None
    return render_competition(
        request,
        access,
        "creation/change_plan.html",
        form=form,
        **reading.context,
        **_split_context(made or ""),
    )


def _split_preview(request: HttpRequest, form: PlanForm) -> HttpResponse:
    """The form's sentence and picture of the split, which the page asks for as its choices change."""
    split: SplitSummary | str = ""
    if form.is_valid():
        with form.showing_refusals():
            plan = form.plan()
            split = drafts.preview_split(plan.following(form.earlier) if form.earlier else plan)
    return render(request, "creation/split_sentence.html", _split_context(split))


def _no_split(request: HttpRequest) -> HttpResponse | None:
    """The answer to `_split_preview`'s request while the files can't be read."""
    return render(request, "creation/split_sentence.html") if "preview" in request.POST else None


def _split_context(split: SplitSummary | str) -> dict[str, Any]:
    if isinstance(split, str):
        return {"split_sentence": split}
    return {"split_sentence": split.sentence, "split_picture": charts.split_picture(split)}


@require_POST
@competition_page
def change_split(request: HttpRequest, access: Access) -> HttpResponse:
    drafts.require_draft(access)
    if request.POST.get("split") not in list(Split):
        raise Invalid(_("Choose how to split the rows."), "split")
    drafts.change_split(access, Split(request.POST["split"]))
    return done(request, _("The rows are split again."), "manage", access.competition.slug)


@competition_page
def settle_columns(request: HttpRequest, access: Access) -> HttpResponse:
    """Drops or keeps columns. The check-up posts straight away, unless the draft has submissions to lose."""
    drafts.require_draft(access)
    sent, slug = (
        request.POST if {"column", "keep"} & set(request.POST) else request.GET,
        access.competition.slug,
    )
    drop, keep = sent.getlist("column"), sent.getlist("keep")
    if not drop and not keep:
        return redirect("manage", slug)
    columns = listing(drop or keep)
    if request.method == "POST":
        drafts.settle_columns(access, drop, keep)
        message = _("Dropped {columns}.", columns=columns) if drop else _("Kept {columns}.", columns=columns)
        return done(request, message, "manage", slug)
    return confirm(
        request,
        _("Drop {columns}?", columns=columns) if drop else _("Keep {columns}?", columns=columns),
        _("The data is prepared again, which deletes this draft's baselines and trial uploads."),
        button=_("Drop") if drop else _("Keep"),
        back=reverse("manage", args=[slug]),
    )


def _suggested_title(filename: str) -> str:
    path = PurePath(filename)
    return PurePath(path.stem).stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.stem


def _new_title(plan: Plan, title: str, earlier: Plan | None = None) -> dict[str, str]:
    """A disguise takes the place of the title that the form suggested, which is the file's name."""
    sources = [*plan.sources.values(), *(earlier.sources.values() if earlier else ())]
    is_suggested = any(_suggested_title(source["filename"]) == title for source in sources)
    return {"title": _("Prediction competition")} if plan.recipe.disguise and is_suggested else {}


def _limit() -> dict[str, str]:
    return {"limit": f"{settings.LIMITS.upload_bytes / MEGABYTE:g} MB"}


urlpatterns = [
    path("courses/<slug:slug>/new", new_competition, name="new-competition"),
    path("courses/<slug:slug>/new/plan", plan_competition, name="plan-competition"),
    path("c/<slug:slug>/manage/data", change_plan, name="change-plan"),
    path("c/<slug:slug>/manage/data/files", replace_files, name="replace-files"),
    path("c/<slug:slug>/manage/data/split", change_split, name="change-split"),
    path("c/<slug:slug>/manage/data/drop", settle_columns, name="drop-column"),
]
