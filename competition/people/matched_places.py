"""An account and a listed place turn out to be one student, or not to be. Each may have a team and more."""

from django.dispatch import receiver

from competition.accounts.models import User
from competition.courses.access import CourseAccess, people_locked
from competition.courses.models import Membership
from competition.courses.people import release_place
from competition.courses.places import replacing
from competition.courses.queries import member
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.lms.models import REOPENED, Enrolment
from competition.people.data_rules import PERSONAL_DATA_RULES, held_in_course, references_to
from competition.team_rules.places import return_team
from competition.teams.queries import team_of


@receiver(replacing)
def merge_rows(old: User | Membership, new: User | Membership, **signal: object) -> None:
    for key in references_to(type(old)):
        PERSONAL_DATA_RULES[str(key)].merge(key.model._base_manager.filter(**{key.name: old}), key.name, new)


def reopen_place(access: CourseAccess, user_id: int) -> Membership:
    """Takes a place from the wrong account, which is dropped with what it did itself.

    What was meant for the listed person goes back to the place: teammates, exceptions and overrides."""
    with people_locked(access.course):
        place = release_place(access, user_id)
        holder = member(access, user_id)
        # Now, or restoring the account would send its grade to the listed person's row in the LMS.
        Enrolment.objects.filter(REOPENED, membership=holder).delete()
        for competition in access.course.competitions.order_by("pk"):
            with locked(competition):
                if team := team_of(competition, holder.user):
                    return_team(
                        Access(access.user, access.course, access.role, competition), team, holder, place
                    )
        for rule, key, rows in held_in_course(holder):
            if rule.follows_place:
                rows.update(**{key: place.user})
    return place
