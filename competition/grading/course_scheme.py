"""What counts for a course's grade and by how much, and its grace days."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import Q
from pydantic import Field

from competition.core.refusals import Invalid
from competition.core.transactions import write_transaction
from competition.courses.access import CourseAccess
from competition.grading.models import CourseScheme, Release, StoredScheme, Weight
from competition.grading.scheme import MAX_POINTS, Scheme, SchemeModel
from competition.hosting.queries import competitions_in
from competition.leagues.models import League, Round
from competition.leagues.queries import leagues_in
from competition.leagues.subjects import Subject, SubjectAccess, first_competition, owned_by, subject_of
from scoring.language import _

MAX_DROPPED = 50
MAX_GRACE_DAYS = 60


class SubjectWeight(SchemeModel):
    """Give a competition's slug or a league's."""

    competition: str | None = None
    league: str | None = None
    weight: float = Field(ge=0, le=MAX_POINTS, description="Only the proportions matter")
    can_drop: bool = Field(True, description="Whether it may be dropped as one of the lowest")


class CourseRules(SchemeModel):
    weights: list[SubjectWeight] = Field(
        default=[], max_length=500, description="With none, whatever has a scheme counts by its points"
    )
    drop_lowest: int = Field(default=0, ge=0, le=MAX_DROPPED)
    grace_days: int = Field(
        default=0, ge=0, le=MAX_GRACE_DAYS, description="Each student's, for the whole course"
    )


class Item(NamedTuple):
    """A competition or a league, with its place in the course's grade."""

    access: SubjectAccess
    out_of: float  # 0 with no scheme
    weight: float
    can_drop: bool
    league: League | None  # of a round

    @property
    def subject(self) -> Subject:
        return subject_of(self.access)

    @property
    def key(self) -> dict[str, str]:
        return dict.fromkeys(owned_by(self.subject), self.subject.slug)


def of_course(access: CourseAccess, prefix: str = "") -> Q:
    """The rows that belong to any of the course's competitions and leagues."""
    return Q(**{f"{prefix}competition__course": access.course}) | Q(
        **{f"{prefix}league__course": access.course}
    )


def course_rules(access: CourseAccess) -> CourseRules:
    stored = CourseScheme.objects.filter(course=access.course).values("drop_lowest", "grace_days").first()
    rows = Weight.objects.filter(of_course(access)).order_by("pk")
    weights = [
        SubjectWeight(competition=competition, league=league, weight=weight, can_drop=can_drop)
        for competition, league, weight, can_drop in rows.values_list(
            "competition__slug", "league__slug", "weight", "can_drop"
        )
    ]
    return CourseRules.model_validate({"weights": weights, **(stored or {})})


def course_items(access: CourseAccess, rules: CourseRules) -> list[Item]:
    """All that the viewer may see, by deadline. A round has no weight while its league has one."""
    schemes = StoredScheme.objects.filter(of_course(access)).values_list(
        "competition", "league", "definition"
    )
    points: dict[tuple[int | None, int | None], float] = {
        (one, league): Scheme.model_validate(scheme).out_of for one, league, scheme in schemes
    }
    given = {(one.competition, one.league): one for one in rules.weights}

    def item(own: SubjectAccess, out_of: float, league: League | None = None) -> Item:
        subject = subject_of(own)
        if not given:
            return Item(own, out_of, out_of if first_competition(subject).published_at else 0, True, league)
        found = given.get((None, subject.slug) if isinstance(subject, League) else (subject.slug, None))
        return Item(own, out_of, found.weight if found else 0, found.can_drop if found else True, league)

    leagues = {own.league: item(own, points.get((None, own.league.pk), 0)) for own in leagues_in([access])}
    rounds = Round.objects.filter(league__course=access.course).select_related("league")
    league_of = {one.competition_id: one.league for one in rounds}
    items = list(leagues.values())
    for own in competitions_in([access]):
        found = item(own, points.get((own.competition.pk, None), 0), league_of.get(own.competition.pk))
        is_in_standing = found.league in leagues and leagues[found.league].weight
        items.append(found._replace(weight=0) if is_in_standing else found)
    return sorted(items, key=lambda one: (first_competition(one.subject).deadline, bool(one.league)))


def save_course_rules(access: CourseAccess, rules: CourseRules) -> CourseRules:
    access.require_instructor()
    weights = _checked_weights(access, rules)
    with write_transaction():
        CourseScheme.objects.get_or_create(course=access.course)
        stored = CourseScheme.objects.select_for_update().get(course=access.course)
        before = course_rules(access)
        stored.drop_lowest, stored.grace_days = rules.drop_lowest, rules.grace_days
        stored.save()
        Weight.objects.filter(of_course(access)).delete()
        Weight.objects.bulk_create(weights)
        if before.grace_days != rules.grace_days:
            Release.objects.filter(of_course(access)).update(compared=0)  # the sweep compares them again
        if (saved := course_rules(access)) != before:
            listed = "; ".join(f"{one.subject} {one.weight:g}" for one in weights)
            access.log(
                _(
                    "Saved the course's grading. Weights: {weights}. Lowest dropped: {dropped}. Grace days: "
                    "{grace_days}.",
                    weights=listed or _("by points"),
                    dropped=rules.drop_lowest,
                    grace_days=rules.grace_days,
                )
            )
    return saved


def _checked_weights(access: CourseAccess, rules: CourseRules) -> list[Weight]:
    items, chosen = course_items(access, CourseRules()), dict[Subject, tuple[Item, SubjectWeight]]()
    for given in rules.weights:
        key = given.model_dump(include={"competition", "league"}, exclude_none=True)
        if not (item := next((one for one in items if one.key == key), None)):
            raise Invalid(_("Each weight must name one competition or one league of this course."), "weights")
        if item.subject in chosen:
            raise Invalid(_("“{title}” has two weights.", title=item.subject), "weights")
        chosen[item.subject] = item, given
    counted = {subject: item for subject, (item, given) in chosen.items() if given.weight}
    if chosen and not counted:
        raise Invalid(_("Give at least one weight above 0, or none at all."), "weights")
    for subject, item in counted.items():
        if item.league in counted:
            message = _(
                "“{round}” would count twice, as it is a round of “{league}”. Give a weight to one of them.",
                round=subject,
                league=item.league,
            )
            raise Invalid(message, "weights")
    return [
        Weight(**owned_by(subject), weight=given.weight, can_drop=given.can_drop)
        for subject, (_item, given) in chosen.items()
    ]


def copy_course_rules(source: CourseAccess, into: CourseAccess, copies: Mapping[Subject, Subject]) -> None:
    """`copies` has the clone of each competition and league."""
    source.require_instructor()
    rules = course_rules(source)
    weights = [
        SubjectWeight.model_validate(
            dict.fromkeys(item.key, copies[item.subject].slug)
            | {"weight": item.weight, "can_drop": item.can_drop}
        )
        for item in course_items(source, rules)
        if rules.weights and item.weight and item.subject in copies
    ]
    save_course_rules(into, rules.model_copy(update={"weights": weights}))
