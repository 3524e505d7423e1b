"""A scheme in words. Students read these before the reveal, so they hold no score."""

from typing import NamedTuple

from competition.grading.baselines import resolved
from competition.grading.formulas import to_hundredths
from competition.grading.hand_ins import find_hand_in
from competition.grading.scheme import Bands, LineRule, Marked, Part, Scheme, Solo, TakingPart, Tier, TierRule
from competition.handins.models import HandIn
from competition.handins.wording import late_rule
from competition.hosting.timeline import daily_penalty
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


def rules_of(scheme: Scheme, subject: Subject) -> list[GradingRule]:
    competition = first_competition(subject)
    scheme = resolved(scheme, competition)
    rules = [
        GradingRule(part.title, to_hundredths(part.points), _part_in_words(part, subject))
        for part in scheme.parts
    ]
    if rules and subject is competition and daily_penalty(competition):
        marked = [find_hand_in(part, subject.hand_ins.all()) for part in scheme.marked_parts]
        shares_deadline = any(not (hand_in and hand_in.deadline) for hand_in in marked)
        what = _("submission, or a hand-in due with it,") if shares_deadline else _("submission")
        text = _(
            "{late_penalty} comes off the whole grade for each day begun by which a {what} that counts "
            "came after your deadline. A late submission counts only if it is your own final pick, or you "
            "have nothing less late.",
            late_penalty=percent(competition.late_penalty),
            what=what,
        )
        rules.append(GradingRule(_("Late work"), None, text))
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
    if matching_counts:
        return _(
            "{share} for matching or beating “{title}”", share=percent(tier.share), title=tier.baseline.title
        )
    return _("{share} for beating “{title}”", share=percent(tier.share), title=tier.baseline.title)


def _whose_score(part: TierRule | LineRule, subject: Subject) -> str:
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
