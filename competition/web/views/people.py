"""A course's members, for staff."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.links import absolute_url
from competition.core.mail import mail_is_configured
from competition.courses import actions, invitations, queries
from competition.courses import people as changes
from competition.courses.access import CourseAccess
from competition.courses.models import Membership, Role
from competition.courses.queries import MemberGroup
from competition.people import matched_places, roles
from competition.web.decorators import course_page
from competition.web.forms.base import Form
from competition.web.forms.courses import ChangeDetailsForm, NewPersonForm, RoleForm
from competition.web.pages import confirm, done, page_of, render_course, search_text
from competition.web.receipts import shown_once
from competition.web.views.administration import show_password_link
from scoring.language import _


@course_page
def people(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    group = next((group for group in MemberGroup if group == request.GET.get("show")), MemberGroup.EVERYONE)
    section, search, sizes = request.GET.get("section", ""), search_text(request), queries.group_sizes(access)
    has_list = sizes[MemberGroup.STUDENTS] > sizes[MemberGroup.UNLISTED]
    shown = [g for g in MemberGroup if g == group or (sizes[g] and (has_list or g != MemberGroup.UNLISTED))]
    return render_course(
        request,
        access,
        "courses/people.html",
        page=page_of(request, queries.find_members(access, group, section, search)),
        groups=[(g.value, g.label, sizes[g]) for g in shown],
        group=group.value,
        sizes=sizes,
        has_list=has_list,
        sections=queries.sections(access),
        section=section,
        search=search,
        waiting=access.course.join_requests.count(),
        by_mail=mail_is_configured(),
    )


@course_page
def add_person(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    access.require_instructor()
    form = NewPersonForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            place = changes.add_person(access, **form.cleaned_data)
            return _to_person(
                request, place, _("{place} has a place, and joins by its personal link.", place=place)
            )
    return render_course(request, access, "courses/add_person.html", form=form)


@course_page
def person(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    member = queries.member(access, user_id)
    if request.method == "POST":
        access.require_instructor()
    form = ChangeDetailsForm.of(request, initial=_listed(member))
    if form.is_valid():
        with form.showing_refusals():
            return _to_person(request, changes.change_person(access, user_id, **form.changes()), _("Saved."))
    return _person_page(request, access, member, form, RoleForm(current={"role": member.role}))


def _listed(member: Membership) -> dict[str, str]:
    return {key: getattr(member, field) for key, field in changes.FIELDS.items()}


def _person_page(
    request: HttpRequest, access: CourseAccess, member: Membership, details: Form, role: Form
) -> HttpResponse:
    return render_course(
        request,
        access,
        "courses/person.html",
        member=member,
        form=role if role.is_bound else details,  # the one that sets the status
        details_form=details,
        role_form=role,
        has_open_places=queries.members(access).not_joined().exists(),
        by_mail=mail_is_configured(),
    )


@course_page
def change_role(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    member = changes.changeable_member(access, user_id)
    # The confirmation posts to the same address, so the role that the first page showed is checked twice.
    form = RoleForm(request.GET, current={"role": member.role})
    if not form.is_valid():
        return _person_page(request, access, member, ChangeDetailsForm(initial=_listed(member)), form)
    role = form.cleaned_data["role"]
    if request.method == "POST":
        member = roles.change_role(access, user_id, role, confirmed=True)
        return _to_person(
            request,
            member,
            _("The role of {member} is now {role}.", member=member, role=Role(role).label.lower()),
        )
    title = _(
        "Change the role of {member} from {old} to {new}?",
        member=member,
        old=Role(member.role).label.lower(),
        new=Role(role).label.lower(),
    )
    return confirm(
        request,
        title,
        *roles.consequences(member, role),
        button=_("Change the role"),
        back=person_url(member),
    )


@course_page
def drop(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    member = queries.member(access, user_id)
    if request.method == "POST":
        return _to_person(
            request, changes.drop(access, user_id), _("{member} is dropped from the course.", member=member)
        )
    return confirm(
        request,
        _("Drop {member}?", member=member),
        _("They lose access to the course at once, and leave the gradebook."),
        _("Their submissions stay, and so does their team on the boards. An instructor can restore them."),
        button=_("Drop"),
        back=person_url(member),
    )


@require_POST
@course_page
def restore(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    member = changes.restore(access, user_id)
    return _to_person(request, member, _("{member} is back in the course.", member=member))


@course_page
def reopen(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    member = queries.member(access, user_id)
    if request.method == "POST":
        place = matched_places.reopen_place(access, user_id)
        return _to_person(
            request, place, _("The place is open again. Give {place} its new personal link.", place=place)
        )
    return confirm(
        request,
        _("Reopen the place of {member}?", member=member),
        _(
            "The account {email} is dropped. What it submitted with no teammate stays with it.",
            email=member.user.email,
        ),
        _(
            "The place gets a new personal link, and keeps its teammates, extensions, extra submissions and "
            "overrides. The log names any team that keeps a submission by the account."
        ),
        button=_("Reopen the place"),
        back=person_url(member),
    )


@require_POST
@course_page
def personal_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    return _show_link(request, access, *invitations.personal_link(access, user_id))


@course_page
def replace_personal_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        place, link = invitations.personal_link(access, user_id, replace=True)
        return shown_once(_show_link(request, access, place, link), person_url(place))
    place = invitations.open_place(access, user_id)
    return confirm(
        request,
        _("Replace the personal link of {place}?", place=place),
        _("The present link stops working, even if it was mailed. You get a new one to pass on."),
        button=_("Replace the link"),
        back=person_url(place),
    )


def _show_link(request: HttpRequest, access: CourseAccess, place: Membership, link: str) -> HttpResponse:
    return render_course(
        request, access, "courses/personal_link.html", member=place, link=absolute_url(link, request)
    )


@require_POST
@course_page
def mail_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    invitations.mail_link(access, user_id)
    return done(request, _("The link is on its way."), "person", access.course.slug, user_id)


@require_POST
@course_page
def password_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    back = reverse("person", args=[access.course.slug, user_id])
    return show_password_link(request, *actions.password_link_from_staff(access, user_id), back)


def person_url(member: Membership) -> str:
    return reverse("person", args=[member.course.slug, member.user_id])


def _to_person(request: HttpRequest, member: Membership, message: str) -> HttpResponse:
    has_stepped_down = member.user == request.user and (member.dropped_at or member.role == Role.STUDENT)
    return done(request, message, "home" if has_stepped_down else person_url(member))


_PERSON = "courses/<slug:slug>/people/<int:user_id>"
urlpatterns = [
    path("courses/<slug:slug>/people", people, name="people"),
    path("courses/<slug:slug>/people/add", add_person, name="add-person"),
    path(_PERSON, person, name="person"),
    path(f"{_PERSON}/role", change_role, name="change-role"),
    path(f"{_PERSON}/drop", drop, name="drop-person"),
    path(f"{_PERSON}/restore", restore, name="restore-person"),
    path(f"{_PERSON}/reopen", reopen, name="reopen-place"),
    path(f"{_PERSON}/personal-link", personal_link, name="personal-link"),
    path(f"{_PERSON}/personal-link/replace", replace_personal_link, name="replace-personal-link"),
    path(f"{_PERSON}/mail-link", mail_link, name="mail-personal-link"),
    path(f"{_PERSON}/password-link", password_link, name="password-link"),
]
