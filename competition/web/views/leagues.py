"""A league's standing and rounds, and starting, continuing and changing one."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from competition.cloning.actions import clone_league
from competition.core.uploads import takes_uploads
from competition.courses.access import course_access
from competition.courses.queries import courses_of
from competition.grading.queries import own_grade
from competition.handins.progress import outstanding, published_hand_ins
from competition.hosting.access import Access
from competition.leagues import actions
from competition.leagues.access import LeagueAccess
from competition.leagues.display import member_names, rules_in_words, standing_chart, standing_csv
from competition.leagues.models import RankBy
from competition.leagues.queries import round_due, round_of
from competition.leagues.standing import ResultStatus, StandingRow, league_standing
from competition.rounds import making
from competition.rounds.exporting import export_league
from competition.web.decorators import competition_page, download, league_page
from competition.web.filters import significant
from competition.web.forms.leagues import LeagueCloneForm, LeagueSettingsForm, NextRoundForm, StartLeagueForm
from competition.web.forms.plan import FilesForm
from competition.web.pages import confirm, done, page_of, render_competition, render_league
from competition.web.sources import take_sources
from scoring.language import _

_BADGES = {
    status: f'<span class="badge {style}">{escape(label)}</span> '
    for status, style, label in (
        (ResultStatus.LATE, "late", _("Late")),
        (ResultStatus.MISSED, "", _("Missed")),
        (ResultStatus.DISQUALIFIED, "bad", _("Disqualified")),
    )
}


@league_page
def standing(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    found, people = league_standing(access), member_names(access)
    own, page = found.row_of(access.user.pk), page_of(request, found.rows)
    listed = [*page, *([own] if own and own not in page.object_list else [])]
    rows = [
        (
            row,
            _figure(row.total, access.league.rank_by, extra_digits=1),
            "; ".join(people[user][0] for user in row.user_ids if user in people),
            _cells(row, access.league.rank_by),
        )
        for row in sorted(listed, key=lambda row: row.rank)
    ]
    of_league = Q(league=access.league) | Q(competition__in=access.league.rounds.values("competition"))
    return render_league(
        request,
        access,
        "leagues/standing.html",
        outstanding=outstanding(access, published_hand_ins().filter(of_league)),
        standing=found,
        own=own,
        page=page,
        rows=rows,
        due=round_due(access),
        rules=rules_in_words(access.league),
        chart=standing_chart(found, own),
    )


def _figure(value: float, rank_by: str, extra_digits: int = 0) -> str:
    if rank_by == RankBy.SCORE:
        return significant(value, 4 + 2 * extra_digits)
    if rank_by == RankBy.RANK:
        return f"{value:.2f}" if extra_digits else f"{round(value, 1):g}"
    return f"{value:z.{3 + extra_digits}f}".replace("-", "−")


def _cells(row: StandingRow, rank_by: str) -> SafeString:
    """Written here, as a template takes too long over a large class. They hold no user's text."""
    cells = []
    for result in reversed(row.results):
        figure = _figure(result.value, rank_by)
        shown = f'<span class="muted">({figure})</span>' if result.dropped else figure
        cells.append(f'<td class="minor">{_BADGES.get(result.status, "")}{shown}</td>')
    return mark_safe("".join(cells))


