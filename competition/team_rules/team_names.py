"""Naming teams. A team is ranked and posts under its name, so it must not pass for staff or a baseline."""

import re
from collections.abc import Iterable

from django.db.models import Value
from django.db.models.functions import Replace
from django.db.models.signals import post_save
from django.dispatch import receiver

from competition.accounts.models import User
from competition.core.refusals import Invalid, validate
from competition.courses.models import STAFF_ROLES, Membership, Role
from competition.hosting.access import Access, automatic_access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition
from competition.submissions.models import Submission
from competition.team_rules.invitations import require_student
from competition.team_rules.lookalikes import skeletons, tidy_name
from competition.teams.actions import ensure_team, free_name, mark_teams_changed
from competition.teams.models import Invitation, Team
from competition.teams.queries import team_for_staff
from scoring.language import _


def rename_own_team(access: Access, name: str) -> Team:
    require_student(access)
    with locked(access.competition):
        team = ensure_team(access.competition, access.user)
        _rename(access, team, name)
    return team


def rename_team(access: Access, team_id: int, name: str) -> None:
    with locked(access.competition):
        team = team_for_staff(access, team_id)
        before = team.name
        _rename(access, team, name)
        if team.name != before:
            access.log(_("Renamed the team “{before}” to “{team}”.", before=before, team=team))


def give_pseudonym(team: Team) -> None:
    """Renames a team. In the log only the name in quotes changes, so “Jan” spoils no date."""
    competition = team.competition
    with locked(competition):
        name = free_name(competition)
        competition.teams.filter(pk=team.pk).update(name=name)
        Invitation.objects.filter(to_team=team).update(addressee=name)
        competition.course.log.filter(competition_slug=competition.slug, text__contains=team.name).update(
            text=Replace("text", Value(f"“{team.name}”"), Value(f"“{name}”"))
        )
        mark_teams_changed(competition, [team.pk])


def _rename(access: Access, team: Team, name: str) -> None:
    competition = access.competition
    others = list(competition.teams.exclude(pk=team.pk).values_list("name", flat=True))
    set_name(team, name, {other.casefold() for other in others}, reserved_names(competition))
    # Staff may well mean “Team I” beside “Team 1”.
    if not access.is_staff and skeletons(team.name) & _skeletons_of(others):
        raise Invalid(_("Another team's name looks too much like this one."), "name")
    team.save(update_fields=["name"])
    mark_changed(competition)


def set_name(team: Team, name: str, taken: set[str], reserved: set[str]) -> None:
    """Checks the name and sets it, without saving. `taken` holds other teams' names, case-folded."""
    team.name = tidy_name(name)
    validate(team)
    if not skeletons(team.name):
        raise Invalid(_("Choose a name that can be seen."), "name")
    if team.name.casefold() in taken:
        raise Invalid(_("Another team has this name."), "name")
    # The discussion numbers the students who have no team.
    numbered = [_("Student {number}", number=number) for number in re.findall(r"\d+", team.name)]
    if skeletons(team.name) & (reserved | _skeletons_of(numbered)):
        raise Invalid(
            _("This could be taken for a member of staff, a baseline or a classmate. Choose another name."),
            "name",
        )


def reserved_names(competition: Competition) -> set[str]:
    """The skeletons of the names that students know staff and baselines by."""
    staff = Membership.objects.active().filter(course=competition.course_id, role__in=STAFF_ROLES)
    shown = competition.submissions.filter(team=None, on_board=True).values_list("description", "filename")
    return _skeletons_of(
        [
            *(_("Staff"), _("Baseline"), Role.INSTRUCTOR.label, Role.ASSISTANT.label),
            *staff.values_list("user__name", flat=True),
            *(description or filename for description, filename in shown),
        ]
    )


def _skeletons_of(names: Iterable[str]) -> set[str]:
    return {skeleton for name in names for skeleton in skeletons(name)}


# Staff and baselines get their names in lower layers, and by many routes. These hear of them all.


@receiver(post_save, sender=User)
def _account_saved(
    instance: User, created: bool, update_fields: frozenset[str] | None, **signal: object
) -> None:
    if not created and (update_fields is None or "name" in update_fields):
        courses = Membership.objects.active().filter(user=instance, role__in=STAFF_ROLES).values("course")
        _tell_teams_from(instance.name, Competition.objects.filter(course__in=courses).order_by("pk"))


@receiver(post_save, sender=Membership)
def _member_saved(instance: Membership, raw: bool, **signal: object) -> None:
    if not raw and instance.role in STAFF_ROLES and not instance.dropped_at:
        _tell_teams_from(instance.user.name, instance.course.competitions.order_by("pk"))


@receiver(post_save, sender=Submission)
def _submission_saved(instance: Submission, raw: bool, **signal: object) -> None:
    if not raw and instance.on_board:
        _tell_teams_from(instance.description or instance.filename, [instance.competition])


def _tell_teams_from(name: str, competitions: Iterable[Competition]) -> None:
    """Marks the teams that had this name before a member of staff or a baseline came to have it."""
    for competition in competitions:
        names = competition.teams.values_list("name", flat=True)
        if alike := [one for one in names if skeletons(one) & skeletons(name)]:
            with locked(competition):
                for team in competition.teams.filter(name__in=alike):
                    _mark_as_team(competition, team)


def _mark_as_team(competition: Competition, team: Team) -> None:
    before = team.name
    team.name = free_name(competition, _("{name} (team)", name=before[:40]))  # it must still fit
    team.save(update_fields=["name"])
    mark_changed(competition)
    automatic_access(competition).log(
        _(
            "Renamed the team “{before}” to “{team}”, as a member of staff or a baseline has that name.",
            before=before,
            team=team,
        )
    )
