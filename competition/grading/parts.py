"""Applying one part of a scheme to the whole class."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from django.utils import timezone

from competition.core.refusals import NotReady
from competition.grading import curves, formulas
from competition.grading.evidence import CountedSubmission, GradedStudent, GradingEvidence
from competition.grading.scheme import (
    Bands,
    BaselineName,
    BoardRule,
    Curve,
    LineRule,
    Marked,
    MeanAndSpread,
    Part,
    Solo,
    TakingPart,
    Tier,
    TierRule,
    WeightedPart,
)
from competition.grading.wording import BOARD_NAMES, late_cost, percent
from competition.handins.parties import Party
from competition.hosting.models import Competition
from competition.hosting.timeline import late_share
from competition.leaderboards.boards import BoardKind, board
from competition.leaderboards.ranks import ranks_for
from scoring.language import _, ngettext
from scoring.rounding import SCORE_DIGITS, merge_ties, round_significant

_DIGITS = {BoardKind.PUBLIC: SCORE_DIGITS, BoardKind.PRIVATE: 8}
_MIN_TEAMS_FOR_CURVE = 6


class Award(NamedTuple):
    share: float | None  # None if it can't be worked out
    working: str
    grounds: tuple[str | int, ...] = ()  # what the working quotes, without Podium's words


_NOT_HANDED_IN = Award(0, _("Nothing was handed in."))
_NO_SCORE = Award(0, _("No submission counts for this part."))


@dataclass
class Assessment:
    """`awards` is by team, or by user if the part is personal. Problems stop a release; notes don't."""

    is_personal: bool = False
    is_own_work: bool = False  # so that a personal adjustment within the team leaves it alone
    awards: dict[int, Award] = field(default_factory=dict)
    otherwise: Award = _NO_SCORE
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    awaits_ranks: bool = False

    def award_of(self, student: GradedStudent) -> Award:
        return self.awards.get(student.user_id if self.is_personal else student.team_id, self.otherwise)


def assess(part: Part, evidence: GradingEvidence) -> Assessment:
    match part:
        case BoardRule() | Bands():
            return _ScoredPart(part, evidence).assess()
        case TakingPart():
            return _taking_part(part, evidence)
        case _:
            return _handed_in(part, evidence)


def require_board(
    part: WeightedPart, competition: Competition, refusal: Callable[[str, str], Exception]
) -> None:
    """Refuses a part that goes by a public board where there is none."""
    is_public = isinstance(part, BoardRule) and part.board is BoardKind.PUBLIC
    if is_public and not competition.scoring.has_public_board:
        message = _(
            "“{title}” goes by the public leaderboard, and there is none. Choose the private one.",
            title=part.title,
        )
        raise refusal(message, "no_public_board")


