"""The OpenAPI document is true of the routes, and its interactive page needs no other host."""

from collections import Counter, defaultdict

from ninja import Schema
from playwright.sync_api import expect

from competition.api.routes import api
from tests.support.browser import look


def test_no_two_schemas_share_a_name():
    """The document lists them by name alone, so one would stand in for the other."""
    modules, waiting = defaultdict(set), [Schema]
    while waiting:
        schema = waiting.pop()
        waiting += schema.__subclasses__()
        if schema.__module__.startswith("competition."):
            modules[schema.__name__].add(schema.__module__)
    assert len(modules) > 100
    assert {name: found for name, found in modules.items() if len(found) > 1} == {}


def test_no_two_routers_share_a_path():
    """The first would answer 405 to the methods of the second."""
    paths = Counter(path for router in api._get_bound_routers() for path in router.path_operations)
    assert len(paths) > 100
    assert [path for path, routers in paths.items() if routers > 1] == []


def test_a_route_can_be_tried_in_the_browser(embedded_site, new_page):
    (ann,) = embedded_site.add_users("ann")
    page = new_page()
    answer = page.goto(f"{embedded_site.url}/api/v1/docs")
    assert answer.headers["content-security-policy"].startswith("default-src 'self';")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(ann.token)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux .btn-done").click()
    page.locator("#operations-tag-Account").click()
    page.locator(".opblock-get .opblock-summary-control").first.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(ann.email)
    look(page, "api-docs")
