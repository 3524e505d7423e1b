"""A scheme in words. Students read these before the reveal, so they hold no score."""

from typing import NamedTuple

from competition.grading.scheme import Bands, LineRule, Part, Scheme, Solo, TakingPart, TierRule
from competition.hosting.models import Competition
from scoring.reading.wording import count


class Rule(NamedTuple):
    title: str
    points: float | None
    text: str


def percent(share: float) -> str:
    return f"{share * 100:.4g}%"


def rules_of(scheme: Scheme, competition: Competition) -> list[Rule]:
    rules = [Rule(part.title, part.points, _part_in_words(part, competition)) for part in scheme.parts]
    if rules and competition.late_days and competition.late_penalty:
        what = "submission or report" if scheme.wants_report else "submission"
        text = (
            f"{percent(competition.late_penalty)} comes off the whole grade for each day begun by which a "
            f"{what} that counts came after your deadline."
        )
        rules.append(Rule("Late work", None, text))
    return rules


def _part_in_words(part: Part, competition: Competition) -> str:
    match part:
        case TierRule():
            verb = "matching or beating" if part.matching_counts else "beating"
            tiers = ", ".join(f"{percent(t.share)} for {verb} “{t.baseline.title}”" for t in part.tiers)
            return (
                f"{_whose_score(part, competition)} earns the highest of: {tiers}. "
                f"Any other score earns {percent(part.floor)}."
            )
        case LineRule():
            return (
                f"{_whose_score(part, competition)} is placed on a straight line from "
                f"{percent(part.at_baseline)} at “{part.baseline.title}” to 100% at the best such score. "
                f"A score worse than the baseline's earns {percent(part.floor)}."
            )
        case Bands():
            return _bands_in_words(part)
        case TakingPart():
            return _dates_in_words(part, competition)
        case _:
            return "Staff mark the report or notebook that your team attaches to one of its final picks."


def _whose_score(part: TierRule | LineRule, competition: Competition) -> str:
    if not isinstance(part, Solo):
        return f"Your team's score on the {part.board} leaderboard"
    end = competition.course.spell(part.until) if part.until else "the deadline"
    return (
        f"Of the submissions that you sent before joining a team and before {end}, the one with the best "
        f"public score counts. Its {part.board} score"
    )


def _bands_in_words(part: Bands) -> str:
    reach = "in the top {:g}%" if part.in_percent else "down to rank {:g}"
    bands = ", ".join(f"{percent(band.share)} {reach.format(band.up_to)}" for band in part.bands)
    text = f"Your team's private rank earns {bands}, and {percent(part.floor)} below that."
    if part.lift_near_ties:
        text += (
            " A team that can't be told statistically from the last team of the band above joins that band."
        )
    return text


def _dates_in_words(part: TakingPart, competition: Competition) -> str:
    noun = "new submission" if part.since_previous else "submission"
    dates = "; ".join(
        f"{count(date.submissions, noun)} before {competition.course.spell(date.by)}" for date in part.dates
    )
    return f"An equal share for each date that {'you meet' if part.own_only else 'your team meets'}: {dates}."
