"""Deciding whether an extra file may be handed out, under the data and solution that are in force."""

import re
from collections.abc import Iterable
from functools import cached_property

from django.conf import settings
from django.db.models import F, QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver

from competition.core.jobs import is_running
from competition.core.refusals import NotReady
from competition.core.storage import DamagedFile, open_stored
from competition.handouts.models import ExtraFile
from competition.hosting.drafts import SMALL_DATA
from competition.hosting.models import Competition, Dataset, Scoring
from competition.hosting.plan import Plan
from competition.hosting.reading import read_sources, readings_of
from competition.hosting.slugs import undoes_disguise
from competition.hosting.stored import handed_out, solution_of
from competition.hosting.tasks import data_prepared
from competition.leagues.models import Round
from competition.leagues.queries import earlier_rounds, later_drafts, round_of
from scoring.checkup.joins import StudentTables
from scoring.checkup.side_tables import Disguise, HiddenLabels
from scoring.faults import Refusal
from scoring.language import _
from scoring.reading.contents import Item, items_in, may_hold_items
from scoring.reading.wording import quote
from scoring.task import TEST_FILE, TRAIN_FILE

_HEAD_BYTES = 4096
_FOR_STAFF = re.compile(
    r"solution|answer|private|secret|hidden|truth|holdout|original|seed|instructor|teacher|grad(e|ing)"
    r"|(?<![a-z])(key|sol|soln|raw|full|make|prep[a-z]*|split)(?![a-z])|competition\.toml"
)
_FINDINGS = ("checked_under", "problem", "needs_approval", "is_opaque", "rows")


class FileCheck:
    """Checks files for one competition. It reads the data once, and only if a file has a table or text."""

    def __init__(self, competition: Competition) -> None:
        self.competition, self.scoring = competition, competition.scoring
        self.dataset = self.scoring.dataset

    def run(self, file: ExtraFile) -> None:
        """Sets the file's findings, and saves nothing."""
        file.checked_under, file.is_opaque, file.rows = self.scoring, False, 0
        try:
            file.problem = self.disguise_problem(f"{file.name} {file.description}") or self._look_into(file)
        except DamagedFile:
            raise
        except Refusal as refusal:
            file.problem = _("It can't be checked for hidden labels. {why}", why=refusal)
        doubt = "" if file.problem else self._doubt(file)
        file.problem, file.needs_approval = file.problem or doubt, bool(doubt)

    def disguise_problem(self, text: str) -> str:
        """Why students must not read this text, if the data is disguised."""
        if undoes_disguise(text, self.dataset):
            return _("It would undo the disguise: it has your data file's name.")
        return self._disguise.undone_by(Item("", text=text), min_names=1) if self._disguise else ""

    def _look_into(self, file: ExtraFile) -> str:
        with open_stored(file.key) as stored:
            if not may_hold_items(head := stored.read(_HEAD_BYTES)):
                file.is_opaque = True
                return ""
            content = head + stored.read()
        rows = []
        for item in items_in(content, settings.LIMITS):
            file.is_opaque |= item.table is None and item.text is None
            rows += [len(item.table.cells)] if item.table and len(item.table.names) > 1 else []
            if problem := self._problem_of(item):
                return f"{quote(item.place)}: {problem}" if item.place else problem
        file.rows = rows[0] if len(rows) == 1 and not file.name.lower().endswith((".md", ".txt")) else 0
        return ""

    def _problem_of(self, item: Item) -> str:
        if item.table is None and item.text is None:
            return ""
        for competition, labels in self._labels:
            if problem := labels.given_away_by(item):
                later = _("That is in a later round, “{title}”.", title=competition.title)
                return problem if competition == self.competition else f"{problem} {later}"
        if self._disguise and undoes_disguise(f"{item.place} {(item.text or '')[:1_000_000]}", self.dataset):
            return _("It would undo the disguise: it has your data file's name.")
        return self._disguise.undone_by(item) if self._disguise else ""

    def _doubt(self, file: ExtraFile) -> str:
        """No check can read a PDF of answers, so what was only zipped with the data may need a yes."""
        if not file.came_with:
            return ""
        if file.came_with == "solution":
            return _("It was zipped with the solution, so it may be meant for staff.")
        if self._disguise:
            return _("It was zipped with data that is disguised, and may say where that comes from.")
        if _FOR_STAFF.search(file.name.casefold()):
            return _("It was zipped with the data, and its name suggests that it is meant for staff.")
        return ""

    @cached_property
    def _labels(self) -> list[tuple[Competition, HiddenLabels]]:
        """A file that one round hands out is known in the later ones."""
        at_stake = [self.competition, *later_drafts(self.competition)]
        return [
            (each, HiddenLabels(_student_tables(each.scoring.dataset), solution_of(each.scoring)))
            for each in at_stake
            if each.scoring.dataset.is_ready and not each.solution_released_at
        ]

    @cached_property
    def _disguise(self) -> Disguise | None:
        if not self.dataset.disguise_key:  # it outlasts the solution, as a clone has the same one
            return None
        plan = Plan.of(self.scoring)
        originals = read_sources(
            plan.sources, settings.LIMITS, readings=readings_of(plan.sources, plan.recipe)
        )
        return Disguise(list(originals.values()), _student_tables(self.dataset))


