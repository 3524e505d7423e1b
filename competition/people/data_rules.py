"""Everything that Podium keeps about a person, with what merging, exporting and anonymising do to it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Field, ManyToOneRel, Model, Q, QuerySet

from competition.accounts.models import User
from competition.core.refusals import NotAllowed
from competition.courses.models import Course, Membership
from competition.grading.models import Override
from competition.handins.models import Seat
from competition.handins.regrouping import pool
from competition.leagues.subjects import automatic_access_to
from scoring.language import _

# Takes the place's rows, the name of their key to it, and the user or membership that replaces it.
MergeRule = Callable[[QuerySet[Any], str, Model], None]


def move_all(rows: QuerySet[Any], key: str, owner: Model) -> None:
    """Moves every row, where a person may have any number."""
    rows.update(**{key: owner})


def keep_own(rows: QuerySet[Any], key: str, owner: Model) -> None:
    """Moves the rows, except that where a person may have only one of a kind, the account keeps its own."""
    for row in _move_unless_taken(rows, key, owner):
        row.delete()


def keep_own_override(rows: QuerySet[Override], key: str, owner: Model) -> None:
    """As `keep_own`, and tells staff which of their two decisions was set aside."""
    for override in _move_unless_taken(rows, key, owner):
        subject = override.competition or override.league
        assert subject is not None
        automatic_access_to(subject).log(
            _(
                "{person} had two overrides, and keeps their account's. The listed place's gave {points:g} "
                "points.",
                person=subject.course.memberships.get(user=owner.pk),
                points=override.points,
            )
        )
        override.delete()


def pool_own_folders(rows: QuerySet[Seat], key: str, owner: Model) -> None:
    """As `keep_own`, but nothing is lost of what the place had for a hand-in by person."""
    for seat in _move_unless_taken(rows, key, owner):
        own = Seat.objects.get(hand_in=seat.hand_in, user=owner.pk)
        seat.delete()
        if own.hand_in.by_person:
            pool(own.folder, seat.folder)


def refuse_second_enrolment(rows: QuerySet[Any], key: str, owner: Model) -> None:
    """Moves an enrolment, or refuses if both have one: either would send a grade to another's row."""
    if _move_unless_taken(rows, key, owner):
        raise NotAllowed(_("This account and this place are two different people in the LMS."), "has_place")


def _move_unless_taken(rows: QuerySet[Any], key: str, owner: Model) -> list[Any]:
    """Returns the rows that stay, as the model's constraints allow `owner` no second one."""
    staying = []
    for row in rows:
        setattr(row, key, owner)
        try:
            row.validate_unique()
            row.validate_constraints()
        except ValidationError:
            staying.append(row)
        else:
            row.save(update_fields=[key])
    return staying


REMOVED = _("(removed)")
_COURSE = "competition__course"
_GRADED = f"{_COURSE} league__course"
_SET_IN = f"hand_in__{_COURSE} hand_in__league__course"
HANDED_IN = f"folder__hand_in__{_COURSE} folder__hand_in__league__course"
RELEASED_IN = f"release__{_COURSE} release__league__course"


def in_course(lookups: str, course: Course) -> Q:
    """Rows that reach the course by any of these lookups, which spaces separate."""
    return Q(*((lookup, course) for lookup in lookups.split()), _connector=Q.OR)


@dataclass(frozen=True)
class PersonalDataRule:
    """The rows that refer to a person through one foreign key."""

    title: str
    # What an account that takes a listed place gets of the place's rows.
    merge: MergeRule
    # The lookups from a row to its course. None for what belongs to the account or the membership.
    course: str | None = None
    # Only what the person may see, and what says nothing of others.
    exported: tuple[str, ...] = ()
    # Anonymising deletes the rows, or keeps them under a placeholder with these values.
    deleted: bool = False
    replaced: Mapping[str, object] = field(default_factory=dict)
    # Meant for the listed person and not for the account, so it goes back to a place that is reopened.
    follows_place: bool = False


