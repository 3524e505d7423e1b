"""Staff's pages for extra files, the data dictionary and pictures."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path, reverse

from competition.core.uploads import take_stream, take_upload, takes_uploads
from competition.handouts import dictionary, files, pictures
from competition.hosting.access import Access
from competition.hosting.actions import change_settings
from competition.web.decorators import competition_page
from competition.web.forms import handouts as forms
from competition.web.navigation import handout_tabs
from competition.web.pages import confirm, done, page_of, pressed, render_competition
from scoring.language import _
from scoring.reading.wording import listing


@competition_page
@takes_uploads()
def extra_files(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_instructor() if request.method == "POST" else access.require_staff()
    form = forms.ExtraFileForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            sent = take_stream(request, form.cleaned_data["file"])
            file = files.add_file(access, *sent, form.cleaned_data["description"])
            return done(
                request, _("{name} is saved.", name=file.name), "extra-files", access.competition.slug
            )
    found = files.files_for_staff(access)
    return _render(request, access, "files", form=form, files=found, limits=files.limits_sentence())


@competition_page
def extra_file(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    file, slug = files.file_named(access, name), access.competition.slug
    if "remove" in request.POST:
        files.remove_file(access, name)
        return done(request, _("{name} is removed.", name=name), "extra-files", slug)
    form = forms.FileDescriptionForm.of(request, current={"description": file.description})
    if form.is_valid():
        with form.showing_refusals():
            files.change_file(access, name, **form.cleaned_data, approve="approve" in request.POST)
            return done(request, _("{name} is saved.", name=name), "extra-files", slug)
    return _render(request, access, "file", form=form, file=file)


@competition_page
@takes_uploads()
def edit_dictionary(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_instructor()
    page = page_of(request, dictionary.dictionary_of(access))
    typed = forms.DictionaryForm(*pressed(request, "save"), entries=list(page))
    upload = forms.DictionaryFileForm(*pressed(request, "upload"))
    if typed.is_valid():
        with typed.showing_refusals():
            dictionary.describe_columns(access, typed.notes())
            return done(request, _("The dictionary is saved."), request.get_full_path())
    if upload.is_valid():
        with upload.showing_refusals():
            content = take_upload(request, upload.cleaned_data["file"]).content
            if unknown := dictionary.upload_dictionary(access, content):
                messages.info(
                    request, _("Left out, as students have no such column: {names}.", names=listing(unknown))
                )
            return done(request, _("The dictionary is saved."), request.get_full_path())
    form = upload if upload.is_bound else typed
    return _render(request, access, "dictionary", form=form, typed=typed, upload=upload, page=page)


@competition_page
@takes_uploads()
def manage_pictures(request: HttpRequest, access: Access) -> HttpResponse:
    found, competition = pictures.pictures_for_staff(access), access.competition
    form = (forms.InstructorPictureForm if access.is_instructor else forms.PictureForm).of(request)
    if form.is_valid():
        with form.showing_refusals():
            upload = take_upload(request, form.cleaned_data["file"])
            new = pictures.add_picture(access, upload.filename, upload.content, form.cleaned_data["alt"])
            if (
                form.cleaned_data.get("in_description")
                and f"({pictures.FOLDER}{new.name}" not in competition.description
            ):
                text = f"{competition.description}\n\n{pictures.markdown_of(new)}"
                change_settings(access, description=text.lstrip("\n"))
            return done(request, _("{name} is saved.", name=new.name), "pictures", competition.slug)
    rows = [(each, pictures.markdown_of(each), pictures.is_shown(each)) for each in found]
    return _render(
        request, access, "pictures", form=form, rows=rows, limits=pictures.picture_limits_sentence()
    )


@competition_page
def remove_picture(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    access.require_staff()
    if request.method == "POST":
        pictures.remove_picture(access, name)
        return done(request, _("{name} is removed.", name=name), "pictures", access.competition.slug)
    return confirm(
        request,
        _("Remove {name}?", name=name),
        _("A text that shows it will have its words in its place."),
        button=_("Remove"),
        back=reverse("pictures", args=[access.competition.slug]),
    )


@competition_page
def picture(request: HttpRequest, access: Access, name: str) -> FileResponse:
    return pictures.picture_response(access, name)


def _render(request: HttpRequest, access: Access, template: str, **context: object) -> HttpResponse:
    tabs = handout_tabs(request, access)
    return render_competition(request, access, f"handouts/{template}.html", handout_tabs=tabs, **context)


_PAGE = "c/<slug:slug>/manage/files"
urlpatterns = [
    path(_PAGE, extra_files, name="extra-files"),
    path(f"{_PAGE}/extra/<name>", extra_file, name="extra-file"),
    path(f"{_PAGE}/dictionary", edit_dictionary, name="dictionary"),
    path(f"{_PAGE}/pictures", manage_pictures, name="pictures"),
    path(f"{_PAGE}/pictures/<name>/remove", remove_picture, name="remove-picture"),
    path("c/<slug:slug>/pictures/<name>", picture, name="picture"),
]
