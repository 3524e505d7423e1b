"""A course's members, for staff."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.courses import actions, queries
from competition.courses.access import CourseAccess
from competition.web.guards import course_page
from competition.web.pages import page_of, render_course
from competition.web.views.administration import show_password_link


@course_page
def people(request: HttpRequest, access: CourseAccess) -> HttpResponse:
    return render_course(
        request, access, "courses/people.html", page=page_of(request, queries.members(access))
    )


@require_POST
@course_page
def password_link(request: HttpRequest, access: CourseAccess, user_id: int) -> HttpResponse:
    back = reverse("people", args=[access.course.slug])
    return show_password_link(request, *actions.password_link_from_staff(access, user_id), back)


urlpatterns = [
    path("courses/<slug:slug>/people", people, name="people"),
    path("courses/<slug:slug>/people/<int:user_id>/password-link", password_link, name="password-link"),
]
