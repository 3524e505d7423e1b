"""Every page of the site in Chromium: axe-core, the console, other hosts, and the width of a phone.

The pages are those of tests/leaks/roles.txt, as a student, an instructor and others get them, and as they
come back from an empty form. PODIUM_SCREENS=TEXT keeps to the routes that contain the text, and
PODIUM_SCREENSHOTS=FOLDER keeps their pictures.
"""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from django.contrib.staticfiles import finders

from tests.leaks.labels import Wages
from tests.leaks.routes import API, Caller, table
from tests.leaks.world import fresh_world
from tests.support.browser import look, violations

SCREEN = "http://127.0.0.1/screen"
VIEWERS = ("stranger", "student", "instructor", "administrator")
LOOKS = {"desktop-light": (1200, "light"), "phone-dark": (320, "dark")}
OPEN_FOLDS = "document.querySelectorAll('details').forEach(fold => fold.open = true)"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


class EmptyForms(Caller):
    def _body(self, call, values):
        return "", "application/x-www-form-urlencoded"


def screens(world):
    """One of each layout: pages whose main part has the same kinds of element count as one."""
    send, layouts = EmptyForms(world), {}
    for call in table():
        if call.route.startswith(API) or os.environ.get("PODIUM_SCREENS", "") not in call.route:
            continue
        for viewer in [role for role in VIEWERS if role in call.admitted][:3] or ["student"]:
            answer = send(call, viewer)
            if answer.body.lstrip().lower().startswith(b"<!doctype html"):
                main = answer.body.rpartition(b"</nav>")[2]
                layout = frozenset(re.findall(rb'<(\w+)(?:[^>]* class="([^"]*)")?', main))
                layouts.setdefault(layout, (f"{call} as {viewer}", answer))
    return dict(layouts.values())


def show(page, answer):
    def reply(route):
        path = urlsplit(route.request.url).path
        if path.startswith("/static/"):
            route.fulfill(path=Path(finders.find(path.removeprefix("/static/"))))
        elif route.request.is_navigation_request():
            route.fulfill(body=answer.body, headers=answer.headers)
        elif path.endswith(".json"):
            route.fulfill(json={"paths": {}})
        else:
            route.fulfill(status=204)

    page.unroute_all()
    page.route("http://127.0.0.1/**", reply)
    page.goto(SCREEN)
    page.evaluate(OPEN_FOLDS)


def test_every_screen_is_accessible_and_fits_a_phone(db, request):
    with fresh_world(Wages()) as world:
        answers = screens(world)
    assert len(answers) > 60 or os.environ.get("PODIUM_SCREENS")
    # Playwright's event loop must not run while Django uses the database.
    page, faults = request.getfixturevalue("new_page")(), []
    for name, answer in answers.items():
        show(page, answer)
        for kind, (width, colours) in LOOKS.items():
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=colours)
            found = violations(page)
            if (overflow := page.evaluate(OVERFLOW)) > 0:
                found.append(f"{overflow} px too wide")
            faults += [f"{name}, {kind}: {fault}" for fault in found]
            look(page, re.sub(r"\W+", "-", f"{kind} {name}"))
    assert not faults, "\n".join(faults)
