"""Removing who someone is, and keeping what they scored, so that nobody else's rank or grade moves.

Of what others wrote or handed in, only the person's full name, addresses and ids change.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from competition.accounts.actions import account_for_admin
from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.core.storage import store
from competition.courses.access import CourseAccess, people_locked
from competition.courses.class_lists import AnonymisedStudents, identifiers
from competition.courses.models import Course, Membership
from competition.courses.people import changeable_member, describe, require_another_instructor
from competition.courses.places import listing_of, placeholder
from competition.grading.models import ReleasedGrade
from competition.handins.models import Folder, Version
from competition.lms.models import Enrolment
from competition.notices.models import Post
from competition.people.data_rules import (
    HANDED_IN,
    RELEASED_IN,
    REMOVED,
    attached_to,
    held_in_course,
    in_course,
)
from competition.people.mentions import Mention, Mentions, is_address, is_distinctive_id, is_full_name
from competition.team_rules.team_names import give_pseudonym
from competition.teams.models import Team
from scoring.language import _, ngettext
from scoring.reading.wording import listing

_LMS_IDS = ("ID", "SIS User ID", "SIS Login ID", "ID number", "Email address")


@dataclass
class Anonymisation:
    """What anonymising changed, or in a preview would change."""

    stand_ins: list[Membership] = field(default_factory=list)
    account_deleted: bool = False
    posts: int = 0
    reports_removed: int = 0
    reports_kept: int = 0
    teams_renamed: int = 0
    mentions: list[Mention] = field(default_factory=list)
    names_kept: set[str] = field(default_factory=set)

    @property
    def terms(self) -> dict[str, int]:
        """How often each name, address and id is replaced."""
        return dict(Counter(mention.term for mention in self.mentions))

    @property
    def summary(self) -> Iterator[str]:
        if self.stand_ins:
            yield ngettext(
                "They leave {count} course and its gradebook, and their name, address and ids go.",
                "They leave {count:,} courses and their gradebooks, and their name, address and ids go.",
                len(self.stand_ins),
            )
            yield _("Their scores stay, without the names and descriptions of their files. No rank moves.")
        if self.account_deleted:
            yield _("Their account, if they have one, is deleted.")
        else:
            yield _("Their account stays, as it is used beyond this course.")
        if self.posts:
            yield ngettext(
                "The text of their {count} post is removed. Replies stay.",
                "The text of their {count:,} posts is removed. Replies stay.",
                self.posts,
            )
        if removed := self.reports_removed:
            yield ngettext(
                "{count} handed-in file is deleted.", "{count:,} handed-in files are deleted.", removed
            )
        if self.reports_kept:
            yield ngettext(
                "{count} handed-in file stays as it is, being their teammates' work too.",
                "{count:,} handed-in files stay as they are, being their teammates' work too.",
                self.reports_kept,
            )
        if self.teams_renamed:
            yield ngettext(
                "{count} team that is theirs alone, or names them, gets a new pseudonym.",
                "{count:,} teams that are theirs alone, or name them, get new pseudonyms.",
                self.teams_renamed,
            )
        if self.names_kept:
            yield _(
                "Texts and the log keep {names}, which may stand for someone or something else.",
                names=listing(sorted(self.names_kept)),
            )


def anonymise_member(
    access: CourseAccess, user_id: int, *, keep: Collection[str] = (), preview: bool = False
) -> Anonymisation:
    """Anonymises someone within one course. The account goes too if that course was all that it had.

    `keep` are terms of the preview that are to stay in texts.
    """
    access.require_instructor()
    with _anonymising(preview) as outcome, people_locked(access.course):
        person = changeable_member(access, user_id)
        account = person.user
        if account == access.user:
            raise NotAllowed(_("You can't anonymise yourself. Ask another instructor or the administrator."))
        _anonymise(access, person, keep, outcome)
        if not (account.can_create_courses or account.memberships.exists() or account.join_requests.exists()):
            _erase(account)
            outcome.account_deleted = True
    return outcome


def anonymise_account(
    admin: User, user_id: int, *, keep: Collection[str] = (), preview: bool = False
) -> Anonymisation:
    account = account_for_admin(admin, user_id)
    if account == admin:
        raise NotAllowed(_("You can't anonymise yourself. Ask another administrator."))
    outcome = anonymise_everywhere(account, admin, keep=keep, preview=preview)
    # An administrator may read no course.
    outcome.mentions = [mention._replace(excerpt="") for mention in outcome.mentions]
    return outcome


def anonymise_everywhere(
    account: User, actor: User | None, *, keep: Collection[str] = (), preview: bool = False
) -> Anonymisation:
    """Anonymises and deletes an account, with no check of permission. With no actor, the operator did it."""
    with _anonymising(preview) as outcome:
        for course in Course.objects.filter(memberships__user=account).order_by("pk"):
            with people_locked(course):
                _anonymise(
                    CourseAccess(actor, course, None), course.memberships.get(user=account), keep, outcome
                )
        # Such as a course that declined their request to join.
        addresses = [account.email, *filter(is_address, account.former_names)]
        in_log = Q(*(("log__text__contains", address) for address in addresses), _connector=Q.OR)
        for course in Course.objects.filter(in_log).distinct():
            _replace_mentions(Membership(course=course, user=account), REMOVED, keep, outcome)
        _erase(account)
        outcome.account_deleted = True
    return outcome


@contextmanager
def _anonymising(preview: bool) -> Iterator[Anonymisation]:
    """A transaction that is rolled back for a preview, so that the preview and the work can't disagree."""
    with transaction.atomic():
        yield Anonymisation()
        if preview:
            transaction.set_rollback(True)


