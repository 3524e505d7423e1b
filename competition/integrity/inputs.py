"""What a check rests on, and so what makes its result out of date."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple, Self

from competition.baselines.queries import fits_of
from competition.hosting.models import Competition
from competition.submissions.models import Purpose


class CheckedEntry(NamedTuple):
    submission: int
    team: int
    author: int
    alone: bool


@dataclass(frozen=True)
class CheckInputs:
    """What a check reads. It includes invalidated entries: acting on a finding must not hide its evidence."""

    scoring: int
    entries: list[CheckedEntry]
    shown: list[int]  # baselines that are everyone's
    fitted: list[int]  # and those that Podium fitted, shown or not: what honest work can reach

    @classmethod
    def of(cls, competition: Competition) -> Self:
        submissions = competition.submissions.order_by("pk")
        entries = submissions.entries().values_list("pk", "team", "author", "sent_alone")
        baselines = submissions.valid().filter(purpose=Purpose.BASELINE).values_list("pk", flat=True)
        fitted = [fit.submission_id for fit in fits_of(competition).values() if fit.submission_id]
        return cls(
            competition.scoring.pk,
            list(map(CheckedEntry._make, entries)),
            list(baselines.filter(on_board=True)),
            list(baselines.filter(pk__in=fitted)),
        )

    @property
    def digest(self) -> str:
        places = [(sent.submission, sent.team) for sent in self.entries]
        return hashlib.sha256(repr((self.scoring, places, self.shown, self.fitted)).encode()).hexdigest()
