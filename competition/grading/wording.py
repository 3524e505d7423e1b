"""A scheme in words. Students read these before the reveal, so they hold no score."""

from typing import NamedTuple

from competition.grading.baselines import resolved
from competition.grading.curves import WINSORISED_AT
from competition.grading.formulas import to_hundredths
from competition.grading.grace import grace_days_of
from competition.grading.hand_ins import find_hand_in
from competition.grading.scheme import (
    Bands,
    BoardRule,
    Curve,
    LineRule,
    Marked,
    MeanAndSpread,
    Part,
    Scheme,
    Solo,
    TakingPart,
    Tier,
    TierRule,
)
from competition.handins.models import HandIn
from competition.handins.wording import late_rule
from competition.hosting.timeline import daily_penalty, late_share
from competition.leaderboards.boards import BoardKind
from competition.leagues.models import League
from competition.leagues.subjects import (
    Subject,
    first_competition,
)
from scoring.language import _, ngettext

BOARD_NAMES = {BoardKind.PUBLIC: _("public"), BoardKind.PRIVATE: _("private")}


class GradingRule(NamedTuple):
    title: str
    points: float | None
    text: str


def percent(share: float) -> str:
    return f"{share * 100:.4g}%"


def late_cost(days: int, grace_days: int, penalty: float, is_flat: bool) -> str:
    """The end of a sentence that says what so many late days cost."""
    begun = ngettext("{count} day begun", "{count:,} days begun", days)
    if grace_days >= days:
        return _("{days}, which your grace days cover", days=begun)
    if grace_days:
        begun = ngettext(
            "{days}, less {count} grace day,", "{days}, less {count} grace days,", grace_days, days=begun
        )
    share = percent(late_share(days - grace_days, penalty, is_flat))
    if is_flat:
        return _("{days} takes off a flat {share}", days=begun, share=share)
    return _("{days} at {penalty} a day takes off {share}", days=begun, penalty=percent(penalty), share=share)


def grace_rule(budget: int) -> str:
    have = ngettext(
        "You have {count} grace day for the whole course.",
        "You have {count} grace days for the whole course.",
        budget,
    )
    how = _(
        "Each cancels one late day. They are spent automatically, on graded predictions and hand-ins in "
        "order of deadline, but not where they would save nothing. A late final pick spends them even if "
        "another pick turns out better."
    )
    return f"{have} {how}"


def rules_of(scheme: Scheme, subject: Subject) -> list[GradingRule]:
    competition = first_competition(subject)
    scheme = resolved(scheme, competition)
    rules = [
        GradingRule(
            part.title,
            to_hundredths(part.points),
            (_("A bonus, on top of the other points.") + " ") * part.is_bonus + _part_in_words(part, subject),
        )
        for part in scheme.parts
    ]
    if rules and subject is competition and daily_penalty(competition):
        marked = [find_hand_in(part, subject.hand_ins.all()) for part in scheme.marked_parts]
        shares_deadline = any(not (hand_in and hand_in.deadline) for hand_in in marked)
        what = _("submission, or a hand-in due with it,") if shares_deadline else _("submission")
        values = {"late_penalty": percent(competition.late_penalty), "what": what}
        if competition.late_penalty_is_flat:
            cost = _(
                "{late_penalty} comes off the whole grade, once, if a {what} that counts came after your "
                "deadline.",
                **values,
            )
        else:
            cost = _(
                "{late_penalty} comes off the whole grade for each day begun by which a {what} that counts "
                "came after your deadline.",
                **values,
            )
        counts = _(
            "A late submission counts only if it is your own final pick, or you have nothing less late."
        )
        rules.append(GradingRule(_("Late work"), None, f"{cost} {counts}"))
    if rules and (budget := grace_days_of(subject.course)):
        rules.append(GradingRule(_("Grace days"), None, grace_rule(budget)))
    if rules and scheme.cap:
        rules.append(GradingRule(_("Cap"), None, _("No grade is above {cap:g} points.", cap=scheme.cap)))
    return rules


