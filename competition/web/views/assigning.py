"""Staff putting students into teams. A merge can't be undone, so it is tried out and shown first."""

from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import path

from competition.core.uploads import takes_uploads
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.team_rules import assigning
from competition.team_rules.lineups import Lineup, lineups
from competition.web.decorators import competition_page
from competition.web.forms.teams import AssigningForm, AtRandomForm, ByHandForm, CarriedFileForm, FromFileForm
from competition.web.navigation import Tab
from competition.web.pages import done, render_competition, search_text
from scoring.language import _, ngettext

_WAYS: dict[str, tuple[str, type[AssigningForm]]] = {
    "by_hand": (_("By hand"), ByHandForm),
    "from_file": (_("From a file"), FromFileForm),
    "at_random": (_("At random"), AtRandomForm),
}


@competition_page
@takes_uploads()
def assign(request: HttpRequest, access: Access) -> HttpResponse:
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


urlpatterns = [path("c/<slug:slug>/manage/teams/assign", assign, name="assign-teams")]
