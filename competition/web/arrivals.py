"""Signing in someone whom the campus or an LMS has vouched for."""

from django.contrib import messages
from django.contrib.auth import login, logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from competition.accounts.models import User
from competition.identities import actions, handshakes
from competition.identities.models import Handshake
from competition.identities.profiles import ExternalUser
from competition.web.decorators import viewer_of
from scoring.language import _


def sign_in_visitor(
    request: HttpRequest, handshake: Handshake, visitor: ExternalUser, holder: User | None = None
) -> User | HttpResponse:
    """Returns their account, signed in, or a page that asks which. With a `holder`, no other will do."""
    viewer = viewer_of(request)
    if handshake.signed_in_as is not None:
        # A handshake signs in once, or the Back button would undo signing out.
        if viewer is None or viewer.pk != handshake.signed_in_as:
            raise handshakes.spent()
        return viewer
    user = actions.account_of(visitor)
    may_link, choice = viewer is not None and holder in (None, viewer), request.POST.get("choice")
    if user is None:
        if choice == "link" and viewer and may_link and request.POST.get("account") == str(viewer.pk):
            actions.link(user := viewer, visitor)
            messages.success(request, _("{visitor} now signs you in to this account.", visitor=visitor.label))
        elif choice == "create" and holder is None:
            user = actions.create_account(visitor)
        elif choice == "switch":
            logout(request)
            return redirect(request.path)
        else:
            context = {
                "visitor": visitor,
                "may_link": may_link,
                "has_place": holder is not None,
                "is_taken": actions.address_is_taken(visitor),
            }
            return render(request, "identities/first_visit.html", context)
    login(request, user)
    actions.limit_session(request.session, visitor)
    Handshake.objects.filter(pk=handshake.pk).update(signed_in_as=user.pk)
    return user
