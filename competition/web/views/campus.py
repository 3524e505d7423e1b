"""Campus sign-in, and the outside identities that are linked to one's account."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.csrf import csrf_exempt

from competition.accounts.models import User
from competition.core.links import absolute_url
from competition.core.refusals import NotAllowed, NotFound
from competition.identities import actions, handshakes, oidc, saml
from competition.identities.campus import PROTOCOL, campus_name
from competition.identities.models import Handshake
from competition.identities.profiles import ExternalUser
from competition.web.arrivals import sign_in_visitor
from competition.web.decorators import open_page, user_page, viewer_of
from competition.web.pages import confirm, done
from scoring.language import _


def _require(setting: str) -> None:
    if not setting:
        raise NotFound(_("This site has no such campus sign-in."))


@open_page
def start(request: HttpRequest) -> HttpResponse:
    _require(campus_name())
    wanted = request.GET.get("next", "")
    is_ours = (
        wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None)
    )
    details = {
        "next": wanted if is_ours and len(wanted) < 2000 else reverse("home"),
        "linking": "link" in request.GET,
    }
    if settings.OIDC_ISSUER:
        return oidc.begin(absolute_url(reverse("oidc-return"), request), **details)
    return saml.begin(**details)


@open_page
def oidc_return(request: HttpRequest) -> HttpResponse:
    _require(settings.OIDC_ISSUER)
    answer = {name: str(request.GET[name]) for name in request.GET}
    handshake = handshakes.awaiting(PROTOCOL, answer.get("state", ""))
    handshakes.require_same_browser(request, handshake)
    return _onwards(handshake, oidc.visitor_in(answer, handshake))


@csrf_exempt
@open_page
def saml_return(request: HttpRequest) -> HttpResponse:
    _require(settings.SAML_METADATA)
    handshake = handshakes.awaiting(PROTOCOL, request.POST.get("RelayState", ""))
    return _onwards(handshake, saml.visitor_in(request.POST.get("SAMLResponse", ""), handshake))


@open_page
def saml_metadata(request: HttpRequest) -> HttpResponse:
    _require(settings.SAML_METADATA)
    return HttpResponse(saml.own_metadata(), content_type="application/samlmetadata+xml")


def _onwards(handshake: Handshake, visitor: ExternalUser) -> HttpResponse:
    ticket = handshakes.accept(handshake, visitor=visitor.model_dump())
    return HttpResponseRedirect(reverse("campus-arrival", args=[ticket]), status=303)


@open_page
def arrival(request: HttpRequest, ticket: str) -> HttpResponse:
    handshake = handshakes.redeem(request, PROTOCOL, ticket)
    visitor = ExternalUser(**handshake.details["visitor"])
    if handshake.details["linking"] and actions.account_of(visitor) not in (None, viewer_of(request)):
        raise NotAllowed(
            _("This campus identity is linked to another account. Sign in with it, and unlink it there.")
        )
    outcome = sign_in_visitor(request, handshake, visitor)
    if isinstance(outcome, HttpResponse):
        return outcome
    return handshakes.finish(handshake, HttpResponseRedirect(handshake.details["next"]))


@user_page
def identities(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "identities/links.html", {"identities": user.identities.order_by("pk")})


@user_page
def unlink(request: HttpRequest, user: User, identity_id: int) -> HttpResponse:
    identity = actions.own_identity(user, identity_id)
    if request.method == "POST":
        actions.unlink(user, identity_id)
        return done(request, _("{identity} is unlinked.", identity=identity.label), "identities")
    warnings = [_("{identity} will no longer sign you in to this account.", identity=identity.label)]
    if not user.has_usable_password() and user.identities.count() == 1:
        warnings.append(_("The account has no password, so once you sign out you will have no way back in."))
    return confirm(
        request,
        _("Unlink {identity}?", identity=identity.label),
        *warnings,
        button=_("Unlink"),
        back=reverse("identities"),
    )


urlpatterns = [
    path("campus/sign-in", start, name="campus-sign-in"),
    path("campus/oidc", oidc_return, name="oidc-return"),
    path("campus/saml", saml_return, name="saml-return"),
    path("campus/saml/metadata", saml_metadata, name="saml-metadata"),
    path("campus/arrival/<slug:ticket>", arrival, name="campus-arrival"),
    path("account/links", identities, name="identities"),
    path("account/links/<int:identity_id>/unlink", unlink, name="unlink-identity"),
]
