"""Each module of views keeps its own routes beside them."""

import pkgutil

from django.urls import include, path

from competition.web import views

urlpatterns = [
    path("", include(f"{views.__name__}.{module.name}")) for module in pkgutil.iter_modules(views.__path__)
]
