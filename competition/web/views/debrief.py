"""The page that an instructor projects after the reveal."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from django.http import HttpRequest, HttpResponse
from django.urls import path

from competition import charts
from competition.charts import Chart
from competition.hosting.access import Access
from competition.leaderboards.boards import BoardKind
from competition.leaderboards.debrief import Debrief, debrief_of
from competition.leaderboards.display import BoardDisplay
from competition.leaderboards.inputs import lost_note
from competition.simulations.queries import is_simulated
from competition.web.decorators import competition_page
from competition.web.pages import render_competition
from competition.web.views.leaderboards import asked_board
from scoring.debrief import families, overfitting, rank_moves
from scoring.language import _

# The first three places, which ties can give to more teams.
_MAX_WINNERS = 8


@dataclass
class Chapter:
    title: str
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # about what is left out
    is_pending: bool = False
    judges_means: bool = False


_drawn: WeakKeyDictionary[BoardDisplay, dict[object, list[Chapter]]] = WeakKeyDictionary()


@competition_page
def debrief(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.is_revealed and not (access.is_staff and asked_board(request, access) is BoardKind.PRIVATE):
        return render_competition(request, access, "leaderboards/debrief_later.html")
    found = debrief_of(access)
    if request.GET.get("unless") == str(found.pending_parts):
        return HttpResponse(status=204)
    return render_competition(
        request,
        access,
        "leaderboards/debrief.html",
        debrief=found,
        is_simulated=is_simulated(access.competition),
        top=[row for row in found.rows[:_MAX_WINNERS] if row.rank in (1, 2, 3)],
        entries=sum(row.entries for row in found.rows),
        chapters=_chapters(found) if found.rows else [],
    )


def _chapters(found: Debrief) -> list[Chapter]:
    """Drawn once, as a whole class opens the page together."""
    drawn = _drawn.setdefault(found.display, {})
    key = (found.analysis.status, found.access.course.zone)
    if key not in drawn:
        public = [_public_board] if found.public_scores else []
        drawn[key] = [chapter(found) for chapter in (_ranks, *public, _predictions, _models)]
    return drawn[key]


def _ranks(found: Debrief) -> Chapter:
    chapter, answer = Chapter(_("How sure is the order?")), found.display.ranks
    assert answer is not None
    if ranks := answer.value:
        names = ranks.names
        if len(names) > 1:
            chapter.charts.append(charts.plausible_ranks(names, ranks.ranking))
        chapter.charts.append(charts.score_intervals(names, ranks.ranking, found.metric))
    note = ranks.lost_note if ranks else answer.problem
    chapter.is_pending, chapter.notes = answer.is_pending, [note] if note else []
    return chapter


def _public_board(found: Debrief) -> Chapter:
    chapter, teams, metric = Chapter(_("Did the public board mislead?")), found.teams, found.metric
    race = charts.race(found.race, metric)
    if len(teams) == 1:
        chapter.charts, chapter.notes = [race], [_("With one team, there are no ranks to compare.")]
    else:
        moves = charts.public_against_private(rank_moves(teams, metric))
        chapter.charts = [moves, race, charts.gap_against_submissions(overfitting(teams, metric), metric)]
    return chapter


def _predictions(found: Debrief) -> Chapter:
    chapter = Chapter(
        _("What made a good prediction?"), is_pending=found.analysis.is_pending, judges_means=True
    )
    if found.analysis.value is None:
        chapter.notes = [found.analysis.problem] if found.analysis.problem else []
        return chapter
    if lost := found.analysis.value.lost:
        chapter.notes.append(lost_note(lost))
    if truths := found.truths:
        chapter.charts.append(charts.class_error_parts(*zip(*truths, strict=True)))
    task, skills = found.access.competition.scoring.task, found.skills
    if skills:
        skill_chart = charts.discrimination_against_calibration(skills, probabilities=task.is_binary)
        chapter.charts.append(skill_chart)
        if left_out := len(found.rows) - len(lost) - len(skills):
            chapter.notes.append(
                _(
                    "Teams left out of the calibration chart, as they gave no probabilities: {left_out:,}.",
                    left_out=left_out,
                )
            )
    elif by_target := found.target_skills:
        for target in (each for each in task.targets if each.target_column in by_target):
            own = by_target[target.target_column]
            chart = charts.discrimination_against_calibration(own, probabilities=target.is_binary)
            chapter.charts.append(replace(chart, title=target.about(chart.title)))
    else:
        chapter.notes.append(
            _("There is no calibration chart: it needs numbers, or probabilities of two classes.")
        )
    if found.crowd and found.crowd.teams > 1:
        chapter.charts.append(charts.average_of_teams(found.crowd, found.metric, bool(found.public_scores)))
    return chapter


def _models(found: Debrief) -> Chapter:
    chapter, teams, metric = Chapter(_("Which models did well?")), found.teams, found.metric
    if named := families(teams, metric):
        chapter.charts.append(charts.model_families(named, metric))
    if any(team.parameters is not None for team in teams):
        chapter.charts.append(charts.parameters_against_score(teams, metric))
    if any(team.cv_score is not None for team in teams):
        chapter.charts.append(charts.cv_against_score(teams, metric))
    if not chapter.charts:
        chapter.notes.append(
            _(
                "No team described the submission that counted. When they upload, teams can state their "
                "model family, number of parameters and own cross-validated score, which are then plotted "
                "here."
            )
        )
    return chapter


urlpatterns = [path("c/<slug:slug>/debrief", debrief, name="debrief")]
