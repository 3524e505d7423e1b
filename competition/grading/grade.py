"""One student's grade, and how it was worked out. It names no classmate and no other team."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Earned:
    """What one part gives. With no points, `working` says what is missing."""

    title: str
    points: float | None
    out_of: float
    working: str


@dataclass(frozen=True)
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

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {"parts": [Earned(**part) for part in stored["parts"]]}
        return cls(**fields)
