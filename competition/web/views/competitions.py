"""What everyone in the course reads: the task, the data, and how to take part from one's own tools."""

from pathlib import PurePosixPath

from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe

from competition import charts
from competition.core.downloads import Download
from competition.core.links import absolute_url
from competition.handins.progress import outstanding
from competition.handouts.archive import data_archive
from competition.handouts.dictionary import dictionary_of
from competition.handouts.queries import handed_out_file, handed_out_files
from competition.hosting.access import Access
from competition.hosting.briefing import briefing_of
from competition.hosting.series import charted_target, series_of
from competition.hosting.weighting import weighting_of
from competition.notices.announcements import announcements_of
from competition.notices.preferences import calendar_path, own_membership
from competition.starters.files import CLIENT_PATH, starter_file
from competition.web.client_wheel import client_wheel
from competition.web.decorators import competition_page
from competition.web.pages import render_competition
from scoring.language import _
from scoring.task import TRAIN_FILE


@competition_page
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    scoring = access.competition.scoring
    has_data = scoring.dataset.is_ready and access.can_see_data
    return render_competition(
        request,
        access,
        "competitions/overview.html",
        outstanding=outstanding(access, access.competition.hand_ins.all()),
        briefing=briefing_of(access) if has_data else None,
        formula=weighting_of(scoring).formula(scoring.metric),
        announcement=next(iter(announcements_of(access, most=1)), None),
        calendar_url=absolute_url(calendar_path(own_membership(access)), request),
    )


@competition_page
def standing(request: HttpRequest, access: Access) -> HttpResponse:
    """What an open page fetches when its deadline, quota or rank may be out of date."""
    return render_competition(request, access, "competitions/fresh_standing.html")


@competition_page
def data(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.can_see_data:
        return render_competition(request, access, "competitions/data.html")
    files, dataset = handed_out_files(access), access.competition.scoring.dataset
    briefing, task, drawn = briefing_of(access), dataset.task, []
    if briefing.split:
        drawn.append(
            charts.split_sketch(dataset.structure, dataset.files[TRAIN_FILE]["rows"], dataset.test_rows)
        )
    if series := series_of(access):
        charted = charted_target(task)
        target = charted.target_column
        if charted.is_binary:
            target = _("Share with {target} = {positive}", target=target, positive=charted.positive)
        drawn.append(charts.series_over_time(series, target, ", ".join(briefing.time_columns)))
    entries = {entry.name: entry for entry in dictionary_of(access)}
    columns = [
        column | {"roles": briefing.roles_of(column["name"]), "entry": entries.pop(column["name"])}
        for column in dataset.columns
    ]
    return render_competition(
        request,
        access,
        "competitions/data.html",
        files=files,
        columns=columns,
        test_only=entries.values(),
        task=task,
        briefing=briefing,
        charts=drawn,
    )


@competition_page
def data_file(request: HttpRequest, access: Access, name: str) -> FileResponse:
    return handed_out_file(access, name).response()


@competition_page
def all_files(request: HttpRequest, access: Access) -> FileResponse:
    return data_archive(access).response()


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
    path("c/<slug:slug>/", overview, name="overview"),
    path("c/<slug:slug>/standing", standing, name="standing"),
    path("c/<slug:slug>/data", data, name="data"),
    path("c/<slug:slug>/data/all/files.zip", all_files, name="all-files"),
    path("c/<slug:slug>/data/<name>", data_file, name="data-file"),
    path("c/<slug:slug>/data/connect/", connect, name="connect"),
    path("c/<slug:slug>/data/starters/<name>", starter, name="starter"),
    path(CLIENT_PATH.lstrip("/"), client, name="client"),
]
