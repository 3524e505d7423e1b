"""One student's grade, and how it was worked out. It names no classmate and no other team."""

from dataclasses import dataclass
from typing import Any, Self

from competition.grading.formulas import to_hundredths

# For each part, the figures and the staff's own words that its working quotes.
Grounds = list[list[str | int]]


# Not frozen, as a large class has thousands of them, and frozen ones are slow to make.
@dataclass
class Earned:
    """What one part gives. With no points, `working` says what is missing."""

    title: str
    points: float | None
    out_of: float
    working: str

    def rounded(self) -> "Earned":
        """Rounds once, so that no page, file or LMS rounds in a way of its own."""
        points = self.points and to_hundredths(self.points)
        return Earned(self.title, points, to_hundredths(self.out_of), self.working)


@dataclass
class Grade:
    points: float | None
    out_of: float
    parts: list[Earned]
    days_late: int
    late_share: float
    late_working: str
    before_override: float | None
    override_reason: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"parts": [vars(part) for part in self.parts]}

    def as_released(self, grounds: Grounds) -> dict[str, Any]:
        return self.to_json() | {"grounds": grounds}

    def is_as_released(self, grounds: Grounds, stored: dict[str, Any]) -> bool:
        """Whether it equals a released grade, but for its sentences: language and upgrades change those."""
        return _comparable(self.as_released(grounds)) == _comparable(stored)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {"parts": [Earned(**part) for part in stored["parts"]]}
        fields.pop("grounds", None)
        return cls(**fields)


def _comparable(stored: dict[str, Any]) -> dict[str, Any]:
    """With no sentences, and in hundredths, which release 0.1.0 gave only for the total."""
    parts = [Earned(**part | {"working": ""}).rounded() for part in stored["parts"]]
    return stored | {"parts": parts, "late_working": "", "out_of": to_hundredths(stored["out_of"])}
