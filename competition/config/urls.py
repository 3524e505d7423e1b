from django.urls import include, path

from competition.api import routes
from competition.ops.monitoring import healthz, metrics

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", include("competition.api.kaggle.urls")),
    path("api/v1/", routes.urls),
    path("lti/", include("competition.lti.urls")),
    path("", include("competition.web.urls")),
]

handler400 = "competition.web.errors.bad_request"
handler404 = "competition.web.errors.not_found"
handler500 = "competition.web.errors.server_error"
