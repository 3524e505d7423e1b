"""The parts of a competition's file that are set once its draft exists."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from competition.baselines.models import BaselineChoice
from competition.grading.actions import save_scheme
from competition.grading.scheme import Scheme
from competition.handins.actions import add_hand_in
from competition.hosting.access import Access
from competition.hosting.drafts import require_draft
from competition.hosting.models import Competition
from competition.team_rules.window import change_team_rules
from scoring.baselines import get_baseline
from scoring.faults import Fault
from scoring.language import _


def complete_draft(
    access: Access,
    team_rules: Mapping[str, Any],
    baselines: Mapping[str, Mapping[str, Any]],
    hand_ins: Iterable[Mapping[str, Any]],
    scheme: Scheme,
) -> None:
    """If any of it is refused, the draft is deleted, so that the mended file doesn't make a second."""
    require_draft(access)
    competition = access.competition
    with deleted_if_refused(access):
        change_team_rules(access, **team_rules)
        for name, choice in baselines.items():
            BaselineChoice.objects.create(competition=competition, name=get_baseline(name).name, **choice)
        for values in hand_ins:
            add_hand_in(access, values)
        save_scheme(access, scheme)


@contextmanager
def deleted_if_refused(access: Access) -> Iterator[None]:
    competition = access.competition
    try:
        yield
    except Exception:
        access.log(
            _(
                "Deleted the draft “{competition}”, as part of its file was refused.",
                competition=competition.title,
            )
        )
        competition.delete()
        raise


def doubts_about(access: Access) -> Iterator[Fault]:
    """What suggests that the file is last term's, or was sent twice."""
    competition = access.competition
    if competition.deadline <= timezone.now():
        yield Fault(
            "deadline_passed",
            _(
                "The file's deadline has passed, so this draft is closed, and a reveal time that has passed "
                "was left out. Change the times in its settings, or create it again with "
                "`--shift-days`."
            ),
        )
    namesakes = Competition.objects.filter(course=access.course, title=competition.title)
    if other := namesakes.exclude(pk=competition.pk).first():
        yield Fault(
            "same_title",
            _(
                "The course already has “{other}” ({slug}), which is unchanged.",
                other=other.title,
                slug=other.slug,
            ),
        )
