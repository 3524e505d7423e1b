"""Staff's pages about teams: the rules, assigning, exceptions and disqualifying."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.core.refusals import NotFound, NotReady
from competition.core.uploads import takes_uploads
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.hosting.timeline import merging_ends
from competition.team_rules import assigning, extensions, leaving
from competition.team_rules.lineups import Lineup, lineup_of, lineups
from competition.team_rules.team_names import rename_team
from competition.team_rules.window import change_team_rules
from competition.teams.queries import leave_requests, phase_for, student_for_staff, team_of
from competition.web.decorators import competition_page
from competition.web.forms.base import ReasonForm
from competition.web.forms.settings import TeamRulesForm
from competition.web.forms.teams import (
    AssigningForm,
    AtRandomForm,
    ByHandForm,
    CarriedFileForm,
    ExceptionsForm,
    FromFileForm,
    TeamNameForm,
)
from competition.web.navigation import Tab
from competition.web.pages import confirm, done, page_of, pressed, render_competition, search_text
from scoring.language import _, ngettext


@competition_page
def teams(request: HttpRequest, access: Access) -> HttpResponse:
    found, search, competition = lineups(access), search_text(request), access.competition
    form = TeamRulesForm.of(request, zone=access.course.zone, initial=dict(vars(competition)))
    if form.is_valid():
        with form.showing_refusals():
            change_team_rules(access, **form.changes())
            return done(request, _("The team rules are saved."), "teams", competition.slug)
        competition.refresh_from_db()
    return render_competition(
        request,
        access,
        "teams/teams.html",
        form=form,
        search=search,
        page=page_of(request, [lineup for lineup in found if lineup.matches(search)]),
        team_count=sum(lineup.team is not None for lineup in found),
        teamless=sum(lineup.team is None for lineup in found),
        merging_ends=merging_ends(competition),
        leave_requests=leave_requests(access),
    )


@competition_page
def one_team(request: HttpRequest, access: Access, team_id: int) -> HttpResponse:
    lineup = lineup_of(access, team_id)
    now = dict(vars(lineup.team))
    exceptions = ExceptionsForm(*pressed(request, "exceptions"), zone=access.course.zone, initial=now)
    naming = TeamNameForm(*pressed(request, "rename"), current=now)
    reason = ReasonForm(*pressed(request, "disqualify"))
    form = next((one for one in (naming, reason) if one.is_bound), exceptions)
    if form.is_valid():
        with form.showing_refusals():
            if form is naming:
                rename_team(access, team_id, form.cleaned_data["name"])
            elif form is reason:
                extensions.disqualify(access, team_id, form.cleaned_data["reason"])
            else:
                return _done(request, access, team_id, _save_exceptions(access, team_id, exceptions))
            return _done(request, access, team_id, _("Saved."))
    forms = {"exceptions": exceptions, "naming": naming, "reason": reason}
    requests = [(team, member) for team, member in leave_requests(access) if team == lineup.team]
    return render_competition(
        request,
        access,
        "teams/one.html",
        lineup=lineup,
        team=lineup.team,
        form=form,
        leave_requests=requests,
        **forms,
    )


def _save_exceptions(access: Access, team_id: int, form: ExceptionsForm) -> str:
    changes = form.changes()
    kept = extensions.set_exceptions(access, team_id, **changes).extension
    if kept and kept != changes.get("extension", kept):
        return _(
            "Saved. The extension runs to {time}, when the team last used it.",
            time=access.course.format_time(kept),
        )
    return _("Saved.")


@competition_page
def one_student(request: HttpRequest, access: Access, user_id: int) -> HttpResponse:
    student = student_for_staff(access, user_id)
    team = team_of(access.competition, student.user)
    now = dict(vars(team)) if team else {"extra_quota": 0}
    form = ExceptionsForm.of(request, zone=access.course.zone, initial=now)
    if team and not form.is_bound:
        return redirect("manage-team", access.competition.slug, team.pk)
    if form.is_valid():
        with form.showing_refusals():
            team = extensions.set_student_exceptions(access, user_id, **form.changes())
            return _done(request, access, team.pk, _("Saved."))
    return render_competition(request, access, "teams/student.html", member=student, form=form)


@competition_page
def remove(
    request: HttpRequest, access: Access, team_id: int, user_id: int, asked: bool = False
) -> HttpResponse:
    """Takes a student out of a team: if `asked`, only while they still want it."""
    lineup = lineup_of(access, team_id)
    if not (member := next((one for one in lineup.members if one.user_id == user_id), None)):
        raise NotFound(_("The team has no such member."))
    if request.method == "POST":
        try:
            alone = (leaving.approve_leave_request if asked else leaving.remove_member)(
                access, team_id, user_id
            )
        except NotReady as refusal:
            return _too_late(request, access, refusal)
        message = _("{member} now works alone, as {alone}.", member=member, alone=alone)
        return _done(request, access, team_id, message)
    consequences = [
        _(
            "The team keeps every submission. The student starts with no score, and the team's submissions "
            "so far still count against their quota."
        )
    ]
    if not phase_for(access.competition, lineup.team, timezone.now()).takes_entries:
        consequences.append(_("The student can't upload now, so they may end with no score at all."))
    if lineup.team and lineup.team.disqualified_reason:
        consequences.append(_("The team stays disqualified, but the student competes again."))
    return confirm(
        request,
        _("Take {member} out of {team}?", member=member, team=lineup.team),
        *consequences,
        button=_("Take out"),
        back=reverse("manage-team", args=[access.competition.slug, team_id]),
    )


@require_POST
@competition_page
def decline_leave(request: HttpRequest, access: Access, team_id: int, user_id: int) -> HttpResponse:
    try:
        leaving.decline_leave_request(access, team_id, user_id)
    except NotReady as refusal:
        return _too_late(request, access, refusal)
    return done(request, _("Declined. The student stays in the team."), "teams", access.competition.slug)


def _too_late(request: HttpRequest, access: Access, refusal: NotReady) -> HttpResponse:
    messages.warning(request, str(refusal))
    return redirect("teams", access.competition.slug)


@require_POST
@competition_page
def reinstate(request: HttpRequest, access: Access, team_id: int) -> HttpResponse:
    extensions.reinstate(access, team_id)
    return _done(request, access, team_id, _("The team counts again."))


def _done(request: HttpRequest, access: Access, team_id: int, message: str) -> HttpResponse:
    return done(request, message, "manage-team", access.competition.slug, team_id)


_WAYS: dict[str, tuple[str, type[AssigningForm]]] = {
    "by_hand": (_("By hand"), ByHandForm),
    "from_file": (_("From a file"), FromFileForm),
    "at_random": (_("At random"), AtRandomForm),
}


@competition_page
@takes_uploads()
def assign(request: HttpRequest, access: Access) -> HttpResponse:
    """Puts students into teams. A merge can't be undone, so it is tried out and shown first."""
    access.require_staff()
    way = next((way for way in _WAYS if way in request.GET), "by_hand")
    initial = {"name": search_text(request), "size": access.competition.max_team_size}
    is_carried = way == "from_file" and "confirmed" in request.POST
    form = (CarriedFileForm if is_carried else _WAYS[way][1]).of(request, initial=initial)
    context: dict[str, Any] = {"form": form, "way": way}
    if form.is_valid():
        with form.showing_refusals():
            if "confirmed" in request.POST:
                count = _carry_out(access, form).teams
                message = ngettext("{count} team is assigned.", "{count:,} teams are assigned.", count)
                return done(request, message, "teams", access.competition.slug)
            if "amend" not in request.POST:
                context |= _tried_out(access, form)
                return render_competition(request, access, "teams/assign_preview.html", **context)
    if is_carried:  # the teams have changed since the preview
        return render_competition(request, access, "teams/assign_preview.html", **context)
    ways = [Tab(label, f"?{name}", name == way) for name, (label, _form) in _WAYS.items()]
    return render_competition(request, access, "teams/assign.html", ways=ways, **context)