def _part_in_words(part: Part, subject: Subject) -> str:
    match part:
        case TierRule():
            tiers = ", ".join(_tier_in_words(tier, part.matching_counts) for tier in part.tiers)
            return _(
                "{score} earns the highest of: {tiers}. Any other score earns {floor}.",
                score=_whose_score(part, subject),
                tiers=tiers,
                floor=percent(part.floor),
            )
        case LineRule():
            return _(
                "{score} is placed on a straight line from {at_baseline} at “{title}” to 100% at the "
                "best such score. A score worse than the baseline's earns {floor}.",
                score=_whose_score(part, subject),
                at_baseline=percent(part.at_baseline),
                title=part.baseline.title,
                floor=percent(part.floor),
            )
        case Curve():
            return _(
                "{score} is placed on a straight line from {at_low} at percentile {low:g} of the class's "
                "scores to {at_high} at percentile {high:g}. Beyond them the line is flat.",
                score=_whose_score(part, subject),
                at_low=percent(part.at_low),
                low=part.low_percentile,
                at_high=percent(part.at_high),
                high=part.high_percentile,
            )
        case MeanAndSpread():
            return _(
                "{score} is curved to a class mean of {mean} and a standard deviation of {spread}, from "
                "{floor} to 100%. A score beyond percentile {low} or {high} counts as that percentile's.",
                score=_whose_score(part, subject),
                mean=percent(part.mean),
                spread=percent(part.spread),
                floor=percent(part.floor),
                low=WINSORISED_AT[0],
                high=WINSORISED_AT[1],
            )
        case Bands():
            return _bands_in_words(part, subject)
        case TakingPart():
            return _dates_in_words(part, subject)
        case _:
            return _marked_in_words(part, subject)


def _marked_in_words(part: Marked, subject: Subject) -> str:
    hand_in = find_hand_in(part, subject.hand_ins.all()) or HandIn(title=part.title)
    if hand_in.by_person:
        return _("Staff mark your own “{title}”. {rule}", title=hand_in, rule=late_rule(hand_in))
    return _("Staff mark your team's “{title}”. {rule}", title=hand_in, rule=late_rule(hand_in))


def _tier_in_words(tier: Tier, matching_counts: bool) -> str:
    if tier.baseline is None:
        return _("{share} for {score:,.12g} or better", share=percent(tier.share), score=tier.score)
    if matching_counts:
        return _(
            "{share} for matching or beating “{title}”", share=percent(tier.share), title=tier.baseline.title
        )
    return _("{share} for beating “{title}”", share=percent(tier.share), title=tier.baseline.title)


def _whose_score(part: BoardRule, subject: Subject) -> str:
    if isinstance(subject, League):
        return _("Your mean in the league's standing")
    if not isinstance(part, Solo):
        return _("Your team's score on the {board} leaderboard", board=BOARD_NAMES[part.board])
    end = subject.course.format_time(part.until) if part.until else _("the deadline")
    if subject.scoring.latest_counts:
        return _(
            "Of the submissions that you sent before joining a team and before {end}, the latest counts. Its "
            "{board} score",
            end=end,
            board=BOARD_NAMES[part.board],
        )
    return _(
        "Of the submissions that you sent before joining a team and before {end}, the one with the "
        "best public score counts. Its {board} score",
        end=end,
        board=BOARD_NAMES[part.board],
    )


def _bands_in_words(part: Bands, subject: Subject) -> str:
    bands = ", ".join(
        _("{share} in the top {up_to:g}%", share=percent(band.share), up_to=band.up_to)
        if part.in_percent
        else _("{share} down to rank {up_to:g}", share=percent(band.share), up_to=band.up_to)
        for band in part.bands
    )
    if isinstance(subject, League):
        return _(
            "Your rank in the league earns {bands}, and {floor} below that.",
            bands=bands,
            floor=percent(part.floor),
        )
    text = _(
        "Your team's private rank earns {bands}, and {floor} below that.",
        bands=bands,
        floor=percent(part.floor),
    )
    if part.lift_near_ties:
        text += " " + _(
            "A team joins the band above if neither it nor any team between can be told statistically "
            "from the last team of that band."
        )
    return text


def _dates_in_words(part: TakingPart, subject: Subject) -> str:
    dates = "; ".join(
        _date_in_words(date.submissions, subject.course.format_time(date.by), part.since_previous)
        for date in part.dates
    )
    if part.own_only:
        return _("An equal share for each date that you meet: {dates}.", dates=dates)
    return _("An equal share for each date that your team meets: {dates}.", dates=dates)


def _date_in_words(count: int, time: str, are_new: bool) -> str:
    if are_new:
        return ngettext(
            "{count} new submission before {time}",
            "{count:,} new submissions before {time}",
            count,
            time=time,
        )
    return ngettext(
        "{count} submission before {time}", "{count:,} submissions before {time}", count, time=time
    )
