"""What pages say of outcomes that come later."""

from competition.hosting.models import Competition, Scoring
from scoring.language import _, ngettext


def rows_left_out(scoring: Scoring) -> int:
    """For want of an outcome. Students learn it at the reveal: what comes first may be telling."""
    return 0 if scoring.known_rows is None else scoring.dataset.test_rows - scoring.known_rows


def left_out_sentence(scoring: Scoring) -> str:
    if scoring.awaits_outcomes or not (count := rows_left_out(scoring)):
        return ""
    return ngettext(
        "{count} of the {rows:,} test rows has no outcome, and is left out for everyone.",
        "{count:,} of the {rows:,} test rows have no outcome, and are left out for everyone.",
        count,
        rows=scoring.dataset.test_rows,
    )


def why_reveal_waits(competition: Competition) -> str:
    """For staff, once the reveal time has come with no scores to show. Otherwise empty."""
    asked_at, due_at, scoring = competition.outcomes_asked_at, competition.reveal_at, competition.scoring
    if competition.revealed_at or not (asked_at and due_at and asked_at >= due_at):
        return ""
    if not (reason := scoring.outcomes_problem or left_out_sentence(scoring)):
        return ""
    return _(
        "The timed reveal waits for outcomes. {reason} It goes ahead by itself once every row has one.",
        reason=reason,
    )
