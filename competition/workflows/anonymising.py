"""Removing who someone is, and keeping what they scored, so that nobody else's rank or grade moves."""

import re
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from django.apps import apps
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.utils import timezone

from competition.accounts.actions import account_for_admin
from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.core.storage import storage_name, store
from competition.courses.access import CourseAccess
from competition.courses.anonymised import AnonymisedStudents
from competition.courses.class_lists import identifiers
from competition.courses.locking import people_locked
from competition.courses.models import Course, Membership
from competition.courses.people import changeable_member, require_another_instructor
from competition.courses.places import listing_of, placeholder
from competition.grading.models import ReleasedGrade, Report
from competition.hosting.locking import locked
from competition.hosting.models import Dataset
from competition.lms.models import Enrolment
from competition.notices.models import Post
from competition.teams.models import Team
from competition.teams.names import pseudonyms
from competition.teams.revisions import mark_teams_changed
from competition.workflows.holdings import FREE_TEXT, REMOVED, attached_to, held_in_course
from competition.workflows.upload_tickets import KEY_PREFIX, discard_tickets
from scoring.language import _


def anonymise_member(access: CourseAccess, user_id: int) -> Membership:
    """Within one course. The account goes too if that course was all that it had."""
    access.require_instructor()
    with people_locked(access.course):
        person = changeable_member(access, user_id)
        account = person.user
        if account == access.user:
            raise NotAllowed(_("You can't anonymise yourself. Ask another instructor or the administrator."))
        _anonymise(access, person)
        if not (account.can_create_courses or account.memberships.exists() or account.join_requests.exists()):
            _erase(account)
    return person


@transaction.atomic
def anonymise_account(admin: User, user_id: int) -> None:
    account = account_for_admin(admin, user_id)
    if account == admin:
        raise NotAllowed(_("You can't anonymise yourself. Ask another administrator."))
    for course in Course.objects.filter(memberships__user=account).order_by("pk"):
        with people_locked(course):
            _anonymise(CourseAccess(admin, course, None), course.memberships.get(user=account))
    # Such as a course that declined their request to join.
    for course in Course.objects.filter(log__text__contains=account.email).distinct():
        _scrub(course, dict.fromkeys([account.email, account.name, *account.former_names], REMOVED))
    _erase(account)


def _anonymise(access: CourseAccess, person: Membership) -> None:
    require_another_instructor(person)
    account, stand_in = person.user, placeholder(_("Anonymous {number}", number=person.pk))
    stand_in.save()
    AnonymisedStudents(person.course).add(_identifiers(person))
    names = dict.fromkeys(_known_as(person), stand_in.name)
    # Only where it stands for the team: one called “Lasso” must not rewrite everyone's descriptions.
    _scrub(person.course, _rename_teams(person), only=("courses.LogEntry", "teams.Invitation"))
    _remove_own_words(person)
    for _holding, rows in attached_to(person):
        rows.delete()
    for holding, key, rows in held_in_course(person):
        if holding.deleted:
            rows.delete()
        else:
            rows.update(**{key: stand_in}, **holding.replaced)
    person.course.join_requests.filter(user=account).delete()
    now = timezone.now()
    times = {"joined_at": person.joined_at or now, "dropped_at": person.dropped_at or now}
    row = Membership.objects.filter(pk=person.pk)
    row.update(**listing_of(Membership()), **times, link_secret=None, still_ranked=row.students().exists())
    person.refresh_from_db()
    _scrub(person.course, names)
    access.log(_("Anonymised a member, who is now {person}.", person=person))


def _identifiers(person: Membership) -> list[tuple[str, str]]:
    subjects = Enrolment.objects.filter(membership=person).values_list("subject", flat=True)
    own = [("email", person.user.email)] if person.user.is_verified else []
    listed = identifiers(person.email, person.student_id, person.lms_fields)
    return [*listed, *own, *(("lms", subject) for subject in subjects)]


