"""Next term's competition or course: drafts with the same rules, later dates, and nobody in them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import models
from django.utils import timezone

from competition.baselines.actions import copy_choices
from competition.baselines.queries import fits_of
from competition.cloning.data import (
    CloneRows,
    exposure,
    kept_plan,
    plan_with_new_data,
    shown_truth,
    usual_rows,
)
from competition.core.refusals import Invalid
from competition.courses.access import CourseAccess, course_access
from competition.courses.actions import create_course
from competition.courses.models import Course
from competition.grading.actions import copy_scheme
from competition.grading.course_scheme import copy_course_rules
from competition.handins.copying import copy_hand_ins
from competition.handouts.copying import copy_handouts
from competition.hosting.access import Access
from competition.hosting.drafts import create_competition
from competition.hosting.models import ALL_RULES, Competition, TeamMode
from competition.hosting.plan import Source
from competition.hosting.queries import competitions_in
from competition.hosting.timeline import merging_ends
from competition.leagues.access import LeagueAccess
from competition.leagues.actions import create_league
from competition.leagues.models import LEAGUE_SETTINGS
from competition.leagues.queries import leagues_in, round_obstacle, round_of
from competition.leagues.subjects import Subject
from competition.notices.preferences import reminder_rule, set_reminder_hours
from competition.simulations.actions import redraw_for
from competition.simulations.labs import copy_labs
from scoring.checkup import Checkup, Finding
from scoring.faults import Fault, Refusal
from scoring.language import _
from scoring.settings import values_of

# A test holds every field of `Course` to one of these lists.
COURSE_COPIED = ("timezone", "admission", "mail_domains")
COURSE_LEFT_BEHIND = ("id", "name", "slug", "join_code", "joining_open", "created_at")

MAX_DAYS = 20 * 366


@dataclass(frozen=True)
class Clone:
    access: Access
    rows: CloneRows
    warnings: list[str]


@dataclass(frozen=True)
class CourseClone:
    access: CourseAccess
    competitions: list[Clone]
    warnings: list[str]  # those of its competitions too


def clone_competition(
    source: Access,
    into: CourseAccess,
    days: int,
    *,
    title: str = "",
    rows: CloneRows | None = None,
    sources: Mapping[str, Source] | None = None,
    target: str = "",
) -> Clone:
    """`sources` and `target` are for new data. By default a simulation is redrawn, and other rows kept."""
    source.require_instructor()
    into.require_instructor()
    old = source.competition
    rows = rows or (CloneRows.NEW if sources else usual_rows(old))
    if (rows is CloneRows.NEW) != bool(sources) or (target and not sources):
        raise Invalid(_("New data needs files, and files or a target go only with new data."), "rows")
    chosen = values_of(old, ALL_RULES) | shifted_times(old, into.course, days)
    chosen["title"] = title.strip() or old.title
    if rows is CloneRows.REDRAW:
        new, notes = redraw_for(source, into, **chosen), list[str]()
    else:
        plan, notes = plan_with_new_data(old, sources, target) if sources else (kept_plan(old), [])
        new = create_competition(into, plan, **chosen)
    with deleted_on_failure(new.competition):
        of_handouts = copy_into_draft(source, new, days)
        if shown := shown_truth(old, rows):
            _add_to_checkup(new.competition, shown)
        warnings = [*filter(None, [exposure(old, rows)]), *notes, *_uploaded_baselines(old), *of_handouts]
        warnings += _empty_merging_window(new.competition) + _answers_to_earlier_round(old, into.course)
        how = {
            CloneRows.KEEP: _("the same test rows"),
            CloneRows.REDRAW: _("a new draw"),
            CloneRows.NEW: _("new data"),
        }[rows]
        cloned = _(
            "Cloned it from “{competition}” in {course}, with {how}.",
            competition=old,
            course=source.course,
            how=how,
        )
        new.log(" ".join([cloned, *warnings]))
        source.log(_("Cloned the competition into {course}, with {how}.", course=into.course, how=how))
    return Clone(new, rows, warnings)


def copy_into_draft(source: Access, draft: Access, days: int) -> list[str]:
    """Copies all that a competition has besides its rules and data, `days` later. Returns warnings."""
    copy_choices(source, draft)
    copy_hand_ins(source, draft, timedelta(days=days))
    copy_scheme(source, draft, timedelta(days=days))
    return copy_handouts(source, draft)


def clone_course(source: CourseAccess, name: str, days: int) -> CourseClone:
    """All of it or none, but for drafts whose data isn't ready. Whoever clones is its only member."""
    source.require_instructor()
    olds = competitions_in([source])[::-1]
    ready = [old for old in olds if old.competition.scoring.dataset.is_ready]
    for old in ready:
        shifted_times(old.competition, source.course, days)
    course = create_course(source.user, name, source.course.timezone)
    with deleted_on_failure(course):
        Course.objects.filter(pk=course.pk).update(
            **{field: getattr(source.course, field) for field in COURSE_COPIED}
        )
        into = course_access(source.user, course.slug)
        set_reminder_hours(into, reminder_rule(source.course).hours)
        copy_labs(source, into)
        clones = [_clone_by_default(old, into, days) for old in ready]
        drafts = {old.competition: clone.access for old, clone in zip(ready, clones, strict=True)}
        copies: dict[Subject, Subject] = {old: new.competition for old, new in drafts.items()}
        for league in leagues_in([source])[::-1]:
            if rounds := [drafts[one.competition] for one in league.rounds if one.competition in drafts]:
                copies[league.league] = _copy_league(league, rounds, days).league
        copy_course_rules(source, into, copies)
        into.log(
            _("Cloned it from {course}, with dates moved by {days} days.", course=source.course, days=days)
        )
        source.log(_("Cloned the course as {course}.", course=course))
    skipped = [
        _("“{competition}” was left out: its data isn't ready.", competition=old.competition)
        for old in olds
        if old not in ready
    ]
    return CourseClone(into, clones, [*(text for clone in clones for text in clone.warnings), *skipped])


