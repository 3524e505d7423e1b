"""Marking a hand-in: the list, one screen for each team or person, the sheet and the zip."""

from collections import Counter
from urllib.parse import urlencode

from django.contrib import messages
from django.core import signing
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from competition.core.refusals import Invalid
from competition.core.uploads import take_upload, takes_uploads
from competition.leagues.subjects import SubjectAccess, subject_of
from competition.marking import actions, archive, context, importing, sheets
from competition.marking.queue import Queue, Work
from competition.web.forms.base import Form
from competition.web.forms.marking import MarkersForm, MarkForm, SheetForm, was_typed_in
from competition.web.pages import confirm, done, page_of, search_text
from competition.web.subject_pages import render_subject, route, subject_paths
from competition.web.viewer.blocks import Block
from competition.web.viewer.files import show_stored
from scoring.language import _, ngettext


class _Selection:
    """The part of the queue that the address asks for. It goes along from page to page."""

    def __init__(self, request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> None:
        self.request, self.queue = request, Queue(access, hand_in_id)
        self.marker = next((pk for pk in self.queue.staff if str(pk) == request.GET.get("marker")), None)
        self.only_unmarked = request.GET.get("left") == "1"
        self.works = self.queue.chosen(self.marker, self.only_unmarked)
        asked = {"marker": self.marker, "left": int(self.only_unmarked)}
        query = urlencode({name: value for name, value in asked.items() if value})
        self.query = query and f"?{query}"
        self.root = reverse(route(access, "marking"), args=[subject_of(access).slug, hand_in_id])

    def address(self, work: Work | None = None) -> str:
        return f"{self.root}/work/{work.code}{self.query}" if work else self.root + self.query

    def render(self, template: str, **values: object) -> HttpResponse:
        shared = {"hand_in": self.queue.hand_in, "selection": self}
        return render_subject(self.request, self.queue.access, f"marking/{template}.html", **shared | values)


def marking(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> HttpResponse:
    selection, search = _Selection(request, access, hand_in_id), search_text(request)
    queue = selection.queue
    left = Counter(work.marker_id for work in queue.chosen(only_unmarked=True))
    dividing = {work.marker_id for work in queue.works} - {None}
    form = MarkersForm.of(request, initial={"markers": list(dividing)})
    form.set_choices("markers", queue.staff.items())
    if form.is_valid():
        with form.showing_refusals():
            actions.divide(access, hand_in_id, form.cleaned_data["markers"])
            return done(request, _("Saved."), selection.root)
    wanted = search.casefold()
    found = [one for one in selection.works if wanted in f"{one.code} {one.name} {one.students}".casefold()]
    first = next((work for work in selection.works if work.party.needs_marking), None)
    return selection.render(
        "list",
        form=form,
        search=search,
        page=page_of(request, sorted(found, key=lambda work: work.state == "nothing")),
        first=first and selection.address(first),
        left=left.total(),
        marked=sum(work.state == "marked" for work in queue.works),
        markers=[(pk, name, left[pk]) for pk, name in queue.staff.items() if pk in dividing],
        undivided=left[None] if dividing else 0,
    )


def screen(request: HttpRequest, access: SubjectAccess, hand_in_id: int, code: str) -> HttpResponse:
    selection = _Selection(request, access, hand_in_id)
    queue, work = selection.queue, selection.queue.get(code)
    before, after = queue.neighbours(work, selection.works)
    form = MarkForm.of(request, work=work)
    if form.is_bound:
        go = request.POST.get("go", "")
        target = selection.address({"previous": before, "next": after, "list": None}.get(go, work))
        # Paging past a mark must neither confirm it for a newer file, nor undo a colleague's.
        if go and not was_typed_in(request.POST):
            return redirect(target)
        if form.is_valid():
            with form.showing_refusals():
                sent = form.cleaned_data
                actions.mark_work(access, hand_in_id, work, form.given(), sent["comment"], sent["versions"])
                return done(request, _("The mark of {name} is saved.", name=work.name), target)
        form.show_versions(work)
    files = context.files_of(work)
    return selection.render(
        "screen",
        work=work,
        form=form,
        before=before,
        after=after,
        left=sum(one.party.needs_marking for one in selection.works),
        scores=context.scores_of(queue, work),
        # One file comes with the page, so that its size is bounded. The others are fetched when opened.
        files=[(one, _blocks(work, one) if one.counts and one is files[0] else None) for one in files],
    )


def _blocks(work: Work, file: context.WorkFile) -> list[Block]:
    return show_stored(file.version.filename, file.version.file, hide_names=work.party.hand_in.anonymous)


def shown_file(
    request: HttpRequest, access: SubjectAccess, hand_in_id: int, code: str, version_id: int
) -> HttpResponse:
    selection = _Selection(request, access, hand_in_id)
    work = selection.queue.get(code)
    file = context.file_of(work, version_id)
    return selection.render("file", work=work, file=file, blocks=_blocks(work, file))


def download_file(
    request: HttpRequest, access: SubjectAccess, hand_in_id: int, code: str, version_id: int
) -> FileResponse:
    return context.download_of(Queue(access, hand_in_id).get(code), version_id).response()


def remove(request: HttpRequest, access: SubjectAccess, hand_in_id: int, code: str) -> HttpResponse:
    selection = _Selection(request, access, hand_in_id)
    work = selection.queue.get(code)
    if request.method == "POST":
        actions.unmark_work(access, hand_in_id, work)
        return done(request, _("The mark is removed."), selection.address(work))
    return confirm(
        request,
        _("Remove the mark of {name}?", name=work.name),
        _("Its points and its comment go with it."),
        button=_("Remove the mark"),
        back=selection.address(work),
    )


@takes_uploads()
def sheet(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> HttpResponse:
    selection, salt = _Selection(request, access, hand_in_id), f"marks of {hand_in_id}"
    if "changes" in request.POST:
        refused = Form.of(request)
        refused.is_valid()
        with refused.showing_refusals():
            changes = _unpacked(request.POST["changes"], salt)
            importing.apply_changes(access, hand_in_id, changes)
            saved = ngettext("{count} mark is saved.", "{count:,} marks are saved.", len(changes))
            return done(request, saved, selection.address())
        for error in refused.non_field_errors():
            messages.error(request, str(error))
        return redirect(request.get_full_path())
    form = SheetForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            found = importing.read_sheet(
                selection.queue, take_upload(request, form.cleaned_data["file"]).content
            )
            packed = signing.dumps(found.changes, salt=salt, compress=True)
            return selection.render("preview", found=found, packed=packed)
    return selection.render("sheet", form=form)


def _unpacked(packed: str, salt: str) -> list[importing.MarkChange]:
    try:
        return [importing.MarkChange(*one) for one in signing.loads(packed, salt=salt)]
    except signing.BadSignature:
        raise Invalid(_("That preview can't be used. Upload the sheet again.")) from None


def download_sheet(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> FileResponse:
    selection = _Selection(request, access, hand_in_id)
    return sheets.template(selection.queue, selection.works).response()


def download_files(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> FileResponse:
    selection = _Selection(request, access, hand_in_id)
    return archive.archive(selection.queue, selection.works).response()


_ROOT = "manage/hand-ins/<int:hand_in_id>/marking"
_WORK = f"{_ROOT}/work/<slug:code>"
urlpatterns = [
    *subject_paths(_ROOT, marking, "marking"),
    *subject_paths(f"{_ROOT}/sheet", sheet, "marking-sheet"),
    *subject_paths(f"{_ROOT}/marks.csv", download_sheet, "marking-template"),
    *subject_paths(f"{_ROOT}/files.zip", download_files, "marking-zip"),
    *subject_paths(_WORK, screen, "marking-screen"),
    *subject_paths(f"{_WORK}/remove", remove, "remove-mark"),
    *subject_paths(f"{_WORK}/files/<int:version_id>", shown_file, "marking-file"),
    *subject_paths(f"{_WORK}/files/<int:version_id>/download", download_file, "marking-download"),
]
