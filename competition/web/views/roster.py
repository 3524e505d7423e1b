"""Importing the class list, handing out its links, and approving those who wait."""

from dataclasses import astuple

from django.contrib import messages
from django.core import signing
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.refusals import Invalid
from competition.core.uploads import take_upload, takes_uploads
from competition.courses import admission, invitations, queries, roster
from competition.courses.access import CourseAccess
from competition.courses.class_lists import ClassList, ListedStudent, read_class_list
from competition.web.decorators import course_page
from competition.web.forms.courses import ClassListForm, PlaceForm
from competition.web.pages import confirm, done, render_course
from scoring.language import _, ngettext

_PREVIEW_SECONDS = 24 * 3600


@course_page
@takes_uploads()
def import_roster(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    form = ClassListForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            upload = take_upload(request, form.cleaned_data["file"])
            class_list = read_class_list(upload.content, form.cleaned_data["mail_domain"])
            plan = roster.plan_import(access, class_list)
            # The page carries the rows, so that a gradebook full of marks is never stored.
            previewed = [[astuple(row) for row in class_list.students], [m.user_id for m in plan.missing]]
            carried = signing.dumps(previewed, salt=_salt(access), compress=True)
            return render_course(request, access, "courses/import_preview.html", plan=plan, carried=carried)
    return render_course(request, access, "courses/import.html", form=form)


@require_POST
@course_page
def apply_roster(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    try:
        rows, missing = signing.loads(
            request.POST.get("carried", ""), salt=_salt(access), max_age=_PREVIEW_SECONDS
        )
    except signing.BadSignature:
        raise Invalid(_("This preview is too old. Upload the class list again.")) from None
    drop = set(missing) if "drop_missing" in request.POST else set()
    plan = roster.import_roster(access, ClassList([ListedStudent(*row) for row in rows]), drop)
    next_page = "join-requests" if plan.unproven else "people"
    return done(request, _("Imported: {summary}.", summary=plan.summary), next_page, access.course.slug)


def _salt(access: CourseAccess) -> str:
    return f"podium.roster {access.course.pk}"


@require_POST
@course_page
def download_links(request: HttpRequest, access: CourseAccess) -> FileResponse:
    return invitations.links_file(access, request).response()


@course_page
def mail_links(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    again, back = "again" in request.GET, reverse("people", args=[access.course.slug])
    if not (due := invitations.places_to_mail(access, again=again).count()):
        return done(request, _("Nobody with an address is left to mail."), back)
    if request.method == "POST":
        sent = invitations.mail_links(access, again=again)
        message = ngettext(
            "Mail to {count} student is on its way.", "Mail to {count:,} students is on its way.", sent
        )
        return done(request, message, back)
    return confirm(
        request,
        ngettext(
            "Mail {count} student their personal link?", "Mail {count:,} students their personal links?", due
        ),
        _("It goes to everyone who has an address and has not joined, even if they have had it before.")
        if again
        else _("It goes to those who have an address, and have neither joined nor had it before."),
        _("The mail goes at once, and can't be called back."),
        button=_("Send the mail"),
        back=back,
    )


@course_page
def join_requests(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    waiting = queries.waiting(access)
    if request.method != "POST":
        has_open_places = queries.members(access).not_joined().exists()
        return render_course(
            request, access, "courses/requests.html", waiting=waiting, has_open_places=has_open_places
        )
    ticked = set(request.POST.getlist("user"))
    chosen = [entry.request.user_id for entry in waiting if str(entry.request.user_id) in ticked]
    emails = [request.POST.get(f"email-{user_id}", "") for user_id in chosen]
    if not chosen:
        messages.warning(request, _("Tick those whom you want to approve or decline."))
    elif "decline" in request.POST:
        admission.decline(access, chosen, emails)
        messages.success(
            request, ngettext("Declined {count} request.", "Declined {count:,} requests.", len(chosen))
        )
    else:
        admission.approve(access, chosen, emails)
        messages.success(
            request, ngettext("Approved {count} request.", "Approved {count:,} requests.", len(chosen))
        )
    return redirect("join-requests", access.course.slug)


@course_page
def match(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    account, form = admission.unmatched_account(access, user_id), PlaceForm.of(request)
    form.offer(queries.members(access).not_joined())
    if form.is_valid():
        with form.showing_refusals():
            admission.match_to_place(access, user_id, form.cleaned_data["place"])
            message = _("{email} now holds this place.", email=account.email)
            return done(request, message, "person", access.course.slug, user_id)
    return render_course(request, access, "courses/match.html", form=form, account=account)


urlpatterns = [
    path("courses/<slug:slug>/people/import", import_roster, name="import-roster"),
    path("courses/<slug:slug>/people/import/apply", apply_roster, name="apply-roster"),
    path("courses/<slug:slug>/people/links.csv", download_links, name="download-links"),
    path("courses/<slug:slug>/people/mail-links", mail_links, name="mail-links"),
    path("courses/<slug:slug>/people/requests", join_requests, name="join-requests"),
    path("courses/<slug:slug>/people/<int:user_id>/match", match, name="match-place"),
]
