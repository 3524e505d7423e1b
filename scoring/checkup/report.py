"""What a check-up reports."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from scoring.checkup.split import SplitSummary


@dataclass(frozen=True)
class Finding:
    """`column` is set when dropping that column is the remedy, and is spelled as `Recipe.drop` needs it."""

    code: str
    message: str
    blocks: bool = False
    column: str | None = None


@dataclass(frozen=True)
class StandardErrors:
    """How far chance alone would move a simple model's score on each board."""

    public: float | None  # None with no public board
    private: float
    reference_score: float
    model: str
    earlier_metric: str = ""  # the metric that they are for, if they were kept from before a correction


@dataclass(frozen=True)
class Checkup:
    rows: dict[str, int]  # train, public, private and ignored
    target_labels: list[str]
    target_counts: list[int]
    standard_errors: StandardErrors | None  # None where the rows can't be scored
    findings: list[Finding]  # those that block come first
    split: SplitSummary | None = None  # None for data that release 0.1.0 prepared
    more_distributions: list[tuple[list[str], list[int]]] = field(default_factory=list)  # of further targets
    formula_trial: list[tuple[str, float | None]] = field(default_factory=list)  # simple predictions' scores

    @property
    def blockers(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        errors = stored["standard_errors"]
        return cls(
            rows=stored["rows"],
            target_labels=stored["target_labels"],
            target_counts=stored["target_counts"],
            standard_errors=StandardErrors(**errors) if errors else None,
            findings=[Finding(**finding) for finding in stored["findings"]],
            split=SplitSummary(**stored["split"]) if stored.get("split") else None,
            more_distributions=[(labels, counts) for labels, counts in stored.get("more_distributions", [])],
            formula_trial=[(name, score) for name, score in stored.get("formula_trial", [])],
        )
