"""Refitting, removing and invalidating baselines. Where grades depend on one, it takes `confirmed`."""

from collections.abc import Collection

from competition.baselines import actions as baseline_actions
from competition.baselines.queries import fits_of
from competition.core.refusals import NotReady
from competition.grading.actions import pin_baselines
from competition.grading.baselines import Baselines
from competition.grading.queries import release_of, scheme_of
from competition.grading.scheme import BaselineName
from competition.hosting.access import Access
from competition.hosting.locking import locked
from competition.leagues.queries import round_of
from competition.leagues.results import baseline_name
from competition.submissions import actions as submission_actions
from competition.submissions.queries import submission_in
from scoring.language import _


def fit_baselines(
    access: Access,
    names: Collection[str] | None = None,
    *,
    seconds: int,
    shown: bool | None = None,
    confirmed: bool = False,
) -> list[str]:
    """Starts fits, and returns their titles. Only a baseline that has a score now can move grades."""
    access.require_staff()
    with locked(access.competition):
        fits = [fit for name, fit in fits_of(access.competition).items() if name in (names or ())]
        replaced = {fit.name for fit in fits if fit.is_current and not fit.is_under_way}
        started = baseline_actions.fit_baselines(access, names, seconds=seconds, shown=shown)
        effect = _("A new fit can score differently, and so move them.")
        _confirm(access, _grade_warnings(access, effect, names=replaced), confirmed)
    return started


def remove_baseline(access: Access, name: str, *, confirmed: bool = False) -> None:
    access.require_staff()
    with locked(access.competition):
        _confirm(access, removal_warnings(access, name), confirmed)
        pin_baselines(access)
        baseline_actions.remove_baseline(access, name)


def invalidate(access: Access, submission_id: int, reason: str, *, confirmed: bool = False) -> None:
    """Invalidates any submission: a team's, or a baseline."""
    access.require_staff()
    if submission_in(access, submission_id).team_id:
        submission_actions.invalidate(access, submission_id, reason)
        return
    with locked(access.competition):
        warnings = invalidation_warnings(access, submission_id)
        pin_baselines(access)
        submission_actions.invalidate(access, submission_id, reason)
        _confirm(access, warnings, confirmed)


def reinstate(access: Access, submission_id: int) -> None:
    access.require_staff()
    if submission_in(access, submission_id).team_id:
        submission_actions.reinstate(access, submission_id)
        return
    with locked(access.competition):
        pin_baselines(access)
        submission_actions.reinstate(access, submission_id)


def removal_warnings(access: Access, name: str) -> list[str]:
    effect = _("They can't be worked out until it is fitted again, or the scheme has another.")
    return _grade_warnings(access, effect, names={name} & set(fits_of(access.competition)))


def invalidation_warnings(access: Access, submission_id: int) -> list[str]:
    if submission_in(access, submission_id).invalidated_reason:
        return []
    effect = _("They can't be worked out until it is reinstated, or the scheme has another.")
    return _grade_warnings(access, effect, numbers={submission_id})


def graded_against(access: Access) -> list[BaselineName]:
    """The baselines that its grades or its league's depend on. A draft has no grades."""
    access.require_staff()
    competition = access.competition
    if not competition.published_at:
        return []
    refs = scheme_of(competition).baselines
    if (own := round_of(competition)) and (scheme := scheme_of(own.league)).parts:
        names = [baseline_name(own.league, fits_of(competition))] if own.league.uses_baseline else []
        refs += [BaselineName(name=name) for name in (*names, *(ref.name for ref in scheme.baselines))]
    return list(dict.fromkeys(map(Baselines(competition).resolve, refs))) if refs else []


def _grade_warnings(
    access: Access, effect: str, *, names: Collection[str] = (), numbers: Collection[int] = ()
) -> list[str]:
    """What a change does to grades. They name no score or student, as the page may be projected."""
    warnings = [
        _("Grades depend on “{title}”. {effect}", title=ref.title, effect=effect)
        for ref in graded_against(access)
        if ref.name in names or ref.submission in numbers
    ]
    if warnings and release_of(access.competition):
        warnings.append(_("Students keep their released grades until an instructor releases them again."))
    return warnings


def _confirm(access: Access, warnings: list[str], confirmed: bool) -> None:
    """Refuses unconfirmed warnings. Call it under the lock: a refusal rolls the change back."""
    if warnings and not confirmed:
        raise NotReady(" ".join(warnings), "needs_confirming")
    if warnings:
        access.log(_("Went ahead after this warning: {warning}", warning=" ".join(warnings)))