@league_page
def rounds(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    if request.method == "POST":
        number = next(
            (one.number for one in access.rounds if str(one.number) == request.POST.get("number")), 0
        )
        actions.set_automatic(access, number, "automatic" in request.POST)
        return done(request, _("Saved."), "league-rounds", access.league.slug)
    listed = [(one, access.to_round(one).phase) for one in access.rounds]
    return render_league(request, access, "leagues/rounds.html", rounds=listed)


@league_page
def grade(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    if access.is_staff:
        return redirect("league-grades", access.league.slug)
    own = own_grade(access)
    context = {"frame": "leagues/frame.html", "own": own, "rules": own.rules, "grade": own.grade}
    return render_league(request, access, "grades/own.html", **context)


@competition_page
def start(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_instructor()
    if own := round_of(access.competition):
        return redirect("league-rounds", own.league.slug)
    form = StartLeagueForm.of(request, first=access.competition)
    if form.is_valid():
        with form.showing_refusals():
            chosen = {name: form.cleaned_data[name] for name in form.settings}
            if count := form.cleaned_data.get("cut_into"):
                cut = (count, form.cleaned_data["horizon"], form.cleaned_data["days"])
                league = making.cut_into_rounds(access, *cut, **chosen).league
                message = _("The rounds are drafts. Publish the first, and each reveal publishes the next.")
            else:
                league = actions.create_league([access], **chosen).league
                message = _("This is the league. Add each further round under “Next round”.")
            return done(request, message, "league-rounds", league.slug)
    return render_competition(request, access, "leagues/start.html", form=form)


@league_page
@takes_uploads(files=3)
def next_round(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    access.require_instructor()
    form = NextRoundForm.of(request, access=access)
    if form.is_valid():
        with form.showing_refusals():
            chosen = dict(form.cleaned_data)
            sources = take_sources(
                request, {role: file for role in FilesForm.base_fields if (file := chosen.pop(role))}
            )
            chosen.setdefault("outcomes", False)  # the page offered none
            new, notes = making.next_round(access, sources, **chosen)
            for note in notes:
                if note != new.hold:  # which the round's pages tell
                    messages.warning(request, note)
            return done(
                request, _("Round {number} is made.", number=new.number), "manage", new.competition.slug
            )
    return render_league(request, access, "leagues/next_round.html", form=form, last=access.rounds[-1])


@league_page
def settings(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    access.require_instructor()
    form = LeagueSettingsForm.of(request, access=access)
    if form.is_valid():
        with form.showing_refusals():
            actions.change_league(access, **form.changes())
            return done(request, _("Saved."), "league", access.league.slug)
    return render_league(request, access, "leagues/settings.html", form=form)


@league_page
def clone(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    access.require_instructor()
    taught = [each for each in courses_of(access.user) if each.is_instructor]
    form = LeagueCloneForm.of(request, first=access.rounds[0].competition, courses=taught)
    if form.is_valid():
        with form.showing_refusals():
            into = course_access(access.user, form.cleaned_data["course"])
            new, warnings = clone_league(access, into, form.cleaned_data["days"])
            for warning in warnings:
                messages.warning(request, warning)
            message = _("This is the clone. Check its rounds, and publish the first.")
            return done(request, message, "league-rounds", new.league.slug)
    return render_league(request, access, "leagues/clone.html", form=form)


@league_page
def delete(request: HttpRequest, access: LeagueAccess) -> HttpResponse:
    access.require_instructor()
    if request.method == "POST":
        actions.delete_league(access)
        return done(request, _("The league is deleted."), "course", access.course.slug)
    return confirm(
        request,
        _("Delete the league “{league}”?", league=access.league),
        _("Its first round and its published rounds go on as competitions, with their results."),
        _("Its standing, its grades and its other rounds are deleted."),
        button=_("Delete the league"),
        back=reverse("league-settings", args=[access.league.slug]),
    )


urlpatterns = [
    path("c/<slug:slug>/manage/league", start, name="start-league"),
    path("l/<slug:slug>/", standing, name="league"),
    path("l/<slug:slug>/standing.csv", league_page(download(standing_csv)), name="league-csv"),
    path("l/<slug:slug>/rounds", rounds, name="league-rounds"),
    path("l/<slug:slug>/grade", grade, name="league-grade"),
    path("l/<slug:slug>/next-round", next_round, name="next-round"),
    path("l/<slug:slug>/clone", clone, name="clone-league"),
    path("l/<slug:slug>/export.zip", league_page(download(export_league)), name="export-league"),
    path("l/<slug:slug>/settings", settings, name="league-settings"),
    path("l/<slug:slug>/settings/delete", delete, name="delete-league"),
]