def _anonymise(
    access: CourseAccess, person: Membership, keep: Collection[str], outcome: Anonymisation
) -> None:
    require_another_instructor(person)
    stand_in = placeholder(_("Anonymous {number}", number=person.pk))
    stand_in.save()
    AnonymisedStudents(person.course).add(_identifiers(person))
    _anonymise_teams(person, keep, outcome)
    _remove_hand_ins(person, outcome)
    _remove_own_words(person, outcome)
    for _rule, rows in attached_to(person):
        rows.delete()
    for rule, key, rows in held_in_course(person):
        if rule.deleted:
            rows.delete()
        else:
            rows.update(**{key: stand_in}, **rule.replaced)
    person.course.join_requests.filter(user=person.user).delete()
    now = timezone.now()
    times = {"joined_at": person.joined_at or now, "dropped_at": person.dropped_at or now}
    row = Membership.objects.filter(pk=person.pk)
    row.update(**listing_of(Membership()), **times, link_secret=None, still_ranked=row.students().exists())
    _replace_mentions(person, stand_in.name, keep, outcome)
    outcome.stand_ins.append(row.select_related("user", "course").get())
    access.log(_("Anonymised a member, who is now {person}.", person=stand_in))


def _identifiers(person: Membership) -> list[tuple[str, str]]:
    subjects = Enrolment.objects.filter(membership=person).values_list("subject", flat=True)
    own = [("email", person.user.email)] if person.user.is_verified else []
    listed = identifiers(person.email, person.student_id, person.lms_fields)
    return [*listed, *own, *(("lms", subject) for subject in subjects)]


def _mentions_of(person: Membership, terms: Collection[str], keep: Collection[str]) -> Mentions:
    others = person.course.memberships.exclude(user=person.user).select_related("user")
    kept = {term.lower() for term in keep}
    return Mentions((term for term in terms if term.lower() not in kept), others)


def _known_as(person: Membership) -> list[str]:
    """Their full names, addresses and ids. Ids come only from staff, as a name could be a date."""
    listed = [person.listed_name, person.listed_email, person.lms_fields.get("Student", "")]
    ids = [person.student_id, *(person.lms_fields.get(key, "") for key in _LMS_IDS)]
    texts = [*listed, *ids, *person.former_names, person.user.name, person.user.email]
    former_ids = [text for text in person.former_names if " " not in text]
    return [
        *(text for text in texts if is_full_name(text) or is_address(text)),
        *filter(is_distinctive_id, [*ids, *former_ids]),
    ]


