"""Asking for baselines to be fitted, hiding them and removing them.

Pages and the API fit and remove through `grading.baseline_changes`, which knows what grades depend on.
"""

from collections.abc import Collection

from competition.baselines.models import BaselineChoice, Fit
from competition.baselines.queries import choices_of, fits_of, goal_of, suitable_baselines, wanted_names
from competition.baselines.tasks import fit_and_submit
from competition.core.jobs import start_job
from competition.core.leases import due
from competition.core.models import Job, Status
from competition.core.refusals import Invalid
from competition.hosting.access import Access
from competition.hosting.locking import locked, mark_changed
from competition.hosting.models import Competition
from competition.hosting.queries import require_scorable
from competition.submissions.actions import show_on_board
from competition.submissions.models import Submission
from competition.submissions.results import save_results, unscored
from scoring.baselines import get_baseline
from scoring.language import _

DEFAULT_SECONDS = 20
# Other heavy work waits for the fit in hand, so no budget may be long.
MIN_SECONDS, MAX_SECONDS = 1, 120
# A fit does all its work however long that takes, so its time limit allows for a slow or busy machine, and
# for reading a large table.
_MAX_SLOWDOWN, _SPARE_SECONDS = 10, 180
_OUTDATED = _("It was fitted before a correction, and has no score until it is fitted again.")


def fit_baselines(
    access: Access,
    names: Collection[str] | None = None,
    *,
    seconds: int = DEFAULT_SECONDS,
    shown: bool | None = None,
) -> list[str]:
    """Starts fits of those named, or of all that lack an up-to-date one. `shown` is for new ones.

    Gives the titles of the ones that were started: one that is already under way is left to finish.
    """
    access.require_staff()
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise Invalid(
            _(
                "The time budget must be from {least} to {most} seconds.",
                least=MIN_SECONDS,
                most=MAX_SECONDS,
            ),
            "seconds",
        )
    competition = access.competition
    with locked(competition):
        require_scorable(access)
        goal, offered = goal_of(competition.scoring), suitable_baselines(competition)
        for baseline in map(get_baseline, names or ()):
            if baseline not in offered:
                raise Invalid(
                    _("{baseline} doesn't suit this task. Choose another.", baseline=baseline.title),
                    "unsuitable_baseline",
                )
        fits, titles = fits_of(competition), []
        for baseline in offered:
            fit = fits.get(baseline.name)
            asked = baseline.name in names if names is not None else not (fit and fit.is_current)
            if asked and not (fit and fit.is_under_way):
                visibility = {} if shown is None or (fit and fit.submission_id) else {"shown": shown}
                _start(_choose(competition, baseline.name, wanted=True, seconds=seconds, **visibility))
                titles.append(baseline.title_for(goal))
        if titles:
            access.log(
                _(
                    "Started fitting baselines, with {seconds} s for each: {titles}.",
                    seconds=seconds,
                    titles=", ".join(titles),
                )
            )
    return titles


def refit_stale(access: Access) -> list[str]:
    """Refits those fitted before a correction of the metric, each with the budget that it had."""
    access.require_staff()
    competition, titles = access.competition, []
    with locked(competition):
        fits, choices = fits_of(competition), choices_of(competition)
        for baseline in suitable_baselines(competition) if fits else []:
            fit = fits.get(baseline.name)
            if fit and fit.submission_id and not fit.is_current:
                titles += fit_baselines(access, [fit.name], seconds=choices[fit.name].seconds)
    return titles


def follow_correction(access: Access) -> None:
    """Unscores and refits the baselines that a correction has made stale.

    Call in the transaction that puts it in force. A fit for another metric or positive class answers another
    question, so it has no score until it is fitted again.
    """
    competition = access.competition
    stale = [fit.submission for fit in fits_of(competition).values() if fit.submission and not fit.is_current]
    rows = Submission.objects.filter(pk__in=[submission.pk for submission in stale])
    rows.update(status=Status.DONE, lease_until=None)  # a worker that is scoring one loses its claim
    save_results([unscored(submission, competition.scoring, _OUTDATED) for submission in stale])
    refit_stale(access)


def fit_chosen(access: Access) -> None:
    """Queues fits of the defaults and earlier choices that have none yet, for publishing."""
    access.require_staff()
    competition = access.competition
    with locked(competition):
        missing = set(wanted_names(competition)) - set(fits_of(competition))
        for baseline in suitable_baselines(competition):
            if baseline.name in missing:
                _start(_choose(competition, baseline.name))


def remove_baseline(access: Access, name: str) -> None:
    """Stops or deletes its fit, and keeps publishing from making another."""
    access.require_staff()
    competition, baseline = access.competition, get_baseline(name)
    with locked(competition):
        _choose(competition, name, wanted=False)
        if fit := fits_of(competition).get(name):
            due(Job).filter(pk=fit.job_id or 0, attempt=0).delete()
            fit.delete()
            if fit.submission:
                fit.submission.delete()
                mark_changed(competition)
        access.log(_("Removed the baseline “{baseline}”.", baseline=baseline.title))


def show_baseline(access: Access, submission_id: int, shown: bool) -> None:
    """Shows or hides a baseline, fitted or uploaded."""
    competition = access.competition
    with locked(competition):
        show_on_board(access, submission_id, shown)
        if fit := Fit.objects.filter(submission=submission_id).first():
            _choose(competition, fit.name, shown=shown)


def copy_choices(source_access: Access, target_access: Access) -> None:
    """Has the same models, shown or hidden alike, fitted when the target is published."""
    source_access.require_staff()
    target_access.require_staff()
    fits = fits_of(source_access.competition)
    for name, choice in choices_of(source_access.competition).items():
        submission = fits[name].submission if name in fits else None
        shown = submission.on_board if submission else choice.shown
        _choose(target_access.competition, name, wanted=choice.wanted, seconds=choice.seconds, shown=shown)


def _choose(competition: Competition, name: str, **fields: object) -> BaselineChoice:
    return BaselineChoice.objects.update_or_create(
        competition=competition,
        name=name,
        defaults=fields,
        create_defaults={"seconds": DEFAULT_SECONDS, **fields},
    )[0]


def _start(choice: BaselineChoice) -> None:
    """Queues a fit as a job of its own, so that work that someone waits for can go between two fits."""
    competition = choice.competition
    job = start_job(
        fit_and_submit, time_limit=_MAX_SLOWDOWN * choice.seconds + _SPARE_SECONDS, seconds=choice.seconds
    )
    Fit.objects.update_or_create(
        competition=competition,
        name=choice.name,
        defaults={"job": job, "dataset": competition.scoring.dataset},
    )
