import json
import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models

from competition.core.fields import StorageKeyField, StorageKeysField
from competition.core.model_settings import SettingGroup, model_settings
from competition.core.models import Job
from competition.courses.models import Course
from scoring.combined import COMBINED, Target, combine, parts_of, targets_of
from scoring.language import _
from scoring.metrics import Metric, get_metric
from scoring.preparing.recipe import Recipe
from scoring.settings import Fixed, Section
from scoring.shapes import Shape, shape_of
from scoring.structure import Split, Structure
from scoring.task import TEST_FILE, Task

# Far enough for any course, and far from where date arithmetic overflows.
PLAUSIBLE_TIME = [
    MinValueValidator(datetime(2000, 1, 1, tzinfo=UTC), _("This time is before the year 2000.")),
    MaxValueValidator(datetime(3000, 1, 1, tzinfo=UTC), _("This time is after the year 3000.")),
]


def between(lowest: float, highest: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


def _optional_time(name: str) -> "models.DateTimeField[datetime | None, datetime | None]":
    return models.DateTimeField(name, null=True, blank=True, validators=PLAUSIBLE_TIME)


class TeamMode(models.TextChoices):
    SOLO = "solo", _("Everyone works alone")
    INVITED = "invited", _("Students form teams by invitation")
    ASSIGNED = "assigned", _("Staff assign the teams")


def new_revision() -> int:
    """Random, so that a cache can't mistake a rolled-back or restored state for its own."""
    return secrets.randbits(63)


_about = SettingGroup(section=Section.ABOUT)
_quota = SettingGroup(section=Section.QUOTA)
# What decides whose uploads count is fixed once everyone has seen the private board.
_times = SettingGroup(section=Section.TIMES, fixed=Fixed.BY_REVEAL)
_teams = SettingGroup(section=Section.TEAMS, fixed=Fixed.BY_REVEAL)


class Competition(models.Model):
    course = models.ForeignKey(Course, models.CASCADE, related_name="competitions")
    slug = models.SlugField(max_length=60, unique=True, editable=False)

    title = _about(models.CharField(_("title"), max_length=150))
    description = _about(
        models.TextField(_("description"), blank=True, validators=[MaxLengthValidator(50_000)]),
        help=_("Optional, in Markdown, with LaTeX between $ signs. What is to be predicted, and why?"),
        lines=5,
    )
    rules = _about(
        models.TextField(_("rules"), blank=True, validators=[MaxLengthValidator(50_000)]),
        help=_("In Markdown. Your own rules; Podium states the deadline, quota and final picks itself."),
        lines=4,
    )

    opens_at = _times(_optional_time(_("opening time")), help=_("Empty: as soon as you publish."))
    deadline = _times(models.DateTimeField(_("deadline"), validators=PLAUSIBLE_TIME))
    late_days = _times(
        models.PositiveSmallIntegerField(_("late period in days"), default=0, validators=between(0, 60)),
        help=_("Uploads are still taken this long after the deadline."),
    )
    late_penalty = _times(
        models.FloatField(_("penalty for each late day"), default=0.1, validators=between(0, 1)),
        label=_("Penalty for each late day (%)"),
        help=_("Taken off the grade for each day begun by which the counted submission was late."),
        is_share=True,
        fixed=Fixed.NEVER,
    )
    late_penalty_is_flat = _times(
        models.BooleanField(_("flat late penalty"), default=False),
        help=_("The penalty is taken once, however many days late the work is."),
        fixed=Fixed.NEVER,
    )
    reveal_at = _times(
        _optional_time(_("reveal time")), help=_("Empty: when you press the button. It waits for extensions.")
    )

    daily_limit = _quota(
        models.PositiveIntegerField(_("submissions a day"), default=5, validators=between(1, 100_000)),
        help=_("For each team."),
    )
    total_limit = _quota(
        models.PositiveIntegerField(
            _("submissions in all"), null=True, blank=True, validators=between(1, 1_000_000)
        ),
        help=_("Empty: no limit."),
    )
    final_picks = _quota(
        models.PositiveSmallIntegerField(_("final picks"), default=2, validators=between(1, 100)),
        help=_("How many submissions a team may enter for the private leaderboard."),
        fixed=Fixed.BY_REVEAL,
    )
    open_board = _quota(
        models.BooleanField(_("anyone may read the leaderboard"), default=False),
        label=_("Anyone with the link may read the leaderboard"),
        help=_("They see team names and scores, and nothing else."),
    )

    team_mode = _teams(
        models.CharField(_("teams"), max_length=10, choices=TeamMode, default=TeamMode.SOLO), type=TeamMode
    )
    max_team_size = _teams(
        models.PositiveSmallIntegerField(_("largest team"), default=3, validators=between(2, 100))
    )
    merge_opens_at = _teams(
        _optional_time(_("merging opens")),
        label=_("Invitations open"),
        help=_("Until then everyone works alone. Empty: at once."),
    )
    merge_closes_at = _teams(
        _optional_time(_("merging closes")), label=_("Invitations close"), help=_("Empty: at the deadline.")
    )

    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, blank=True)
    revealed_at = models.DateTimeField(null=True, blank=True)
    reveal_hold = models.TextField(blank=True, help_text="For staff: why the timed reveal waits for them")
    outcomes_known_at = models.DateTimeField(
        null=True, blank=True, help_text="When the first private outcome came, where they come later"
    )
    outcomes_asked_at = models.DateTimeField(
        null=True, blank=True, help_text="When staff were told that the timed reveal waits for outcomes"
    )
    solution_released_at = models.DateTimeField(null=True, blank=True)

    # Null only inside the transaction that creates or deletes the competition.
    current_scoring = models.ForeignKey("Scoring", models.SET_NULL, null=True, related_name="+")
    # Replaced whenever an input of the standings changes: the key under which they are cached.
    revision = models.BigIntegerField(default=new_revision, editable=False)

    def __str__(self) -> str:
        return self.title

    @property
    def scoring(self) -> "Scoring":
        assert self.current_scoring is not None
        return self.current_scoring


