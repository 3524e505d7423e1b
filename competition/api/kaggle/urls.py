"""The routes of Kaggle's own protocol. They are no part of Podium's API, or of its OpenAPI document."""

from django.urls import path, re_path
from pydantic.alias_generators import to_pascal

from competition.api.kaggle import competitions, submissions
from competition.api.kaggle.calls import Call, Reply, as_view
from competition.core.refusals import NotFound
from scoring.language import _

METHODS = [
    competitions.list_competitions,
    competitions.list_data_files,
    competitions.download_data_files,
    competitions.download_data_file,
    competitions.get_leaderboard,
    competitions.download_leaderboard,
    submissions.start_submission_upload,
    submissions.create_submission,
    submissions.get_submission_limits,
    submissions.get_submission,
    submissions.list_submissions,
    submissions.download_submission,
]


def not_offered(call: Call) -> Reply:
    raise NotFound(
        _(
            "Podium doesn't offer this part of Kaggle. It answers `competitions` list, files, download, "
            "submit, submissions and leaderboard."
        )
    )


urlpatterns = [
    *(path(f"competitions.CompetitionApiService/{to_pascal(m.__name__)}", as_view(m)) for m in METHODS),
    path("security.OAuthService/IntrospectToken", as_view(competitions.introspect_token)),
    re_path(r"^[\w.]+Service/\w+$", as_view(not_offered)),
    path("kaggle/uploads/<slug:ticket>", submissions.upload, name="kaggle-upload"),
    path(
        "kaggle/submissions/<int:submission_id>/<name>", submissions.submission_file, name="kaggle-submission"
    ),
]