def _logged_as(person: Membership) -> list[str]:
    """What stands for them in Podium's own sentences, though it might not in someone's post."""
    account = person.user
    former = [text for text in account.former_names if is_full_name(text) or is_address(text)]
    with_address = [f"{name} ({account.email})" for name in (account.name, *account.former_names) if name]
    ids = [describe({"student_id": text}) for text in (person.student_id, *person.former_names) if text]
    return [*former, *with_address, *ids]


def _replace_mentions(
    person: Membership, replacement: str, keep: Collection[str], outcome: Anonymisation
) -> None:
    anywhere = _mentions_of(person, _known_as(person), keep)
    in_log = _mentions_of(person, _logged_as(person), keep)
    outcome.mentions += in_log.replace(person.course, replacement, log_only=True)
    outcome.mentions += anywhere.replace(person.course, replacement)
    names = {person.listed_name, person.user.name, person.student_id} - {""}
    outcome.names_kept |= {name for name in names if name.lower() not in anywhere.terms}


def _others(person: Membership) -> QuerySet[Membership, Any]:
    """The users of everyone else in the course who is not yet anonymised."""
    members = person.course.memberships
    anonymised = members.filter(user__is_placeholder=True).exclude(joined_at=None).values("user")
    return members.exclude(user=person.user).exclude(user__in=anonymised).values("user")


def _anonymise_teams(person: Membership, keep: Collection[str], outcome: Anonymisation) -> None:
    """Renames the teams that name them, or in which nobody else is left to be anonymised."""
    course, account, others = person.course, person.user, _others(person)
    teams = Team.objects.filter(competition__course=course)
    theirs = teams.filter(Q(members__user=account) | Q(submissions__author=account))
    alone = set(theirs.exclude(members__user__in=others).values_list("pk", flat=True))
    mentions = _mentions_of(person, _known_as(person), keep)
    for team in teams.select_related("competition").order_by("competition", "pk"):
        naming = list(mentions.find(team.name))
        if naming or team.pk in alone:
            give_pseudonym(team)
            outcome.teams_renamed += 1
            outcome.mentions += naming


def _remove_hand_ins(person: Membership, outcome: Anonymisation) -> None:
    """Removes their files, but for those that they share with someone who is not yet anonymised."""
    account, others = person.user, _others(person)
    theirs = Folder.objects.filter(
        Q(team__members__user=account) | Q(seats__user=account) | Q(versions__author=account)
    )
    alone = theirs.exclude(team__members__user__in=others).exclude(seats__user__in=others)
    versions = Version.objects.filter(in_course(HANDED_IN, person.course))
    outcome.reports_kept += versions.filter(author=account).exclude(folder__in=alone).count()
    for version in versions.filter(folder__in=alone).exclude(author__in=others):
        # The row stays, as a mark refers to it.
        content = REMOVED.encode()
        version.filename, version.file, version.size = "removed.txt", store(content), len(content)
        version.save()
        outcome.reports_removed += 1


def _remove_own_words(person: Membership, outcome: Anonymisation) -> None:
    """Removes what a `PersonalDataRule`'s plain replacements can't express."""
    course, account = person.course, person.user
    posts = Post.objects.filter(competition__course=course, author=account)
    outcome.posts += posts.count()
    posts.filter(question=None).update(title=REMOVED)
    for grade in ReleasedGrade.objects.filter(in_course(RELEASED_IN, course), user=account):
        grade.working |= {
            key: REMOVED for key in ("override_reason", "adjustment_reason") if grade.working.get(key)
        }
        grade.save(update_fields=["working"])


def _erase(account: User) -> None:
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    theirs = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(account.pk)]
    Session.objects.filter(pk__in=theirs).delete()
    account.delete()
