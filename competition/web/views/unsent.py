"""The page that offers a form again, after a sign-in that had expired."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from competition.web.guards import open_page
from competition.web.unsent import unsent_form


@open_page
def unsent(request: HttpRequest) -> HttpResponse:
    form = unsent_form(request)
    if form is None:
        return redirect("home")
    # What a person wrote has spaces in it, unlike numbers, ticks and keys.
    texts = [text for name, text in form["fields"] if " " in text and not name.startswith("initial-")]
    return render(request, "unsent.html", {"unsent": form, "texts": texts})


urlpatterns = [path("unsent", unsent, name="unsent")]