def _carry_out(access: Access, form: AssigningForm) -> assigning.AssignmentResult:
    given = form.cleaned_data
    if isinstance(form, ByHandForm):
        return assigning.assign_teams(access, [(given["name"], given["students"])], given["beyond_quota"])
    if isinstance(form, AtRandomForm):
        return assigning.assign_at_random(access, **given)
    return assigning.assign_from_file(access, given["file"], given["beyond_quota"])


def _tried_out(access: Access, form: AssigningForm) -> dict[str, Any]:
    """The teams that would be new, or have other members or another name, and what there is to note."""
    with locked(access.competition):
        before = {_outline(lineup) for lineup in lineups(access)}
        assigned = _carry_out(access, form)
        after = lineups(access)
        transaction.set_rollback(True)
    access.competition.refresh_from_db(fields=["revision"])
    return {
        "made": [lineup for lineup in after if _outline(lineup) not in before],
        # Any other name is a pseudonym, which will be drawn again.
        "lasting_names": assigned.names | {name for name, _members in before},
        "notes": assigned.notes,
    }


def _outline(lineup: Lineup) -> tuple[str, frozenset[int]]:
    return str(lineup.team), frozenset(member.user_id for member in lineup.members)


_TEAMS = "c/<slug:slug>/manage/teams"
_MEMBER = f"{_TEAMS}/<int:team_id>/members/<int:user_id>"

urlpatterns = [
    path(_TEAMS, teams, name="teams"),
    path(f"{_TEAMS}/student/<int:user_id>", one_student, name="student-exceptions"),
    path(f"{_TEAMS}/<int:team_id>", one_team, name="manage-team"),
    path(f"{_TEAMS}/<int:team_id>/reinstate", reinstate, name="reinstate-team"),
    path(f"{_MEMBER}/remove", remove, name="remove-from-team"),
    path(f"{_MEMBER}/leave/approve", remove, {"asked": True}, name="approve-leave"),
    path(f"{_MEMBER}/leave/decline", decline_leave, name="decline-leave"),
    path("c/<slug:slug>/manage/teams/assign", assign, name="assign-teams"),
]
