"""The OpenAPI document is true of the routes, and its interactive page needs no other host."""

import io
import tomllib
import zipfile
from collections import Counter, defaultdict

import pytest
from ninja.openapi.schema import OpenAPISchema
from playwright.sync_api import expect

from competition.api.errors import ERROR_STATUSES
from competition.api.routes import api
from tests.support import data
from tests.support.browser import look


def test_no_two_schemas_share_a_name(monkeypatch):
    """The document lists them by name alone, so one would stand in for the other."""
    fields, add = defaultdict(set), OpenAPISchema.add_schema_definitions

    def note(document, definitions):
        for name, schema in definitions.items():
            fields[name].add(frozenset(schema.get("properties", schema.get("enum", ()))))
        add(document, definitions)

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", note)
    OpenAPISchema(api, "/api/v1/")
    assert len(fields) > 100
    assert {name: found for name, found in fields.items() if len(found) > 1} == {}


def test_the_document_is_built_once_and_names_every_error():
    document = api.get_openapi_schema()
    assert api.get_openapi_schema(path_params={}) is document
    assert list(document["paths"]["/api/v1/me"]["get"]["responses"]) == [200, *ERROR_STATUSES]


def test_no_two_routers_share_a_path():
    """The first would answer 405 to the methods of the second."""
    paths = Counter(path for router in api._get_bound_routers() for path in router.path_operations)
    assert len(paths) > 100
    assert [path for path, routers in paths.items() if routers > 1] == []


@pytest.mark.thorough
def test_a_route_can_be_tried_in_the_browser(embedded_site, new_page):
    (teacher,) = embedded_site.add_users("teacher", instructor=True)
    teacher.call("POST", "/courses", 201, json={"name": "Metrics", "timezone": "UTC"})
    page = new_page()
    answer = page.goto(f"{embedded_site.url}/api/v1/docs")
    assert answer.headers["content-security-policy"].startswith("default-src 'self';")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(teacher.token)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    page.locator("#operations-tag-Competitions").click()
    page.locator(".opblock-post .opblock-summary-control").first.click()
    page.get_by_role("button", name="Try it out").click()
    typed = {"course": "metrics", "title": "Pay", "metric": "mse", "target": "wage"}
    for name, value in (typed | {"deadline": "2099-01-01T12:00:00Z"}).items():
        page.locator(f"[data-property-name={name}] input[type=text]").fill(value)
    file = {"name": "wages.csv", "mimeType": "text/csv", "buffer": data.to_csv(data.wages())}
    page.locator("[data-property-name=data] input[type=file]").set_input_files(file)
    look(page, "api-docs")
    with page.expect_response("**/api/v1/competitions") as sent:
        page.get_by_role("button", name="Execute").click()
    assert sent.value.status == 201, sent.value.text()
    expect(page.locator(".live-responses-table")).to_contain_text('"pay"')
    exported = zipfile.ZipFile(io.BytesIO(teacher.call("GET", "/competitions/pay/export", 200).content))
    settings = tomllib.loads(exported.read("competition.toml").decode())
    assert int(settings["seed"]) > 2**64
    assert "description_file" not in settings