def _known_as(person: Membership) -> list[str]:
    account = person.user
    spelt = [person.lms_fields.get(heading, "") for heading in ("Student", "SIS Login ID", "Email address")]
    names = [person.listed_name, person.listed_email, person.student_id, account.name, account.email]
    known = [*names, *spelt, *person.former_names, *account.former_names]
    # A short number in a text is more likely a count or a score than someone's id.
    return [name for name in known if not (name.isdigit() and len(name) < 5)]


def _rename_teams(person: Membership) -> dict[str, str]:
    """Every team that they are in or submitted for gets a new pseudonym. Returns the new names by the old."""
    theirs = models.Q(members__user=person.user) | models.Q(submissions__author=person.user)
    renamed = {}
    for team in (
        Team.objects.filter(theirs, competition__course=person.course).distinct().order_by("competition")
    ):
        with locked(team.competition):
            others = team.competition.teams
            renamed[team.name] = next(name for name in pseudonyms() if not others.filter(name__iexact=name))
            others.filter(pk=team.pk).update(name=renamed[team.name])
            mark_teams_changed(team.competition, [team.pk])
    return renamed


def _remove_own_words(person: Membership) -> None:
    """What a holding's plain replacements can't express."""
    course, account = person.course, person.user
    Post.objects.filter(competition__course=course, author=account, question=None).update(title=REMOVED)
    for grade in ReleasedGrade.objects.filter(release__competition__course=course, user=account):
        grade.working["override_reason"] = grade.working["override_reason"] and REMOVED
        grade.save(update_fields=["working"])
    for report in Report.objects.filter(submission__competition__course=course, author=account):
        transaction.on_commit(partial(_delete_unless_shared, report.file))
        # The row stays, as teammates' grades rest on its mark and its time.
        report.filename, report.file, report.size = (
            "removed.txt",
            store(REMOVED.encode()),
            len(REMOVED.encode()),
        )
        report.save()


def _delete_unless_shared(key: str) -> None:
    """Files are stored by content, so the same bytes may be someone else's upload too, or a data file."""
    if any(key in str(dataset) for dataset in Dataset.objects.values().iterator()):
        return
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            if field.max_length == len(key) and model._base_manager.filter(**{field.name: key}):
                return
    default_storage.delete(storage_name(key))


def _scrub(course: Course, replacements: dict[str, str], only: Collection[str] = ()) -> None:
    wanted = {old.lower(): new for old, new in replacements.items() if len(old) > 1}
    if not wanted:
        return
    # “Ann” must not be cut out of a classmate's “Ann Lee”.
    others = course.memberships.values_list("listed_name", "listed_email", "user__name", "user__email")
    pattern = _whole_words(wanted)
    pattern = _whole_words([*wanted, *(name for names in others for name in names if pattern.search(name))])

    def scrubbed(value: Any) -> Any:
        match value:
            case str():
                return pattern.sub(lambda found: wanted.get(found[0].lower(), found[0]), value)
            case list():
                return [scrubbed(item) for item in value]
            case dict():
                return {key: scrubbed(item) for key, item in value.items()}
        return value

    for label, to_course, names in FREE_TEXT:
        if only and label not in only:
            continue
        model = apps.get_model(label)
        for name in names:
            longest = model._meta.get_field(name).max_length
            for pk, old in list(model.objects.filter(**{to_course: course}).values_list("pk", name)):
                if (new := scrubbed(old)) != old:
                    model.objects.filter(pk=pk).update(**{name: new[:longest] if longest else new})


def _whole_words(texts: Iterable[str]) -> re.Pattern[str]:
    longest_first = "|".join(re.escape(text) for text in sorted(texts, key=len, reverse=True))
    return re.compile(rf"(?<![^\W_])(?:{longest_first})(?![^\W_])", re.IGNORECASE)


def _erase(account: User) -> None:
    discard_tickets(account)
    live = Session.objects.filter(expire_date__gt=timezone.now())
    sessions = live.exclude(pk__startswith=KEY_PREFIX).iterator()
    theirs = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(account.pk)]
    Session.objects.filter(pk__in=theirs).delete()
    account.delete()