class _ScoredPart:
    def __init__(self, part: BoardRule | Bands, evidence: GradingEvidence) -> None:
        self.part, self.evidence, self.loss = part, evidence, evidence.loss
        self.board_kind = BoardKind.PRIVATE if isinstance(part, Bands) else part.board
        self.board_name = BOARD_NAMES[self.board_kind]
        self.result = Assessment(is_personal=isinstance(part, Solo), is_own_work=isinstance(part, Solo))
        self.counted = (
            evidence.solo_scores(self.board_kind, part.until)
            if isinstance(part, Solo)
            else evidence.team_scores(self.board_kind)
        )
        scores = {key: own.score for key, own in self.counted.items() if own.score is not None}
        self.scores = dict(zip(scores, merge_ties(scores.values()), strict=True))

    def assess(self) -> Assessment:
        try:
            require_board(self.part, self.evidence.competition, NotReady)
            match self.part:
                case TierRule():
                    awards = self._tiers(self.part)
                case LineRule():
                    awards = self._line(self.part)
                case Curve():
                    awards = self._curve(self.part)
                case MeanAndSpread():
                    awards = self._mean_and_spread(self.part)
                case Bands():
                    awards = self._bands(self.part)
        except NotReady as refusal:
            self.result.problems.append(str(refusal))
            awards = dict.fromkeys(self.scores, Award(None, str(refusal)))
        self.result.awards = {
            key: self._with_score(own, awards.get(key)) for key, own in self.counted.items()
        }
        return self.result

    def _with_score(self, own: CountedSubmission, award: Award | None) -> Award:
        if own.score is None or award is None:
            missing = _(
                "Submission {submission_id} has no {board} score in this metric.",
                submission_id=own.submission_id,
                board=self.board_name,
            )
            return Award(None, missing)
        if award.share is None:
            return award
        shown = self._format_score(own.score)
        score = self.evidence.score_in_words(own, shown, self.board_name)
        return Award(award.share, f"{score} {award.working}", (own.submission_id, shown, *award.grounds))

    def _format_score(self, score: float) -> str:
        digits = SCORE_DIGITS if isinstance(self.part, Curve | MeanAndSpread) else _DIGITS[self.board_kind]
        return f"{round_significant(score, digits):,.12g}"

    def _bar(self, tier: Tier) -> tuple[float, str]:
        """A tier's loss, and its words."""
        if tier.baseline:
            return self._baseline(tier.baseline)
        loss, shown = self.loss(tier.score or 0), f"{tier.score:,.12g}"
        if self.scores and not formulas.passes(self._best_loss(), loss, matching_counts=True):
            self.result.notes.append(_("Nobody reaches a score of {score}.", score=shown))
        return loss, shown

    def _baseline(self, ref: BaselineName) -> tuple[float, str]:
        """A baseline's loss, and its title and score in words."""
        baseline, score = self.evidence.baseline(ref, self.board_kind)
        if not baseline.on_board:
            self.result.notes.append(
                _(
                    "“{title}” is hidden from the leaderboards. Students see its score only in their grade.",
                    title=baseline.title,
                )
            )
        if self.scores and not formulas.passes(self._best_loss(), self.loss(score), matching_counts=False):
            self.result.notes.append(
                _(
                    "Nobody beats “{title}” on the {board} rows.",
                    title=baseline.title,
                    board=self.board_name,
                )
            )
        return self.loss(score), f"“{baseline.title}” ({self._format_score(score)})"

    def _best_loss(self) -> float:
        return min(map(self.loss, self.scores.values()), default=0)

    def _tiers(self, part: TierRule) -> dict[int, Award]:
        losses, names = zip(*map(self._bar, part.tiers), strict=True)
        tiers = [
            (loss, tier.share, part.matching_counts or not tier.baseline)
            for loss, tier in zip(losses, part.tiers, strict=True)
        ]

        def award(index: int | None) -> Award:
            share = part.floor if index is None else tiers[index][1]
            missed = [name for name, tier in zip(names, part.tiers, strict=True) if tier.share > share]
            passed = None if index is None else names[index]
            working = _tier_working(part, passed, ", ".join(missed if passed else names), share)
            return Award(share, working, (passed or "", *missed))

        by_tier = {index: award(index) for index in (None, *range(len(tiers)))}
        return {
            key: by_tier[formulas.highest_tier(self.loss(score), tiers)] for key, score in self.scores.items()
        }

    def _line(self, part: LineRule) -> dict[int, Award]:
        (baseline, name), best = self._baseline(part.baseline), self._best_loss()
        best_score = self._format_score(min(self.scores.values(), key=self.loss, default=0))
        start, rise = percent(part.at_baseline), percent(1 - part.at_baseline)

        def award(score: float) -> Award:
            progress = formulas.progress_on_line(self.loss(score), baseline, best)
            share = formulas.line_share(progress, part.at_baseline, part.floor)
            earned = percent(share)
            if progress is None:
                return Award(
                    share, _("That is worse than {name}: {share}.", name=name, share=earned), (name,)
                )
            if not progress:
                return Award(share, _("That matches {name}: {share}.", name=name, share=earned), (name,))
            working = _(
                "That is {progress:.4f} of the way from {name} to the best ({best_score}): {start} + "
                "{progress:.4f} × {rise} = {share}.",
                progress=progress,
                name=name,
                best_score=best_score,
                start=start,
                rise=rise,
                share=earned,
            )
            return Award(share, working, (name, best_score))

        return {key: award(score) for key, score in self.scores.items()}

    def _curved(self, low: float, high: float) -> tuple[dict[int, float], str, str]:
        """Each position between the anchors at two percentiles, and the anchors' scores in words.

        Scores are rounded as on the public board, or a class that sent one model would be spread by noise.
        """
        scores = {key: round_significant(score, SCORE_DIGITS) for key, score in self.scores.items()}
        by_loss = {self.loss(score): score for score in scores.values()}
        worse, better = curves.anchors([self.loss(score) for score in scores.values()], low, high)
        positions = {key: curves.position(self.loss(score), worse, better) for key, score in scores.items()}
        if len(scores) < _MIN_TEAMS_FOR_CURVE:
            self.result.notes.append(
                ngettext(
                    "The curve of “{title}” rests on {count} score only.",
                    "The curve of “{title}” rests on {count} scores only.",
                    len(scores),
                    title=self.part.title,
                )
            )
        return positions, self._format_score(by_loss[worse]), self._format_score(by_loss[better])

    def _curve(self, part: Curve) -> dict[int, Award]:
        if not self.scores:
            return {}
        positions, worse, better = self._curved(part.low_percentile, part.high_percentile)

        def award(position: float) -> Award:
            share = part.at_low + position * (part.at_high - part.at_low)
            working = _(
                "The class's curve runs from {worse} to {better}, and that is {position:.4f} of the way: "
                "{start} + {position:.4f} × {rise} = {share}.",
                worse=worse,
                better=better,
                position=position,
                start=percent(part.at_low),
                rise=percent(part.at_high - part.at_low),
                share=percent(share),
            )
            return Award(share, working, (worse, better))

        return {key: award(position) for key, position in positions.items()}

    def _mean_and_spread(self, part: MeanAndSpread) -> dict[int, Award]:
        if not self.scores:
            return {}
        positions, worse, better = self._curved(*curves.WINSORISED_AT)

        def award(z: float) -> Award:
            unbounded = part.mean + z * part.spread
            share = min(max(unbounded, part.floor), 1)
            working = _(
                "With scores held between {worse} and {better}, that is {z:+.3f} standard deviations from "
                "the class's mean: {mean} {sign} {size:.3f} × {spread} = {share}.",
                worse=worse,
                better=better,
                z=z,
                mean=percent(part.mean),
                sign="−" if z < 0 else "+",
                size=abs(z),
                spread=percent(part.spread),
                share=percent(unbounded),
            )
            if share != unbounded:
                working += " " + _("It is held at {share}.", share=percent(share))
            return Award(share, working, (worse, better))

        return dict(zip(positions, map(award, curves.standard_scores(list(positions.values()))), strict=True))

    def _bands(self, part: Bands) -> dict[int, Award]:
        losses = {team: self.loss(score) for team, score in self.scores.items()}
        limits = formulas.last_ranks((band.up_to for band in part.bands), part.in_percent, len(losses))
        shares = [*(band.share for band in part.bands), part.floor]
        can_lift = part.lift_near_ties and len(losses) > limits[0]
        placed = formulas.placings(losses, limits, self._near_ties() if can_lift else lambda a, b: False)

        def award(placing: formulas.Placing) -> Award:
            share, rank = shares[placing.band], placing.rank
            band = (
                _("below the last band")
                if placing.band == len(limits)
                else _("in the band down to rank {rank}", rank=limits[placing.band])
            )
            values = {"rank": rank, "count": len(losses), "band": band, "share": percent(share)}
            if placing.lifted:
                working = _(
                    "It ranks {rank} of {count}, but can't be told from the last team above its band, "
                    "so it is {band}: {share}.",
                    **values,
                )
            else:
                working = _("It ranks {rank} of {count}, which is {band}: {share}.", **values)
            return Award(share, working, (*placing, len(losses)))

        return {team: award(placing) for team, placing in placed.items()}

    def _near_ties(self) -> Callable[[int, int], bool]:
        access = self.evidence.access
        ranks = ranks_for(access, board(access, BoardKind.PRIVATE))
        if ranks.value is not None and ranks.value.lost_note:
            raise NotReady(
                _(
                    "Podium can't say which teams can be told apart, as the bands ask. {problem} Put the "
                    "files back or invalidate the submissions, on their pages, or turn off near misses.",
                    problem=ranks.value.lost_note,
                )
            )
        if ranks.value is not None:
            return ranks.value.cannot_tell_apart
        if ranks.problem:
            raise NotReady(
                _(
                    "Podium can't say which teams can be told apart, as the bands ask. {problem}",
                    problem=ranks.problem,
                )
            )
        self.result.awaits_ranks = True
        raise NotReady(
            _("Podium is still working out which teams can be told apart. Look again in a moment.")
        )


