from django.test import Client

from competition.lms.models import CourseLink, Platform


def test_who_may_do_what(tied, cast, contest, admin):
    course, grades = f"/courses/{cast.course.slug}/lms", f"{contest.path}/lms-grades"
    page, platform = f"{course}/grades/{contest.slug}", Platform.objects.get().pk
    people = (cast.ann, cast.colleague, admin, cast.assistant, cast.teacher)
    table = [
        (lambda who: who.get(course), [403, 404, 404, 200, 200]),
        (lambda who: who.web.get(course), [403, 404, 404, 200, 200]),
        (lambda who: who.get(grades), [403, 404, 404, 200, 200]),
        (lambda who: who.web.get(page), [403, 404, 404, 200, 200]),
        (lambda who: who.web.post(page), [403, 404, 404, 403, 302]),
        (lambda who: who.post(grades), [403, 404, 404, 403, 202]),
        (lambda who: who.delete(grades), [403, 404, 404, 403, 204]),
        (lambda who: who.web.post(f"{course}/sync"), [403, 404, 404, 403, 302]),
        (lambda who: who.web.get(f"{course}/untie"), [403, 404, 404, 403, 200]),
        (lambda who: who.delete(course), [403, 404, 404, 403, 204]),
        (lambda who: who.web.get(course), [403, 404, 404, 200, 200]),
        (lambda who: who.get("/lms/platforms"), [403, 403, 200, 403, 403]),
        (lambda who: who.web.get("/admin/lms"), [403, 403, 200, 403, 403]),
        (lambda who: who.web.get(f"/admin/lms/{platform}"), [403, 403, 200, 403, 403]),
        (lambda who: who.put(f"/lms/platforms/{platform}", **tied.registration), [403, 403, 200, 403, 403]),
        (lambda who: who.web.get(f"/admin/lms/{platform}/remove"), [403, 403, 200, 403, 403]),
        (lambda who: who.delete(f"/lms/platforms/{platform}"), [403, 403, 204, 403, 403]),
    ]
    for row, (action, expected) in enumerate(table):
        assert [action(person).status_code for person in people] == expected, row
    assert not CourseLink.objects.exists()


def test_registering_a_platform_checks_its_fields_and_knows_canvas(lms, admin):
    for change in (
        {},
        {"issuer": "http://lms.example.edu"},
        {"client_id": "\0"},
        {"keys_url": "https://["},
        {"deployment_ids": " "},
    ):
        fields = lms.registration | ({"client_id": "new"} if change else {}) | change
        assert admin.post("/lms/platforms", **fields).status_code == 422, change
    canvas = admin.post(
        "/lms/platforms", **lms.registration | {"issuer": "https://canvas.instructure.com"}
    ).json()
    assert canvas["authentication_url"] == "https://sso.canvaslms.com/api/lti/authorize_redirect"
    assert admin.delete(f"/lms/platforms/{10**30}").status_code == 404


def test_the_key_is_made_once_and_only_its_public_half_is_shown(db):
    configuration = Client().get("/lti/canvas.json").json()
    (key,) = Client().get(configuration["public_jwk_url"]).json()["keys"]
    assert set(key) == {"kty", "use", "alg", "kid", "n", "e"}
    assert Client().get("/lti/keys").json() == {"keys": [key]}
