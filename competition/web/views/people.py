"""A course's members, for staff."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.links import absolute_url
from competition.core.mail import mail_is_configured
from competition.core.refusals import Invalid
from competition.courses import actions, invitations, queries
from competition.courses import people as changes
from competition.courses.access import CourseAccess
from competition.courses.models import Membership
from competition.courses.queries import Group
from competition.web.forms.courses import ChangeDetailsForm, NewPersonForm, RoleForm
from competition.web.guards import course_page
from competition.web.pages import confirm, done, page_of, render_course, search_text
from competition.web.views.administration import show_password_link
from competition.workflows import roles

_GROUP_LABELS = {
    Group.EVERYONE: "Everyone",
    Group.STUDENTS: "Students",
    Group.NOT_JOINED: "Not joined",
    Group.UNLISTED: "Not on the class list",
    Group.STAFF: "Staff",
    Group.DROPPED: "Dropped",
}


@course_page
def people(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    group = next((group for group in Group if group == request.GET.get("show")), Group.EVERYONE)
    section, search, sizes = request.GET.get("section", ""), search_text(request), queries.group_sizes(access)
    has_list = sizes[Group.STUDENTS] > sizes[Group.UNLISTED]
    shown = [g for g in Group if g == group or (sizes[g] and (has_list or g != Group.UNLISTED))]
    return render_course(
        request,
        access,
        "courses/people.html",
        page=page_of(request, queries.find_members(access, group, section, search)),
        groups=[(g.value, _GROUP_LABELS[g], sizes[g]) for g in shown],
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
            return _to_person(request, place, f"{place} has a place, and joins by its personal link.")
    return render_course(request, access, "courses/add_person.html", form=form)


@course_page
def person(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    member = queries.member(access, user_id)
    if request.method == "POST":
        access.require_instructor()
    listed = {key: getattr(member, field) for key, field in changes.FIELDS.items()}
    form = ChangeDetailsForm.of(request, initial=listed)
    if form.is_valid():
        with form.showing_refusals():
            return _to_person(request, changes.change_person(access, user_id, **form.changes()), "Saved.")
    return render_course(
        request,
        access,
        "courses/person.html",
        member=member,
        form=form,
        role_form=RoleForm(initial={"role": member.role}),
        has_open_places=queries.members(access).not_joined().exists(),
        by_mail=mail_is_configured(),
    )


@course_page
def change_role(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    member, form = queries.member(access, user_id), RoleForm(request.GET)
    if not form.is_valid():
        raise Invalid("Choose one of the roles on the person's page.")
    role = form.cleaned_data["role"]
    if request.method == "POST":
        member = roles.change_role(access, user_id, role, confirmed=True)
        return _to_person(request, member, f"The role of {member} is now {role}.")
    title = f"Change the role of {member} from {member.role} to {role}?"
    return confirm(
        request, title, *roles.consequences(member, role), button="Change the role", back=person_url(member)
    )


@course_page
def drop(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    member = queries.member(access, user_id)
    if request.method == "POST":
        return _to_person(request, changes.drop(access, user_id), f"{member} is dropped from the course.")
    return confirm(
        request,
        f"Drop {member}?",
        "They lose access to the course at once, and leave the gradebook.",
        "Their submissions stay, and so does their team on the boards. An instructor can restore them.",
        button="Drop",
        back=person_url(member),
    )


@require_POST
@course_page
def restore(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    member = changes.restore(access, user_id)
    return _to_person(request, member, f"{member} is back in the course.")


@course_page
def reopen(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    access.require_instructor()
    member = queries.member(access, user_id)
    if request.method == "POST":
        place = changes.release_place(access, user_id)
        return _to_person(request, place, f"The place is open again. Give {place} its new personal link.")
    return confirm(
        request,
        f"Reopen the place of {member}?",
        f"The account {member.user.email} is dropped. Its submissions, teams and marks stay with it.",
        "The place starts afresh, with a new personal link.",
        button="Reopen the place",
        back=person_url(member),
    )


@require_POST
@course_page
def personal_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    place, link = invitations.personal_link(access, user_id, replace="replace" in request.POST)
    return render_course(
        request, access, "courses/personal_link.html", member=place, link=absolute_url(link, request)
    )


@require_POST
@course_page
def mail_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    invitations.mail_link(access, user_id)
    return done(request, "The link is on its way.", "person", access.course.slug, user_id)


@require_POST
@course_page
def password_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    back = reverse("person", args=[access.course.slug, user_id])
    return show_password_link(request, *actions.password_link_from_staff(access, user_id), back)


def person_url(member: Membership) -> str:
    return reverse("person", args=[member.course.slug, member.user_id])


def _to_person(request: HttpRequest, member: Membership, message: str) -> HttpResponse:
    has_stepped_down = member.user == request.user and (member.dropped_at or member.role == "student")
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
    path(f"{_PERSON}/mail-link", mail_link, name="mail-personal-link"),
    path(f"{_PERSON}/password-link", password_link, name="password-link"),
]