def _tier_working(part: TierRule, passed: str | None, missed: str, share: float) -> str:
    verb = _("matches or beats") if part.matching_counts else _("beats")
    if any(tier.baseline is None for tier in part.tiers):
        verb = _("passes")
    if passed is None:
        return _("It {verb} none of {missed}: {share}.", verb=verb, missed=missed, share=percent(share))
    if missed:
        return _(
            "It {verb} {passed}, but not {missed}: {share}.",
            verb=verb,
            passed=passed,
            missed=missed,
            share=percent(share),
        )
    return _("It {verb} {passed}: {share}.", verb=verb, passed=passed, share=percent(share))


def _taking_part(part: TakingPart, evidence: GradingEvidence) -> Assessment:
    counts = evidence.submissions_before([date.by for date in part.dates], part.own_only)
    needed = [date.submissions for date in part.dates]
    spelled = [evidence.access.course.format_time(date.by) for date in part.dates]

    @cache
    def award(*own: int) -> Award:
        met = formulas.dates_met(own, needed, part.since_previous)
        missed = "; ".join(date for date, was_met in zip(spelled, met, strict=True) if not was_met)
        working = ngettext(
            "Met {met} of {count} date.", "Met {met} of {count:,} dates.", len(met), met=sum(met)
        )
        if missed:
            working += " " + _("Missed: {missed}.", missed=missed)
        return Award(sum(met) / len(met), working, tuple(met))

    awards = {key: award(*own) for key, own in counts.items()}
    return Assessment(True, part.own_only, awards, otherwise=award(*[0] * len(needed)))


