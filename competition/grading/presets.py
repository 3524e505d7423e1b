"""Ready-made schemes to start from. Each is out of 100, and works as it is."""

from typing import Any, NamedTuple

from competition.baselines.queries import suitable_baselines, wanted_names
from competition.grading.baselines import resolved
from competition.grading.scheme import Scheme
from competition.handins.queries import hand_ins_of
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import SubjectAccess, first_competition, subject_of
from scoring.language import _

_HAND_IN_POINTS = 65
_MAX_HAND_INS = 10


class Preset(NamedTuple):
    name: str
    title: str
    purpose: str
    scheme: Scheme


def presets_for(access: SubjectAccess) -> list[Preset]:
    access.require_staff()
    subject, is_league = subject_of(access), isinstance(access, LeagueAccess)
    first = first_competition(subject)
    wanted = wanted_names(first) if first.scoring.dataset.is_ready else []
    models = suitable_baselines(first) if wanted else []
    fitted = {model.name for model in models} & set(wanted)
    ladder = (("seasonal_naive", "naive", "constant"), ("linear",), ("boosting", "forest"))
    steps = [found[0] for rung in ladder if (found := [name for name in rung if name in fitted])] or [
        "constant"
    ]
    shares = (0.7, 0.85, 1)[-len(steps) :]
    tiers = [{"baseline": {"name": name}, "share": share} for name, share in zip(steps, shares, strict=True)]
    passing = {"kind": "tiers", "title": _("Baseline"), "tiers": [tiers[0] | {"share": 1}], "floor": 0.5}
    curve = {"kind": "curve", "title": _("Score")}
    top = {"kind": "bands", "title": _("Top three"), "bands": [{"up_to": 3, "share": 1}], "floor": 0}
    hand_ins = [(one.title, one.pk) for one in hand_ins_of(subject)][:_MAX_HAND_INS]
    named: list[tuple[str, int | None]] = [*hand_ins] or ([] if is_league else [(_("Report"), None)])
    marked = [
        {"kind": "report", "title": title, "hand_in": pk, "points": _HAND_IN_POINTS // len(named)}
        for title, pk in named
    ]
    rest = 100 - _HAND_IN_POINTS // max(len(named), 1) * len(named)
    taken = {title.casefold() for title, _pk in named}
    score_title = next(one for one in (_("Score"), _("Leaderboard"), "—") if one.casefold() not in taken)

    def preset(name: str, title: str, purpose: str, *parts: dict[str, Any]) -> Preset:
        return Preset(name, title, purpose, resolved(Scheme.model_validate({"parts": parts}), first))

    presets = [
        preset(
            "baselines",
            _("Beat the baselines"),
            _("Everyone can earn full points, and nobody's grade depends on a classmate's score."),
            {"kind": "tiers", "title": _("Baselines"), "points": 100, "tiers": tiers, "floor": 0.5},
        ),
        preset(
            "curve",
            _("On a curve"),
            _("From 60% at the class's 10th percentile to 100% at its 90th."),
            curve | {"points": 100},
        ),
        preset(
            "bonus",
            _("Pass, with a bonus for the top"),
            _("Half for submitting, all for beating a simple baseline, and 5 more for the first three."),
            passing | {"points": 100},
            top | {"points": 5, "is_bonus": True},
        ),
    ]
    if marked:
        purpose = _("About a third for the score, on a curve, and the rest for marked hand-ins.")
        score = curve | {"title": score_title, "points": rest}
        presets.append(preset("project", _("Score and hand-ins"), purpose, score, *marked))
    return presets
