"""Taking part from one's own tools: how to connect, the client to install, and the starter files."""

from pathlib import PurePosixPath

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe

from competition.core.downloads import Download
from competition.core.links import absolute_url
from competition.hosting.access import Access
from competition.starters.files import CLIENT_PATH, starter_file
from competition.web.client_wheel import client_wheel
from competition.web.guards import competition_page
from competition.web.pages import render_competition


@competition_page
def connect(request: HttpRequest, access: Access) -> HttpResponse:
    site = absolute_url("/", request).rstrip("/")
    return render_competition(request, access, "starters/connect.html", site=site, client=site + CLIENT_PATH)


@competition_page
def starter(request: HttpRequest, access: Access, name: str) -> FileResponse:
    return starter_file(access, name, absolute_url("/", request)).response()


@require_safe
def client(request: HttpRequest) -> FileResponse:
    """For anyone, as pip can't sign in. It holds nothing of this site."""
    return Download.of_bytes(PurePosixPath(CLIENT_PATH).name, client_wheel()).response()


urlpatterns = [
    path("c/<slug:slug>/data/connect/", connect, name="connect"),
    path("c/<slug:slug>/data/starters/<name>", starter, name="starter"),
    path(CLIENT_PATH.lstrip("/"), client, name="client"),
]
