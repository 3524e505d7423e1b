from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from competition.accounts.actions import require_admin
from competition.accounts.models import User
from competition.core.status import vitals
from competition.web.guards import user_page


@user_page
def status(request: HttpRequest, user: User) -> HttpResponse:
    require_admin(user)
    return render(request, "status.html", {"vitals": vitals()})


urlpatterns = [path("admin/status", status, name="site-status")]
