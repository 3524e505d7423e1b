"""Finding the baselines that a scheme refers to."""

from functools import cached_property
from itertools import count
from typing import NamedTuple

from competition.baselines.queries import fits_of, goal_of, wanted_names
from competition.core.models import Status
from competition.core.refusals import Invalid, NotReady
from competition.grading.scheme import BaselineName, Scheme
from competition.hosting.models import Competition
from competition.submissions.models import Purpose
from scoring.baselines import BASELINES
from scoring.language import _


class SchemeBaseline(NamedTuple):
    id: int
    title: str
    name: str | None  # None for one that staff uploaded
    status: str
    on_board: bool
    is_invalidated: bool

    @property
    def ref(self) -> BaselineName:
        return BaselineName(title=self.title, submission=self.id, name=self.name)


class Baselines:
    """A competition's baselines as they are now, oldest first."""

    def __init__(self, competition: Competition) -> None:
        self.competition, self.fits = competition, fits_of(competition)
        names = {fit.submission_id: name for name, fit in self.fits.items()}
        rows = competition.submissions.filter(
            purpose=Purpose.BASELINE, dataset=competition.scoring.dataset_id
        ).values_list("pk", "description", "filename", "status", "on_board", "invalidated_reason")
        self.all = [
            SchemeBaseline(
                pk, (description or filename).strip(), names.get(pk), status, on_board, bool(reason)
            )
            for pk, description, filename, status, on_board, reason in rows.order_by("pk")
        ]
        self.valid = [baseline for baseline in self.all if not baseline.is_invalidated]

    @cached_property
    def model_titles(self) -> dict[str, str]:
        """What each standard model is called here, by its name."""
        scoring = self.competition.scoring
        return {
            name: model.title_for(goal_of(scoring)) if scoring.dataset.is_ready else model.title
            for name, model in BASELINES.items()
        }

    def resolve(self, ref: BaselineName) -> BaselineName:
        """A saved reference with today's title and number."""
        if found := self._look_up(ref):
            return found.ref
        if ref.name:
            return BaselineName(title=self.model_titles[ref.name], name=ref.name)
        return BaselineName(title=ref.title, awaits_upload=ref.is_upload)

    def identify(self, given: BaselineName, saved: Scheme) -> BaselineName:
        """The reference to save for what a user gave, which may be no more than a title."""
        if numbered := [one for one in self.all if one.id == given.submission]:
            return numbered[0].ref
        if given.name and not self._is_retitled(given):
            return self.resolve(given)
        if not given.title:
            raise Invalid(
                _(
                    "The competition has no baseline with the number {submission}.",
                    submission=given.submission,
                ),
                "baseline",
            )
        ref = BaselineName(title=given.title, awaits_upload=given.awaits_upload)
        namesakes = self._namesakes(ref)
        if len(namesakes) > 1:
            in_use = [self._look_up(one) for one in saved.baselines]
            if len(namesakes := [one for one in namesakes if one in in_use]) != 1:
                raise Invalid(
                    _("Several baselines have the title “{title}”. Give the number of one.", title=ref.title),
                    "baseline",
                )
        if namesakes:
            return namesakes[0].ref
        for name in [] if ref.awaits_upload else wanted_names(self.competition):
            # Exports from 0.1.0 say OLS for the linear model of any number, whatever its loss or weights.
            if self.model_titles[name] == ref.title or (name, ref.title) == ("linear", "OLS"):
                return self.resolve(BaselineName(name=name))
        return ref

    def find_scored(self, ref: BaselineName) -> SchemeBaseline:
        """The baseline, or else a refusal that says why grades can't rest on it now."""
        found, fit, title = self._look_up(ref), self.fits.get(ref.name or ""), self.resolve(ref).title
        if fit and fit.is_under_way:
            message = _("The baseline “{title}” is being fitted.", title=title)
        elif not found and ref.name:
            message = _("The baseline “{title}” isn't fitted. Fit it, or choose another.", title=title)
        elif not found:
            message = _(
                "The baseline “{title}” doesn't exist yet. Upload one with this description, or choose "
                "another.",
                title=title,
            )
        elif found.is_invalidated:
            message = _(
                "The baseline “{title}” was invalidated. Reinstate it, or choose another.", title=title
            )
        elif found.status == Status.PENDING:
            message = _("The baseline “{title}” is still being scored.", title=title)
        elif found.status == Status.FAILED:
            message = _(
                "The baseline “{title}” could not be scored. Retry it, or choose another.", title=title
            )
        else:
            return found
        raise NotReady(message)

    def _look_up(self, ref: BaselineName) -> SchemeBaseline | None:
        """Finds the baseline. A title counts only for an upload that is awaited, or went with old data."""
        if ref.name:
            found = [one for one in self.all if one.name == ref.name]
        else:
            found = [one for one in self.all if one.id == ref.submission] or self._namesakes(ref)
        return found[0] if found else None

    def _namesakes(self, ref: BaselineName) -> list[SchemeBaseline]:
        return [one for one in self.valid if one.title == ref.title and not (ref.is_upload and one.name)]

    def _is_retitled(self, given: BaselineName) -> bool:
        """Whether a program read a scheme, put in another baseline's title, and left the name as it was."""
        titles = {*self.model_titles.values(), *(one.title for one in self.valid)}
        return given.title in titles - {self.resolve(given).title}


def resolved(scheme: Scheme, competition: Competition) -> Scheme:
    """The scheme with its baselines' present titles and numbers."""
    return scheme.with_baselines(Baselines(competition).resolve) if scheme.baselines else scheme


def portable(scheme: Scheme, competition: Competition) -> Scheme:
    """The scheme for a clone or an export, where numbers mean nothing and uploads must be made again."""
    scheme, titles = resolved(scheme, competition), dict[BaselineName, str]()

    def carried(ref: BaselineName) -> BaselineName:
        if not ref.is_upload:
            return BaselineName(title=ref.title, name=ref.name)
        # Two uploads of one title must not become one.
        candidates = (f"{ref.title[:490]} ({number})" if number > 1 else ref.title for number in count(1))
        if ref not in titles:
            titles[ref] = next(title for title in candidates if title not in titles.values())
        return BaselineName(title=titles[ref], awaits_upload=True)

    return scheme.with_baselines(carried)
