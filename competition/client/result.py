"""What became of a submission, and where that leaves its team."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True, repr=False)
class Result:
    """A submission's outcome. Rank and quota are None for staff, and the rank until the team has a score."""

    id: int
    status: str
    metric: str
    public_score: float | None
    private_score: float | None
    board: str
    rank: int | None
    teams: int | None
    remaining: int | None
    resets_at: str | None
    notes: list[str]
    days_late: int = 0
    is_final: bool = False
    is_unscorable: bool = False
    latest_counts: bool = False
    missing_hand_ins: tuple[str, ...] = ()  # titles of those that need a file for this submission

    def __repr__(self) -> str:
        lines = [f"Submission {self.id}: {self._outcome()}"]
        if self.days_late:
            unpicked = self._is_accepted and not self.is_final
            lines.append(
                "It is late." + (" It is not a final pick unless you make it one." if unpicked else "")
            )
        elif self.latest_counts and self._is_accepted and self.resets_at and self.board == "public":
            lines.append(
                "It counts, until your team sends or picks another."
                if self.is_final
                else "It doesn't count, as your team has picked another file."
            )
        if self.rank:
            lines.append(f"Your team's rank on the {self.board} leaderboard: {self.rank} of {self.teams}.")
        if self.resets_at:
            lines.append(f"Submissions left: {self.remaining}. The day ends on {local_time(self.resets_at)}.")
        lines += [
            f"This final pick needs a file for “{title}”. Hand it in with submission {self.id}."
            for title in self.missing_hand_ins
        ]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    @property
    def _is_accepted(self) -> bool:
        return self.status in ("scored", "awaiting_outcomes") and not self.is_unscorable

    def _outcome(self) -> str:
        if self.status == "pending":
            return "taken, and waiting to be scored. Don't send it again."
        if not self._is_accepted:
            return "not scored."
        if self.status == "awaiting_outcomes":
            return "accepted. It is scored once the outcomes are known."
        if self.public_score is None:
            if self.private_score is None:
                return "accepted. There is no public leaderboard, so its score comes with the reveal."
            return f"private {self.metric} {self.private_score:.6g}."
        private = "" if self.private_score is None else f", private {self.private_score:.6g}"
        return f"public {self.metric} {self.public_score:g}{private}."


def result_of(
    submission: dict[str, Any], competition: dict[str, Any], hand_ins: Iterable[dict[str, Any]] = ()
) -> Result:
    you, is_revealed = competition["you"] or {}, bool(competition["revealed_at"])
    return Result(
        id=submission["id"],
        status=submission["status"],
        metric=competition["metric"],
        public_score=submission["public_score"],
        # Staff may read it earlier, but their screen may be on a projector.
        private_score=submission["private_score"] if is_revealed else None,
        board="private" if is_revealed else "public",
        rank=you.get("rank"),
        teams=you.get("teams"),
        remaining=you.get("quota", {}).get("remaining"),
        resets_at=you.get("quota", {}).get("resets_at"),
        notes=submission["notes"],
        days_late=submission.get("days_late", 0),
        is_final=submission["is_final"],
        is_unscorable=submission.get("is_unscorable", False),
        latest_counts=competition.get("latest_counts", False),
        missing_hand_ins=tuple(
            one["title"]
            for one in hand_ins
            if one["own"] and one["own"]["is_open"] and submission["id"] in one["own"]["missing_picks"]
        ),
    )


def local_time(moment: str) -> str:
    # Python 3.10 can't read the Z.
    return datetime.fromisoformat(moment.replace("Z", "+00:00")).astimezone().strftime("%d %b %Y %H:%M %Z")
