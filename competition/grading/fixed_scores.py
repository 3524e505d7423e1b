"""A tier's fixed score means something only in the metric that it was typed for."""

import json

from competition.grading.models import StoredScheme
from competition.grading.scheme import Scheme, TierRule
from competition.leagues.models import League, RankBy
from competition.leagues.subjects import Subject, first_competition, owned_by
from scoring.language import _


def score_unit(subject: Subject) -> str:
    """What a score is measured in now."""
    if isinstance(subject, League) and subject.rank_by != RankBy.SCORE:
        return subject.rank_by
    scoring = first_competition(subject).scoring
    return json.dumps([scoring.metric_name, scoring.parameters], sort_keys=True)


def confirm_score_unit(subject: Subject) -> None:
    StoredScheme.objects.filter(**owned_by(subject)).update(score_unit=score_unit(subject))


def fixed_score_problems(scheme: Scheme, subject: Subject) -> list[str]:
    tiers = (tier for part in scheme.parts if isinstance(part, TierRule) for tier in part.tiers)
    if all(tier.baseline for tier in tiers):
        return []
    if not StoredScheme.objects.filter(**owned_by(subject)).exclude(score_unit__in=("", score_unit(subject))):
        return []
    return [
        _("The metric has changed since the scheme was saved. Check its fixed scores, and save it again.")
    ]
