from django.core.validators import MaxLengthValidator, RegexValidator
from django.db import models

from competition.accounts.models import User
from competition.core.fields import StorageKeyField
from competition.core.model_settings import SettingGroup, model_settings
from competition.hosting.models import PLAUSIBLE_TIME, Competition, between
from competition.leagues.models import League, has_one_subject
from competition.submissions.models import Submission
from competition.teams.models import Team
from scoring.language import _
from scoring.settings import Section

_about = SettingGroup(section=Section.ABOUT)
_times = SettingGroup(section=Section.TIMES)
_files = SettingGroup(section=Section.QUOTA)
_FILE_TYPES = RegexValidator(r"\A[A-Za-z0-9_.,; *+-]*\Z", _("List endings with commas, such as pdf, ipynb."))


class HandIn(models.Model):
    """Something that a competition or a league asks for besides predictions, such as a report."""

    competition = models.ForeignKey(Competition, models.CASCADE, null=True, related_name="hand_ins")
    league = models.ForeignKey(League, models.CASCADE, null=True, related_name="hand_ins")
    round = models.ForeignKey(
        Competition,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="For a league: the round whose teams hand it in. By default the first",
    )
    made_by_scheme = models.BooleanField(default=False, help_text="For a grading part that named no hand-in")

    title = _about(models.CharField(_("title"), max_length=60))
    instructions = _about(
        models.TextField(_("instructions"), blank=True, validators=[MaxLengthValidator(10_000)]),
        help=_("Markdown. Students see them at once."),
        max_length=10_000,
        lines=4,
    )
    by_person = _about(
        models.BooleanField(_("each student hands in their own"), default=False),
        help=_("Otherwise any member hands in for the team."),
    )
    for_picks = _about(
        models.BooleanField(_("one file for each final pick"), default=False),
        help=_("For the code that made those predictions. It is stored and shown, and never run."),
    )
    rubric = _about(
        models.TextField(_("rubric"), blank=True, validators=[MaxLengthValidator(5_000)]),
        help=_(
            "A line for each criterion with its points, such as “Method: 10”. Students see it at once. "
            "Empty: one mark in percent. If you later add or remove a criterion or change its points, the "
            "marks must be given again."
        ),
        max_length=5_000,
        lines=4,
    )
    anonymous = _about(
        models.BooleanField(_("mark without names"), default=False),
        help=_(
            "Markers see codes for teams, people and files. Ask students to leave names out of their text."
        ),
    )
    deadline = _times(
        models.DateTimeField(_("deadline"), null=True, blank=True, validators=PLAUSIBLE_TIME),
        help=_(
            "It may lie after the reveal. Empty: due with the predictions, under their late rule and "
            "extensions."
        ),
    )
    late_days = _times(
        models.PositiveSmallIntegerField(_("late period in days"), default=0, validators=between(0, 60)),
        help=_("Files are still taken this long after a deadline that you set here."),
    )
    late_penalty = _times(
        models.FloatField(_("penalty for each late day"), default=0.1, validators=between(0, 1)),
        label=_("Penalty for each late day (%)"),
        help=_("Taken off this hand-in's points for each day begun."),
        is_share=True,
    )
    late_penalty_is_flat = _times(
        models.BooleanField(_("flat late penalty"), default=False),
        help=_("The penalty is taken once, however many days late the work is."),
    )
    file_types = _files(
        models.CharField(_("kinds of file"), max_length=200, blank=True, validators=[_FILE_TYPES]),
        help=_("Endings, such as pdf, ipynb. Empty: any kind."),
    )
    max_megabytes = _files(
        models.FloatField(_("size limit in MB"), default=25, validators=between(0.001, 10_000)),
        help=_("The site's own limit on uploads holds too."),
    )

    class Meta:
        constraints = [has_one_subject("handin")]

    def __str__(self) -> str:
        return self.title

    @property
    def subject(self) -> Competition | League:
        subject = self.competition or self.league
        assert subject is not None
        return subject


HAND_IN_SETTINGS = model_settings(HandIn)


class Folder(models.Model):
    """What one team or person has for a hand-in: its versions, its extension and its mark."""

    hand_in = models.ForeignKey(HandIn, models.CASCADE, related_name="folders")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    marker = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    extension = models.DateTimeField(_("own deadline"), null=True, blank=True, validators=PLAUSIBLE_TIME)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["hand_in", "team"], name="one_folder_for_each_team")]


class Seat(models.Model):
    """Ties a student to a folder, whatever their team: their own, or that of their team at the deadline."""

    # Repeats the folder's, so that the database can hold a person to one folder.
    hand_in = models.ForeignKey(HandIn, models.CASCADE, related_name="seats")
    folder = models.ForeignKey(Folder, models.CASCADE, related_name="seats")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["hand_in", "user"], name="one_folder_each")]


class Version(models.Model):
    """One uploaded file. None is ever replaced."""

    folder = models.ForeignKey(Folder, models.CASCADE, related_name="versions")
    submission = models.ForeignKey(Submission, models.SET_NULL, null=True, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    received_at = models.DateTimeField()
    was_on_time = models.BooleanField(default=False, help_text="So it stays, if the deadline moves back")
    chosen_at = models.DateTimeField(null=True, blank=True, help_text="When it was last asked to count")
    idempotency_key = models.CharField(max_length=64, unique=True, null=True, blank=True)
    filename = models.CharField(_("filename"), max_length=255)
    size = models.PositiveBigIntegerField()
    file = StorageKeyField()


class Mark(models.Model):
    folder = models.OneToOneField(Folder, models.CASCADE, related_name="+")
    # The file that was marked; none if the work was handed in elsewhere.
    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    other_versions = models.JSONField(default=list, blank=True, help_text="Those of its other final picks")
    points = models.JSONField(default=list, blank=True, help_text="Each criterion's title, most, and points")
    share = models.FloatField(_("mark"), validators=between(0, 1))
    comment = models.CharField(_("comment"), max_length=10_000, blank=True)
