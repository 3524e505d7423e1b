"""The addresses that an LMS calls. They may be shown in its frames, and so never read or start a session."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.template.loader import render_to_string
from django.urls import path, reverse
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt

from competition.core.refusals import http_status
from competition.identities.keys import key_pair, public_jwk
from competition.identities.remote import origin_of, with_query
from competition.lms import deep_links, launches
from competition.lms.launches import PROTOCOL
from competition.lms.platforms import canvas_configuration, tool_urls
from scoring.faults import Refusal

View = Callable[[HttpRequest], HttpResponse]


def framed(view: View) -> View:
    @csrf_exempt
    @xframe_options_exempt
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        try:
            return view(request)
        except Refusal as refusal:
            return _page("lms/refused.html", {"faults": refusal.faults}, status=http_status(refusal))

    return guarded


@framed
def login(request: HttpRequest) -> HttpResponse:
    given = request.POST if request.method == "POST" else request.GET
    asked, urls = {name: str(given[name]) for name in given}, tool_urls(request)
    platform = launches.platform_asking(asked)
    # Browsers withhold cookies in another site's frame, so Podium needs a tab. Choosing a link needs no
    # cookie, and must stay in the LMS's dialogue.
    has_tab = request.headers.get("Sec-Fetch-Dest") == "document" or "own_tab" in asked
    if has_tab or asked.get("target_link_uri", "").partition("?")[0] == urls["choose"]:
        return launches.begin(platform, asked, urls["launch"])
    kept = {
        name: asked[name] for name in ("iss", "client_id", "login_hint", "lti_message_hint") if name in asked
    }
    return _page("lms/new_tab.html", {"url": with_query(urls["login"], own_tab="1", **kept)})


@framed
def launch(request: HttpRequest) -> HttpResponse:
    arrival, ticket = launches.receive({name: str(request.POST[name]) for name in request.POST})
    if arrival.launch.kind == "LtiResourceLinkRequest" or not (settings := arrival.launch.linking):
        return HttpResponseRedirect(reverse("lms-arrival", args=[ticket]), status=303)
    context = {
        "choices": deep_links.choices(arrival, settings, tool_urls(request)["launch"]),
        "nothing": deep_links.response(arrival, settings),
        "return_url": settings.deep_link_return_url,
        "link": arrival.course_link(),
    }
    return _page("lms/choose.html", context, posts_to=origin_of(settings.deep_link_return_url))


def keys(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"keys": [public_jwk(key_pair(PROTOCOL))]})


def canvas(request: HttpRequest) -> HttpResponse:
    return JsonResponse(canvas_configuration(request), json_dumps_params={"indent": 2})


def _page(
    template: str, context: dict[str, Any], status: int = 200, posts_to: str = "'none'"
) -> HttpResponse:
    # Any ancestor: hosted Canvas has one issuer for all its hosts.
    policy = f"default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action {posts_to}"
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-store"}
    return HttpResponse(render_to_string(template, context), status=status, headers=headers)


urlpatterns = [
    path("login", login, name="lti-login"),
    path("launch", launch, name="lti-launch"),
    path("choose", launch, name="lti-choose"),
    path("keys", keys, name="lti-keys"),
    path("canvas.json", canvas, name="lti-canvas"),
]
