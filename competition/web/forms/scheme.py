"""The scheme's editor: a list of parts that lives in the page until it is saved."""

from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import Any

from django.http import QueryDict
from pydantic import ValidationError

from competition.baselines.queries import suitable_baselines
from competition.core.refusals import Invalid
from competition.core.storage import key_of
from competition.grading import scheme
from competition.grading.baselines import Baselines
from competition.grading.presets import Preset, presets_for
from competition.grading.queries import scheme_of
from competition.grading.scheme import BaselineName, Part, Scheme
from competition.handins.queries import hand_ins_of
from competition.leagues.access import LeagueAccess
from competition.leagues.subjects import (
    SubjectAccess,
    first_competition,
    subject_of,
)
from competition.web.forms.scheme_parts import PART_FORMS, CapForm, PartForm, SchemeContext, baseline_value
from scoring.baselines import BASELINES
from scoring.language import _

_LEAGUE_KINDS = ("tiers", "line", "curve", "mean_and_spread", "bands", "taking_part", "report")
_SHARES = ("share", "floor", "at_", "mean", "spread")


class SchemeEditor:
    """The forms of a scheme's parts, and the scheme that they make. It has `errors`, as a form does."""

    def __init__(self, access: SubjectAccess, posted: QueryDict | None) -> None:
        subject, self.is_league = subject_of(access), isinstance(access, LeagueAccess)
        self.competition, self.zone = first_competition(subject), access.course.zone
        stored, baselines = scheme_of(subject), Baselines(self.competition)
        self.saved = stored.with_baselines(baselines.resolve)
        self.version = key_of(stored.model_dump_json().encode())
        self.shown_version = posted.get("shown_version", self.version) if posted else self.version
        self.is_stale = False
        self.hand_ins = {one.pk: one.title for one in hand_ins_of(subject)}
        self.offered = self._offered_baselines(baselines)
        self.context = self._context({ref: baselines.resolve(ref) for ref in stored.baselines})
        self.parts: list[PartForm] = []
        self.problems: list[str] = []
        self.scheme: Scheme | None = None
        self.access = access
        self.cap = CapForm({"cap": self._typed("cap", stored.cap)} if posted is None else posted)
        if posted is None:
            for part in self.saved.parts:
                self._append(part)
        else:
            self._read(posted)
        self._validate()

    @property
    def errors(self) -> bool:
        return self.scheme is None or self.is_stale

    def notice_other_change(self) -> bool:
        """Whether saving would undo a change made since the page was shown. It is said only once."""
        self.is_stale = self.shown_version != self.version and self.scheme != self.saved
        self.shown_version = self.version
        return self.is_stale

    @property
    def kinds(self) -> dict[str, type[PartForm]]:
        """Those that can still be added."""
        if len(self.parts) >= scheme.MAX_PARTS:
            return {}
        if self.is_league:
            return {kind: PART_FORMS[kind] for kind in _LEAGUE_KINDS if kind != "report" or self.hand_ins}
        return PART_FORMS

    @property
    def presets(self) -> list[Preset]:
        """Offered while there is no part."""
        return [] if self.parts else presets_for(self.access)

    def _read(self, posted: QueryDict) -> None:
        for entry in list(dict.fromkeys(posted.getlist("part")))[: scheme.MAX_PARTS]:
            prefix, _space, kind = entry.partition(" ")
            if kind not in (_LEAGUE_KINDS if self.is_league else PART_FORMS) or not prefix.isalnum():
                raise Invalid(_("The form names a kind of part that doesn't exist. Reload the page."))
            if prefix != posted.get("remove"):
                self.parts.append(PART_FORMS[kind](posted, prefix, self.context))
        if "preset" in posted:
            for part in (
                part for one in self.presets if one.name == posted["preset"] for part in one.scheme.parts
            ):
                self._append(part)
        if "add" in posted and (kind := posted.get("kind", "")) in self.kinds:
            self._append(self._starter(kind))

    def _validate(self) -> None:
        validity = [form.is_valid() for form in (*self.parts, self.cap)]
        try:
            if all(validity):
                self.scheme = Scheme(
                    parts=[form.part for form in self.parts if form.part], **self.cap.cleaned_data
                )
        except ValidationError as error:
            self.problems = [f"{fault['msg']}." for fault in error.errors()]

    def _append(self, part: Part) -> None:
        taken = {form.prefix for form in self.parts}
        prefix = next(f"p{number}" for number in count() if f"p{number}" not in taken)
        typed = {f"{prefix}-{name}": self._typed(name, value) for name, value in _flattened(part)}
        self.parts.append(PART_FORMS[part.kind](typed, prefix, self.context))

    def _typed(self, name: str, value: Any) -> str:
        match value:
            case None | False:
                return ""
            case BaselineName():
                return baseline_value(value)
            case datetime():
                return f"{value.astimezone(self.zone):%Y-%m-%dT%H:%M}"
            case float():
                return f"{value * 100 if name.startswith(_SHARES) else value:.15g}"
            case _:
                return str(value)

    def _offered_baselines(self, baselines: Baselines) -> dict[BaselineName, str]:
        titles = [baseline.title for baseline in baselines.valid]
        offered = {
            one.ref: one.title
            + (" " + _("(no. {number})", number=one.id) if titles.count(one.title) > 1 else "")
            + ("" if one.on_board else " " + _("(hidden)"))
            for one in baselines.valid
            if one.name or not self.is_league
        }
        is_ready = self.competition.scoring.dataset.is_ready
        for model in suitable_baselines(self.competition) if is_ready else BASELINES.values():
            ref = baselines.resolve(BaselineName(name=model.name))
            if not ref.submission:
                offered[ref] = _("{title} (not fitted yet)", title=ref.title)
        return offered

    def _context(self, in_use: dict[BaselineName, BaselineName]) -> SchemeContext:
        """What the parts' fields need. `in_use` has each stored reference, with what it means now."""
        missing = {
            ref: _("{title} (not available)", title=ref.title)
            for ref in in_use.values()
            if ref not in self.offered
        }
        arrived = {baseline_value(stored): baseline_value(ref) for stored, ref in in_use.items()}
        times = {
            self._typed(name, value): value
            for part in self.saved.parts
            for name, value in _flattened(part)
            if isinstance(value, datetime)
        }
        return SchemeContext(self.offered | missing, arrived, self.zone, times, self.is_league, self.hand_ins)

    def _starter(self, kind: str) -> Part:
        """A part that works as it is, to be adjusted."""
        form, baseline = PART_FORMS[kind], next(iter(self.offered))
        tiers = {"tiers": [{"baseline": baseline, "share": 1}], "floor": 0.5}
        line = {"baseline": baseline, "at_baseline": 0.6, "floor": 0.3}
        bands = [{"up_to": 20, "share": 1}, {"up_to": 50, "share": 0.85}, {"up_to": 80, "share": 0.7}]
        solo: dict[str, Any] = {"until": self.competition.merge_opens_at}
        graded = {str(other["hand_in"].value()) for other in self.parts if other.model is scheme.Marked}
        ungraded = next((pk for pk in self.hand_ins if str(pk) not in graded), None)
        starters: dict[str, tuple[str, int, dict[str, Any]]] = {
            "tiers": (_("Baselines"), 30, tiers),
            "line": (_("Score"), 40, line),
            "curve": (_("Curve"), 40, {}),
            "mean_and_spread": (_("Curve"), 40, {"floor": 0.5}),
            "bands": (_("Rank"), 20, {"bands": bands, "in_percent": True}),
            "solo_tiers": (_("Solo baselines"), 20, tiers | solo),
            "solo_line": (_("Solo score"), 20, line | solo),
            "taking_part": (_("Taking part"), 10, {"dates": [{"by": self.competition.deadline}]}),
            "report": (self.hand_ins.get(ungraded or 0, _("Report")), 30, {"hand_in": ungraded}),
        }
        title, points, values = starters[kind]
        taken = {str(other["title"].value()).casefold() for other in self.parts}
        titles = (title if number == 1 else f"{title} {number}" for number in count(1))
        title = next(title for title in titles if title.casefold() not in taken)
        return form.model.model_validate({"title": title, "points": points, **values})


def _flattened(part: Part) -> Iterator[tuple[str, Any]]:
    """A part's values under the names of its form's fields."""
    for name, value in part:
        if isinstance(value, list):
            yield from ((f"{column}_{row}", cell) for row, step in enumerate(value) for column, cell in step)
        else:
            yield name, value