ALL_RULES = model_settings(Competition)
# The team rules have a page, an API route and a table in competition files of their own.
TEAM_RULES = {name: each for name, each in ALL_RULES.items() if each.section is Section.TEAMS}
RULES = {name: each for name, each in ALL_RULES.items() if name not in TEAM_RULES}


class FormerSlug(models.Model):
    """A slug that a competition had under an earlier title. Links and programs that use it keep working."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="former_slugs")
    slug = models.SlugField(max_length=60, unique=True)
    was_published = models.BooleanField(default=False, help_text="So students may have it")


class Pulse(models.Model):
    """One row: when the site last took requests. Backups keep it, so that a restore counts as downtime."""

    served_at = models.DateTimeField()


class Dataset(models.Model):
    """One preparation of the instructor's files."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="datasets")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    # Secret: these hold, or would let someone rebuild, the test labels.
    sources = StorageKeysField(help_text="By role (data, or train, test and solution): key and filename")
    recipe = models.JSONField()
    checkup = models.JSONField(null=True)
    notes = models.JSONField(default=list)
    disguise_key = models.JSONField(default=dict)
    fingerprint = StorageKeyField(blank=True)

    # What students get.
    task_json = models.JSONField(null=True)
    columns = models.JSONField(default=list)
    files = StorageKeysField(default=dict, help_text="By name: key, size and rows")
    ids = StorageKeyField(blank=True)

    @property
    def test_rows(self) -> int:
        return int(self.files[TEST_FILE]["rows"])

    @property
    def is_ready(self) -> bool:
        return self.task_json is not None

    @property
    def task(self) -> Task:
        assert self.task_json is not None
        return Task.from_json(self.task_json)

    @property
    def structure(self) -> Structure:
        """The structure and split as students know them, with the training file's columns."""
        return self.structure_in(column["name"] for column in self.columns)

    def structure_in(self, columns: Iterable[str]) -> Structure:
        recipe = Recipe.from_json(self.recipe)
        assert recipe.made is not None
        made = recipe.made
        if "made" not in self.recipe and "data" not in self.sources:
            made = replace(made, split=Split.RANDOM)  # release 0.1.0 didn't look at how own files were split
        return made.shown(columns, self.task.id_column, is_disguised=recipe.disguise)


