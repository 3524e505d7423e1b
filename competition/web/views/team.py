"""A student's page about their own team."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from competition.hosting.access import Access
from competition.teams import actions
from competition.teams.rules import merging_ends
from competition.web.forms.submissions import TeamNameForm
from competition.web.forms.teams import InvitationForm
from competition.web.guards import competition_page
from competition.web.pages import confirm, done, pressed, render_competition
from competition.workflows import merging
from competition.workflows.lineups import own_lineup
from scoring.language import _


@competition_page
def team(request: HttpRequest, access: Access) -> HttpResponse:
    if access.is_staff:
        return redirect("teams", access.competition.slug)
    own = own_lineup(access)
    naming = TeamNameForm(*pressed(request, "rename"), initial={"name": own.name})
    inviting = InvitationForm(*pressed(request, "invite"))
    if naming.is_valid():
        with naming.showing_refusals():
            renamed = actions.rename_own_team(access, naming.cleaned_data["name"])
            return _done(request, access, _("Your team is now called {renamed}.", renamed=renamed))
    if inviting.is_valid():
        with inviting.showing_refusals():
            actions.invite(access, inviting.cleaned_data["addressee"])
            return _done(
                request, access, _("Invited. Tell them your team's name: it is all that they will see.")
            )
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
    if request.method == "POST":
        return _done(
            request,
            access,
            _("You are now in {team}.", team=merging.accept_invitation(access, invitation_id)),
        )
    own, inviter = own_lineup(access), actions.received_invitation(access, invitation_id).team
    consequences = [
        _("Your whole team joins it, with every submission so far.")
        if own.teammates
        else _("You join it, with every submission so far."),
        _(
            "You then share one quota, one row on the leaderboards and one set of final picks, and see "
            "each other's names and files."
        ),
        _("If you leave later, your submissions stay with the team."),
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
    actions.drop_invitation(access, invitation_id)
    return _done(request, access, _("The invitation is gone."))


@competition_page
def leave(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        return _done(request, access, _("You now work alone, as {team}.", team=merging.leave_team(access)))
    actions.require_student(access)
    return confirm(
        request,
        _("Leave your team?"),
        _(
            "The team keeps every submission, including those that you sent. You start with no score, and "
            "can't send the same predictions again."
        ),
        _("Its submissions so far still count against your quota."),
        button=_("Leave the team"),
        back=_page(access),
    )


def _page(access: Access) -> str:
    return reverse("team", args=[access.competition.slug])


def _done(request: HttpRequest, access: Access, message: str) -> HttpResponse:
    return done(request, message, _page(access))


urlpatterns = [
    path("c/<slug:slug>/team", team, name="team"),
    path("c/<slug:slug>/team/leave", leave, name="leave-team"),
    path("c/<slug:slug>/team/invitations/<int:invitation_id>/accept", accept, name="accept-team-invitation"),
    path("c/<slug:slug>/team/invitations/<int:invitation_id>/drop", drop, name="drop-team-invitation"),
]