def _handed_in(part: Marked, evidence: GradingEvidence) -> Assessment:
    parties = evidence.parties_of(part)
    if not parties:
        return Assessment(is_personal=True, otherwise=_NOT_HANDED_IN)
    hand_in = next(iter(parties.values())).hand_in
    grace = evidence.grace.days_on(hand_in)
    award = cache(lambda first, grace_days: _marked(parties[first], grace_days, evidence))
    awards = {user: award(party.user_ids[0], grace.get(user, 0)) for user, party in parties.items()}
    return Assessment(True, hand_in.by_person, awards, otherwise=_NOT_HANDED_IN)


def _marked(party: Party, grace_days: int, evidence: GradingEvidence) -> Award:
    """A late file costs this part alone, unless it is due with the predictions: then the whole grade."""
    hand_in, mark, format_time = party.hand_in, party.mark, evidence.access.course.format_time
    if mark is None and party.counted is None:
        # Before the reveal all grades are provisional. After it, a release must not give a 0 too early.
        if not (evidence.access.is_revealed and timezone.now() < party.due.closes_at):
            return _NOT_HANDED_IN
        end = format_time(party.due.closes_at)
        return Award(None, _("“{title}” can still be handed in, until {end}.", title=hand_in, end=end))
    if mark is None:
        return Award(None, _("“{title}” has not been marked.", title=hand_in))
    if party.needs_marking and party.was_replaced:
        return Award(None, _("“{title}” was replaced after it was marked. Mark it again.", title=hand_in))
    if party.needs_marking:
        return Award(None, _("“{title}” was marked under another rubric. Mark it again.", title=hand_in))
    criteria = [_("{title}: {points:g} of {out_of:g}.", **one._asdict()) for one in mark.points]
    marked = " ".join([_("Marked {share}.", share=percent(mark.share)), *criteria])
    basis = (mark.comment, *criteria)
    days, penalty, is_flat = party.days_late, party.due.daily_penalty, hand_in.late_penalty_is_flat
    if not (hand_in.deadline and days and penalty):
        return Award(mark.share, f"{marked} {mark.comment}".strip(), basis)
    late = _(
        "The deadline was {deadline}: {cost}.",
        deadline=format_time(party.due.deadline),
        cost=late_cost(days, grace_days, penalty, is_flat),
    )
    share = mark.share * (1 - late_share(days - grace_days, penalty, is_flat))
    return Award(share, f"{marked} {late} {mark.comment}".strip(), (*basis, days, grace_days))