class Scoring(models.Model):
    """A scoring version: the solution, the metric and its parameters. It never changes once in use."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="scorings")
    solution = StorageKeyField(blank=True)
    metric_name = models.CharField(max_length=64)
    metric_is_automatic = models.BooleanField(default=False, help_text="Chosen again for another target")
    parameters = models.JSONField(default=dict, help_text="Those that were given, for it or a side metric")
    target_metrics = models.JSONField(default=list, help_text="For several targets: the metric of each")
    target_weights = models.JSONField(default=list, help_text="And their weights, if any were given")
    side_metric_names = models.JSONField(default=list)
    ladder = models.BooleanField(default=False)
    task_json = models.JSONField(null=True, help_text="Set by a correction; otherwise the dataset's")
    checkup = models.JSONField(
        null=True, help_text="Secret. Made after a correction, in place of the dataset's"
    )
    has_public_board = models.BooleanField(default=True, help_text="Some rows of the solution are public")
    known_rows = models.PositiveIntegerField(
        null=True, help_text="Where outcomes come later: how many rows have one so far"
    )
    outcomes_problem = models.TextField(
        blank=True, help_text="Secret. Why the private outcomes so far give no scores"
    )

    @property
    def outcomes_come_later(self) -> bool:
        return self.known_rows is not None

    @property
    def awaits_outcomes(self) -> bool:
        return self.known_rows == 0

    @property
    def latest_counts(self) -> bool:
        """Whether a team's latest upload counts unless it picks, as no public score guides its choice."""
        return self.outcomes_come_later or not self.has_public_board

    @property
    def task(self) -> Task:
        """The dataset's, except in a correction of the task that is not in force."""
        return Task.from_json(self.task_json) if self.task_json else self.dataset.task

    def ranks_like(self, other: "Scoring") -> bool:
        """Whether they have the same metric. The other's may be one that is no longer installed."""
        is_named_alike = (other.metric_name, other.target_metrics) == (self.metric_name, self.target_metrics)
        return is_named_alike and other.metric == self.metric

    @cached_property
    def first_version(self) -> "Scoring":
        """That of the same data before any correction."""
        return self.dataset.scorings.order_by("pk").first() or self

    def scores_like(self, other: "Scoring") -> bool:
        return self.solution == other.solution and self.ranks_like(other)

    @property
    def metric(self) -> Metric:
        """A draft may leave it open until its data is prepared. Until then it has nothing to score."""
        if self.target_metrics and self.solution:
            return _combined(json.dumps([self.target_metrics, self.target_weights, self.parameters]))
        name = "" if self.metric_name == COMBINED else self.metric_name
        return get_metric(name or "mse").bind(self.parameters)

    @property
    def side_metrics(self) -> list[Metric]:
        """For several targets, the parts of the score."""
        if self.metric.terms:
            return parts_of(self.metric, self.task)
        return [get_metric(name).beside(self.metric, self.parameters) for name in self.side_metric_names]

    @property
    def targets(self) -> list[Target]:
        return targets_of(self.metric, self.task)

    @property
    def shape(self) -> Shape:
        return shape_of(self.metric, self.task)


@lru_cache(maxsize=64)
def _combined(choices: str) -> Metric:
    """Built once, as a page asks for it many times."""
    names, weights, parameters = json.loads(choices)
    return combine([get_metric(name).bind(parameters) for name in names], weights)
