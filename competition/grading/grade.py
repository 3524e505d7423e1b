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

    def __post_init__(self) -> None:
        """Rounds here, so that no page, file or LMS rounds in a way of its own."""
        self.points, self.out_of = self.points and to_hundredths(self.points), to_hundredths(self.out_of)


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
        """The sentences don't count, as they change with the site's language and with an upgrade."""
        then = self.from_json(stored).as_released(stored.get("grounds", []))
        return _without_working(self.as_released(grounds)) == _without_working(then)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {"parts": [Earned(**part) for part in stored["parts"]]}
        fields.pop("grounds", None)
        fields["out_of"] = to_hundredths(fields["out_of"])
        return cls(**fields)


def _without_working(stored: dict[str, Any]) -> dict[str, Any]:
    parts = [part | {"working": ""} for part in stored["parts"]]
    return stored | {"parts": parts, "late_working": ""}
