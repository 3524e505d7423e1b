"""Staff's pages for hand-ins: their settings, who has handed in, and extensions."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from competition.handins import actions
from competition.handins.models import HAND_IN_SETTINGS
from competition.handins.parties import Party, parties
from competition.handins.progress import progress_of
from competition.handins.queries import hand_in_in, hand_ins_of, party_for_staff
from competition.handins.rules import due_with
from competition.handins.wording import file_rule, late_rule, name_of
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import SubjectAccess, subject_of
from competition.web.forms.hand_ins import ExtensionForm, HandInForm, NewHandInForm
from competition.web.pages import confirm, done, page_of, search_text
from competition.web.subject_pages import render_subject, route, subject_paths
from scoring.language import _
from scoring.settings import values_of


def _counts(everyone: list[Party]) -> dict[str, int]:
    tally = Counter(party.is_complete for party in everyone)
    return {
        "complete": tally[True],
        "lacking": tally[False],
        "to_mark": sum(one.needs_marking for one in everyone),
    }


def _names(access: SubjectAccess) -> dict[int, str]:
    rows = access.course.memberships.students().values_list(
        "user", "listed_name", "user__name", "listed_email", "user__email"
    )
    return {user: next(filter(None, names), "") for user, *names in rows}


def hand_ins(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_staff()
    rows = [(one, due_with(one), _counts(parties(one))) for one in hand_ins_of(subject_of(access))]
    return render_subject(request, access, "handins/manage_list.html", rows=rows)


def hand_in(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> HttpResponse:
    access.require_staff()
    wanted, names, search = hand_in_in(access, hand_in_id), _names(access), search_text(request)
    everyone = parties(wanted)
    rows = [(party, ", ".join(names.get(user, "") for user in party.user_ids)) for party in everyone]
    rows = [row for row in rows if search.casefold() in f"{row[0].team.name} {row[1]}".casefold()]
    page = page_of(request, sorted(rows, key=lambda row: (row[0].is_complete, row[1].casefold())))
    return render_subject(
        request,
        access,
        "handins/manage.html",
        hand_in=wanted,
        due=due_with(wanted),
        rules=f"{late_rule(wanted)} {file_rule(wanted)}",
        counts=_counts(everyone),
        search=search,
        page=page,
        rows=[(party, students, progress_of(party)) for party, students in page],
    )


def add(request: HttpRequest, access: SubjectAccess) -> HttpResponse:
    access.require_instructor()
    form = NewHandInForm.of(request, zone=access.course.zone, is_league=isinstance(access, LeagueAccess))
    if form.is_valid():
        with form.showing_refusals():
            added = actions.add_hand_in(access, form.cleaned_data)
            message = _(
                "“{title}” is added. To give points for it, add it to the grading scheme.", title=added
            )
            return done(request, message, route(access, "manage-hand-ins"), subject_of(access).slug)
    return render_subject(request, access, "handins/settings.html", form=form)


def settings(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> HttpResponse:
    access.require_instructor()
    wanted = hand_in_in(access, hand_in_id)
    form = HandInForm.of(
        request,
        initial=values_of(wanted, HAND_IN_SETTINGS),
        zone=access.course.zone,
        is_league=isinstance(access, LeagueAccess),
    )
    if form.is_valid():
        with form.showing_refusals():
            actions.change_hand_in(access, hand_in_id, form.changes())
            return done(
                request, _("Saved."), route(access, "manage-hand-in"), subject_of(access).slug, hand_in_id
            )
    return render_subject(request, access, "handins/settings.html", form=form, hand_in=wanted)


def delete(request: HttpRequest, access: SubjectAccess, hand_in_id: int) -> HttpResponse:
    access.require_instructor()
    wanted, slug = hand_in_in(access, hand_in_id), subject_of(access).slug
    if request.method == "POST":
        actions.delete_hand_in(access, hand_in_id)
        return done(request, _("The hand-in is deleted."), route(access, "manage-hand-ins"), slug)
    return confirm(
        request,
        _("Delete “{title}”?", title=wanted),
        _("Students will no longer be asked for it. One that has files or marks can't be deleted."),
        button=_("Delete the hand-in"),
        back=reverse(route(access, "hand-in-settings"), args=[slug, hand_in_id]),
    )


def party(request: HttpRequest, access: SubjectAccess, hand_in_id: int, user_id: int) -> HttpResponse:
    access.require_staff()
    wanted = hand_in_in(access, hand_in_id)
    own = party_for_staff(access, wanted, user_id)
    form = ExtensionForm.of(request, initial={"extension": own.extension}, zone=access.course.zone)
    if form.is_valid():
        with form.showing_refusals():
            if form.changes():
                actions.set_extension(access, hand_in_id, user_id, form.cleaned_data["extension"])
            return done(
                request, _("Saved."), route(access, "manage-hand-in"), subject_of(access).slug, hand_in_id
            )
    return render_subject(
        request,
        access,
        "handins/party.html",
        hand_in=wanted,
        name=name_of(own),
        students=access.course.memberships.filter(user__in=own.user_ids).select_related("user"),
        progress=progress_of(own),
        form=form,
    )


_ONE = "manage/hand-ins/<int:hand_in_id>"
urlpatterns = [
    *subject_paths("manage/hand-ins", hand_ins, "manage-hand-ins"),
    *subject_paths("manage/hand-ins/new", add, "new-hand-in"),
    *subject_paths(_ONE, hand_in, "manage-hand-in"),
    *subject_paths(f"{_ONE}/settings", settings, "hand-in-settings"),
    *subject_paths(f"{_ONE}/delete", delete, "delete-hand-in"),
    *subject_paths(f"{_ONE}/students/<int:user_id>", party, "hand-in-party"),
]
