"""Two submissions' handed-in code side by side, for staff who weigh a finding."""

import json
from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe

from competition.hosting.access import Access
from competition.integrity.code import handed_in_with
from competition.starters.files import starter_file
from competition.web.decorators import competition_page
from competition.web.pages import render_competition
from competition.web.viewer.comparing import code_in, marked, telling_lines
from competition.web.viewer.files import show_stored

MAX_CHOICES = 50


@require_safe
@competition_page
def shared_code(request: HttpRequest, access: Access, submission_id: int) -> HttpResponse:
    """Shows the submission beside the first of those in `beside`, and links to the other pairs."""
    asked = [int(pk) for pk in request.GET.getlist("beside")[:MAX_CHOICES] if pk.isdecimal() and len(pk) < 10]
    numbers = list(dict.fromkeys([submission_id, *asked]))
    sides = [handed_in_with(access, pk) for pk in numbers[:2]]
    shown = [[show_stored(each.filename, each.file) for each in side.versions] for side in sides]
    given = telling_lines(_starters(request, access)) if any(shown) else set()
    lines = [telling_lines(text for blocks in files for text in code_in(blocks)) - given for files in shown]
    shared = lines[0] & lines[1] if len(sides) == 2 else set()
    columns: list[dict[str, Any]] = [
        {
            "side": side,
            "lines": len(own),
            "files": [
                (version, [marked(text, shared) for text in code_in(blocks)])
                for version, blocks in zip(side.versions, files, strict=True)
            ],
        }
        for side, files, own in zip(sides, shown, lines, strict=True)
    ]
    return render_competition(
        request, access, "integrity/code.html", columns=columns, shared=len(shared), numbers=numbers
    )


def _starters(request: HttpRequest, access: Access) -> Iterator[str]:
    home = request.build_absolute_uri("/")
    for name in ("starter.R", "starter.do"):
        yield starter_file(access, name, home).file.read().decode()
    for cell in json.load(starter_file(access, "starter.ipynb", home).file)["cells"]:
        yield "".join(cell["source"])


urlpatterns = [
    path("c/<slug:slug>/manage/integrity/code/<int:submission_id>", shared_code, name="shared-code")
]