def _student_tables(dataset: Dataset) -> StudentTables:
    train, test = (handed_out(dataset, name) for name in (TRAIN_FILE, TEST_FILE))
    return StudentTables(train, test, dataset.task.id_column, dataset.structure)


def unchecked_files() -> QuerySet[ExtraFile]:
    """Those whose competition has other data or another solution by now."""
    ready = ExtraFile.objects.filter(competition__current_scoring__dataset__task_json__isnull=False)
    return ready.exclude(checked_under=F("competition__current_scoring"))


@receiver(data_prepared)
def check_earlier_drafts_again(competition: Competition, **_signal: object) -> None:
    """The files of the drafts before a round have yet to be checked against its new labels."""
    if round_ := round_of(competition):
        drafts = earlier_rounds(round_).filter(competition__published_at=None).values("competition")
        ExtraFile.objects.filter(competition__in=drafts).update(checked_under=None)


@receiver(post_save, sender=Round)
def check_again_for_new_round(instance: Round, created: bool, raw: bool, **_signal: object) -> None:
    if created and not raw:
        check_earlier_drafts_again(instance.competition)


def check_files(competition: Competition) -> None:
    check = FileCheck(competition)
    for file in unchecked_files().filter(competition=competition):
        try:
            check.run(file)
        except DamagedFile as damage:
            file.problem, file.needs_approval = str(damage), False
        # Unless the file was replaced or approved meanwhile, or the data prepared again.
        ExtraFile.objects.filter(
            pk=file.pk, key=file.key, came_with=file.came_with, competition__current_scoring=check.scoring
        ).update(**{name: getattr(file, name) for name in _FINDINGS})


def check_files_if_small(competition: Competition) -> bool:
    """Whether all are checked now. What would take over a second or so is left to a job."""
    sizes = list(unchecked_files().filter(competition=competition).values_list("size", flat=True))
    if sizes and _is_small(competition.scoring, sizes):
        check_files(competition)
        return True
    return not sizes


def require_checked(competition: Competition) -> None:
    lacks_later_labels = competition.extra_files.exists() and any(
        not dataset.is_ready and is_running(dataset.job)
        for dataset in (each.scoring.dataset for each in later_drafts(competition))
    )
    if lacks_later_labels or not check_files_if_small(competition):
        raise NotReady(_("The extra files are still being checked. Try again in a moment."))


def _is_small(scoring: Scoring, sizes: Iterable[int]) -> bool:
    data_bytes = sum(file["size"] for file in scoring.dataset.files.values())
    return bool(data_bytes + sum(sizes) <= 3 * SMALL_DATA.upload_bytes)
