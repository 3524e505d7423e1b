from ninja import NinjaAPI

from competition.api import competitions, courses, leaderboards, submissions
from competition.api.auth import TokenAuth
from competition.api.errors import add_error_handlers

api = NinjaAPI(
    title="Podium",
    version="1",
    description="Prediction competitions for courses. Times are ISO 8601 with an offset.",
    auth=TokenAuth(),
    urls_namespace="api",
)
add_error_handlers(api)
for module in (courses, competitions, submissions, leaderboards):
    api.add_router("", module.router)