PERSONAL_DATA_RULES = {
    "accounts.Token.user": PersonalDataRule("api_tokens", move_all, None, ("name", "created_at")),
    "identities.Identity.user": PersonalDataRule(
        "sign_ins", move_all, None, ("label", "subject", "linked_at")
    ),
    "courses.JoinRequest.user": PersonalDataRule(
        "join_requests", keep_own, None, ("course__name", "asked_at")
    ),
    "courses.Membership.user": PersonalDataRule("membership", keep_own, "course"),
    "courses.LogEntry.actor": PersonalDataRule("log_entries", move_all, "course", ("at", "competition_slug")),
    "teams.TeamMember.user": PersonalDataRule(
        "teams", keep_own, _COURSE, ("competition__slug", "team__name", "joined_at", "leave_request")
    ),
    "teams.Invitation.to_user": PersonalDataRule(
        "team_invitations", move_all, f"team__{_COURSE}", ("created_at",), deleted=True, follows_place=True
    ),
    # Exported through `leaderboards.history`, which holds back private scores.
    "submissions.Submission.author": PersonalDataRule(
        "submissions", move_all, _COURSE, replaced={"filename": "submission", "description": "", "notes": []}
    ),
    "kaggle.UploadTicket.user": PersonalDataRule(
        "uploads_under_way", move_all, _COURSE, ("filename",), deleted=True
    ),
    "simulations.Attempt.author": PersonalDataRule(
        "lab_attempts",
        move_all,
        "lab__course",
        ("lab__title", "method", "received_at", "squared_bias", "variance", "noise"),
        replaced={"method": REMOVED, "notes": []},
    ),
    "notices.Announcement.author": PersonalDataRule(
        "announcements", move_all, _COURSE, ("title", "text", "created_at")
    ),
    "notices.Post.author": PersonalDataRule(
        "posts",
        move_all,
        _COURSE,
        ("competition__slug", "title", "text", "created_at"),
        replaced={"text": REMOVED},
    ),
    "notices.Preferences.membership": PersonalDataRule(
        "mail_choices", keep_own, None, ("mail_reminders", "mail_announcements")
    ),
    "notices.OutgoingMail.membership": PersonalDataRule(
        "mail", keep_own, None, ("competition__slug", "state", "created_at")
    ),
    "lms.Enrolment.membership": PersonalDataRule(
        "lms_enrolments", refuse_second_enrolment, None, ("subject",)
    ),
    "handins.Version.author": PersonalDataRule(
        "hand_ins", move_all, HANDED_IN, ("folder__hand_in__title", "filename", "received_at")
    ),
    "handins.Folder.marker": PersonalDataRule("marking", move_all, _SET_IN, ("hand_in__title",)),
    "handins.Seat.user": PersonalDataRule(
        "own_hand_ins", pool_own_folders, _SET_IN, ("hand_in__title", "folder__extension")
    ),
    # A grade is exported as the student's page shows it: with its marks and override, once released.
    "grading.Override.user": PersonalDataRule(
        "overrides", keep_own_override, _GRADED, replaced={"reason": REMOVED}, follows_place=True
    ),
    "grading.Adjustment.user": PersonalDataRule(
        "adjustments", keep_own, _GRADED, replaced={"reason": REMOVED}, follows_place=True
    ),
    "grading.ReleasedGrade.user": PersonalDataRule("grades", keep_own, RELEASED_IN),
    "integrity.Review.reviewer": PersonalDataRule("integrity_reviews", move_all, _COURSE, ("at",)),
    "workflows.Correction.author": PersonalDataRule("corrections", move_all, _COURSE, ("competition__slug",)),
}

# Free text in which anyone may have named a person: the model, the lookup to its course, and the fields.
FREE_TEXT = (
    ("courses.LogEntry", "course", ("text",)),
    ("teams.Team", _COURSE, ("disqualified_reason",)),
    ("teams.Invitation", f"team__{_COURSE}", ("addressee",)),
    # Not baselines, which are staff's and stand on the boards under their descriptions.
    ("submissions.Submission", f"team__{_COURSE}", ("filename", "description", "invalidated_reason")),
    ("notices.Announcement", _COURSE, ("title", "text")),
    ("notices.Post", _COURSE, ("title", "text")),
    ("handins.Version", HANDED_IN, ("filename",)),
    ("handins.Mark", HANDED_IN, ("comment",)),
    ("handins.HandIn", _GRADED, ("instructions",)),
    ("grading.Override", _GRADED, ("reason",)),
    ("grading.Adjustment", _GRADED, ("reason",)),
    ("grading.ReleasedGrade", RELEASED_IN, ("working",)),
    ("integrity.Review", _COURSE, ("note",)),
    ("workflows.Correction", _COURSE, ("note",)),
)


def references_to(model: type[Model]) -> Iterator["Field[Any, Any]"]:
    """Every foreign key to the model, in whatever app."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            yield relation.field


def held_in_course(member: Membership) -> Iterator[tuple[PersonalDataRule, str, QuerySet[Any]]]:
    """Each rule with the name of its key to the user, and the member's rows."""
    for key in references_to(User):
        if (rule := PERSONAL_DATA_RULES[str(key)]).course:
            rows = key.model._base_manager.filter(
                in_course(rule.course, member.course), **{key.name: member.user}
            )
            yield rule, key.name, rows


def attached_to(owner: User | Membership) -> Iterator[tuple[PersonalDataRule, QuerySet[Any]]]:
    """What belongs to an account or to a membership, and goes when that is anonymised."""
    for key in references_to(User if isinstance(owner, User) else Membership):
        if not (rule := PERSONAL_DATA_RULES[str(key)]).course:
            yield rule, key.model._base_manager.filter(**{key.name: owner})
