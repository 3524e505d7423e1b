import pytest
from django.test import Client

from tests.support.cast import Person
from tests.support.lms import TEACHER, Lms
from tests.support.outside import give_site_its_keys


@pytest.fixture
def admin(db):
    return Person("admin", is_admin=True)


@pytest.fixture
def lms(admin):
    """Registered, with no course tied."""
    platform = Lms()
    give_site_its_keys()
    assert admin.web.post("/admin/lms", platform.registration).status_code == 302
    platform.tool_keys = Client().get("/lti/keys").json()
    yield platform
    platform.stop()


@pytest.fixture
def tied(lms, cast):
    """The LMS, whose course is tied to the cast's."""
    page = lms.launch("teacher", TEACHER, client=cast.teacher.web, choice="link")
    assert cast.teacher.web.post(page.arrival, {"course": cast.course.slug}).status_code == 302
    return lms
