"""A student's page about their own team."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.core.refusals import NotAllowed, NotFound
from competition.hosting.access import Access
from competition.hosting.timeline import merging_ends
from competition.team_rules import invitations, leaving, merging
from competition.team_rules.lineups import own_lineup
from competition.team_rules.team_names import rename_own_team
from competition.web.decorators import competition_page
from competition.web.forms.teams import InvitationForm, TeamNameForm
from competition.web.pages import confirm, done, pressed, render_competition
from scoring.language import _


@competition_page
def team(request: HttpRequest, access: Access) -> HttpResponse:
    if access.is_staff:
        return redirect("teams", access.competition.slug)
    own = own_lineup(access)
    naming = TeamNameForm(*pressed(request, "rename"), current={"name": own.name})
    inviting = InvitationForm(*pressed(request, "invite"))
    if naming.is_valid():
        with naming.showing_refusals():
            renamed = rename_own_team(access, naming.cleaned_data["name"])
            return _done(request, access, _("Your team is now called {renamed}.", renamed=renamed))
    if inviting.is_valid():
        with inviting.showing_refusals():
            invitations.invite(access, inviting.cleaned_data["addressee"])
            message = _("Invited. Tell them your team's name: it is all that they will see.")
            return _done(request, access, message)
    return render_competition(
        request,
        access,
        "teams/team.html",
        own=own,
        naming=naming,
        inviting=inviting,
        form=naming if naming.is_bound else inviting,
        merging_ends=merging_ends(access.competition),
        is_full=len(own.teammates) + 1 >= access.competition.max_team_size,
    )


@competition_page
def accept(request: HttpRequest, access: Access, invitation_id: int) -> HttpResponse:
    own = own_lineup(access)
    try:
        if request.method == "POST":
            joined = merging.accept_invitation(access, invitation_id)
            return _done(request, access, _("You are now in {team}.", team=joined))
        inviter = invitations.received_invitation(access, invitation_id).team
    except (NotAllowed, NotFound) as refusal:
        # Invitations lapse through what others do, while the page is open.
        messages.warning(request, str(refusal))
        return redirect(_page(access))
    consequences = [
        _("Your whole team joins it, with every submission so far.")
        if own.teammates
        else _("You join it, with every submission so far."),
        _(
            "You then share one quota, one row on the leaderboards and one set of final picks, and see "
            "each other's names and files."
        ),
        _("Once the team has submissions, leaving it needs staff's approval, and they stay with the team."),
    ]
    if own.extension or own.extra_quota:
        consequences.append(
            _(
                "Your extension or extra submissions end, unless the other team has them too. Staff can "
                "grant them again."
            )
        )
    return confirm(
        request, _("Join {team}?", team=inviter), *consequences, button=_("Join the team"), back=_page(access)
    )


@require_POST
@competition_page
def drop(request: HttpRequest, access: Access, invitation_id: int) -> HttpResponse:
    invitations.drop_invitation(access, invitation_id)
    return _done(request, access, _("The invitation is gone."))


@competition_page
def leave(request: HttpRequest, access: Access) -> HttpResponse:
    own = own_lineup(access)
    if not own.teammates:
        messages.info(request, _("You work alone."))
        return redirect(_page(access))
    if request.method == "POST":
        if alone := leaving.leave_team(access):
            return _done(request, access, _("You now work alone, as {team}.", team=alone))
        return _done(request, access, _("You have asked staff to let you leave."))
    if not own.leaving_needs_approval:
        return confirm(
            request,
            _("Leave your team?"),
            _("You go on alone, under a made-up name."),
            button=_("Leave the team"),
            back=_page(access),
        )
    return confirm(
        request,
        _("Ask to leave your team?"),
        _("The team has submissions, so staff must approve. Until they do, you stay in it."),
        _(
            "The team keeps every submission, including those that you sent. You start with no score, and "
            "can't send the same predictions again."
        ),
        _("Its submissions so far still count against your quota."),
        button=_("Ask to leave"),
        back=_page(access),
    )


@require_POST
@competition_page
def stay(request: HttpRequest, access: Access) -> HttpResponse:
    leaving.withdraw_leave_request(access)
    return _done(request, access, _("Your request to leave is withdrawn."))


def _page(access: Access) -> str:
    return reverse("team", args=[access.competition.slug])


def _done(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    return done(request, message, _page(access))


urlpatterns = [
    path("c/<slug:slug>/team", team, name="team"),
    path("c/<slug:slug>/team/leave", leave, name="leave-team"),
    path("c/<slug:slug>/team/stay", stay, name="stay-in-team"),
    path("c/<slug:slug>/team/invitations/<int:invitation_id>/accept", accept, name="accept-team-invitation"),
    path("c/<slug:slug>/team/invitations/<int:invitation_id>/drop", drop, name="drop-team-invitation"),
]
