"""The reference: a Django view that returns a constant, with no middleware."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], MIDDLEWARE=[], SECRET_KEY="unused")
urlpatterns = [path("", lambda request: HttpResponse("ok"))]
application = get_wsgi_application()
