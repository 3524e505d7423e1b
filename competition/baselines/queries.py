"""Reading which baselines suit a competition, are wanted and have been fitted."""

from dataclasses import replace

from competition.baselines.models import BaselineChoice, Fit
from competition.hosting.models import Competition, Scoring
from competition.hosting.weighting import training_weights
from scoring.baselines import BASELINES, Baseline, Goal


def goal_of(scoring: Scoring) -> Goal:
    dataset = scoring.dataset
    structure = replace(dataset.structure, weight_column=training_weights(scoring))
    return Goal(dataset.task, scoring.metric, structure, tuple(column["name"] for column in dataset.columns))


def suitable_baselines(competition: Competition) -> list[Baseline]:
    goal = goal_of(competition.scoring)
    return [baseline for baseline in BASELINES.values() if baseline.is_offered(goal)]


def choices_of(competition: Competition) -> dict[str, BaselineChoice]:
    return {choice.name: choice for choice in BaselineChoice.objects.filter(competition=competition)}


def wanted_names(competition: Competition) -> list[str]:
    """The standard models that are fitted, or that publishing will fit if they suit the task."""
    choices, scoring = choices_of(competition), competition.scoring
    goal = goal_of(scoring) if scoring.dataset.is_ready else None
    return [
        name
        for name, model in BASELINES.items()
        if (choices[name].wanted if name in choices else model.is_default(goal))
    ]


def fits_of(competition: Competition) -> dict[str, Fit]:
    fits = Fit.objects.filter(competition=competition).select_related("job", "submission")
    for fit in fits:
        fit.competition = competition
    return {fit.name: fit for fit in fits}