def clone_league(source: LeagueAccess, into: CourseAccess, days: int) -> tuple[LeagueAccess, list[str]]:
    """A league with a draft of each round, or nothing at all. Returns it, with warnings."""
    source.require_instructor()
    into.require_instructor()
    clones = []
    with ExitStack() as undoing:
        for one in source.rounds:
            clones.append(_clone_by_default(source.to_round(one), into, days))
            undoing.enter_context(deleted_on_failure(clones[-1].access.competition))
        league = _copy_league(source, [clone.access for clone in clones], days)
    return league, [text for clone in clones for text in clone.warnings]


def _copy_league(source: LeagueAccess, rounds: list[Access], days: int) -> LeagueAccess:
    league = create_league(rounds, **values_of(source.league, LEAGUE_SETTINGS))
    copy_hand_ins(source, league, timedelta(days=days))
    copy_scheme(source, league, timedelta(days=days))
    return league


def shifted_times(old: Competition, course: Course, days: int) -> dict[str, Any]:
    """Each time stays where it was on the clock, whether or not the clocks have changed meanwhile."""
    if abs(days) > MAX_DAYS:
        raise Invalid(_("Dates can be moved by twenty years at most."), "days")

    def shifted(moment: datetime) -> datetime:
        on_the_clock = moment.astimezone(old.course.zone) + timedelta(days=days)
        return on_the_clock.replace(tzinfo=course.zone).astimezone(UTC)

    names = [name for name, each in ALL_RULES.items() if each.type is datetime]
    times = {name: (moment := getattr(old, name)) and shifted(moment) for name in names}
    if times["deadline"] <= timezone.now():
        raise Invalid(
            _(
                "The deadline of “{competition}” would be {deadline}, which has passed. Move the dates "
                "further.",
                competition=old,
                deadline=course.format_time(times["deadline"]),
            ),
            "days",
        )
    # A late day has 24 hours, so a change of the clocks can push the late period past the reveal.
    if times["reveal_at"]:
        times["reveal_at"] = max(times["reveal_at"], times["deadline"] + timedelta(days=old.late_days))
    return times


def _clone_by_default(old: Access, into: CourseAccess, days: int) -> Clone:
    with faults_under(str(old.competition)):
        return clone_competition(old, into, days)


@contextmanager
def faults_under(title: str) -> Iterator[None]:
    """Puts a competition's title before each fault, for when several are made at once."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(*(Fault(f.code, f"{title}: {f.message}") for f in refusal.faults)) from refusal


@contextmanager
def deleted_on_failure(row: models.Model) -> Iterator[None]:
    """Not a transaction: preparing data takes seconds, and uploads would wait for SQLite's one writer."""
    try:
        yield
    except Exception:
        row.delete()
        raise


def _add_to_checkup(new: Competition, warning: str) -> None:
    dataset = new.scoring.dataset
    if dataset.checkup:
        checkup = Checkup.from_json(dataset.checkup)
        checkup.findings.insert(len(checkup.blockers), Finding("known_from_last_term", warning))
        dataset.checkup = checkup.to_json()
        dataset.save(update_fields=["checkup"])


def _empty_merging_window(new: Competition) -> list[str]:
    """As after a competition was closed before its teams could form."""
    if new.team_mode != TeamMode.INVITED or not new.merge_opens_at or new.merge_opens_at < merging_ends(new):
        return []
    return [
        _(
            "In “{competition}”, merging would close before it opens, so no team could form. Change the "
            "deadline or the team rules.",
            competition=new,
        )
    ]


def _answers_to_earlier_round(old: Competition, course: Course) -> list[str]:
    """A clone doesn't wait for the rounds that the original waits for."""
    if course != old.course or not ((own := round_of(old)) and round_obstacle(own)):
        return []
    text = _("The files of “{competition}” may hold the answers to a round that isn't over.", competition=old)
    return [text]


def _uploaded_baselines(old: Competition) -> list[str]:
    fitted = [fit.submission_id for fit in fits_of(old).values() if fit.submission_id]
    if not old.submissions.valid().filter(team=None).exclude(pk__in=fitted).exists():
        return []
    return [
        _(
            "The baselines that staff uploaded to “{competition}” were not copied. If the board or the "
            "grades need them, upload them again under the same descriptions.",
            competition=old,
        )
    ]
