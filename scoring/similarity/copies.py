"""Identical and disguised copies across teams."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np

from scoring.arrays import Floats, Ints
from scoring.language import _
from scoring.reading import Table
from scoring.shapes import Shape
from scoring.similarity.blends import Blend, find_blends
from scoring.similarity.files import (
    DistinctFile,
    digest,
    levelled,
    nearest,
    read_files,
    rows_to_keep,
    sample_rows,
    share_of_equal_rows,
    unit,
)
from scoring.similarity.findings import (
    IntegrityFinding,
    PlainModelGroup,
    Sign,
    SubmittedFile,
    in_order,
    teams_of,
)
from scoring.similarity.noise import NoiseTest, noise_test
from scoring.similarity.plain import MANY_VALUES, Terms, is_plain

MIN_ROWS = 20
SAME_RESIDUALS = 0.9995
SAME_ROWS = 0.9
CLOSE = 0.95
CLOSE_LABELS = 0.8
_SAME_MODEL = 0.9999
_NEIGHBOURS = 10
_SUSPECTS = 2
_BASELINE_OWNER = -1


@dataclass(frozen=True)
class Copies:
    """At most one finding of each sign for a set of teams; its evidence counts the `matches`."""

    findings: tuple[IntegrityFinding, ...] = ()
    groups: tuple[PlainModelGroup, ...] = ()
    rows_compared: int = 0


def find_copies(
    entries: Sequence[SubmittedFile],
    test: Table,
    shape: Shape,
    *,
    baselines: Sequence[Floats] = (),
    standard_model: Callable[[Floats], str] = lambda _values: "",
    series: Ints | None = None,
) -> Copies:
    """Finds copies across teams, given the `test` file and the `baselines` that students have.

    `standard_model` names the model, if any, by which independent work would give a file. `series` has
    the series of each test row, in a panel.
    """
    if len(teams_of(entries)) < 2 or test.cells.num_rows < MIN_ROWS:
        return Copies()
    rows = sample_rows(test.cells.num_rows, rows_to_keep(len(entries), len(shape.columns)))
    files = read_files(entries, baselines, rows, with_ranks=shape.task.is_binary and not shape.is_label)
    comparison = _Comparison(
        files,
        Terms.of(test, shape.task, rows),
        shape,
        standard_model,
        None if series is None else series[rows],
    )
    return Copies(_condensed(comparison.findings()), tuple(comparison.groups()), len(rows))


class _Comparison:
    """Files are known by their place in `files`. A file's owner is the team that sent it first."""

    def __init__(
        self,
        files: list[DistinctFile],
        terms: Terms,
        shape: Shape,
        standard_model: Callable[[Floats], str],
        series: Ints | None,
    ) -> None:
        self.files, self.terms, self.shape = files, terms, shape
        self.numbers = [shape.one_per_row(file.values) for file in files]
        self.units = np.array([unit(numbers) for numbers in levelled(np.array(self.numbers), series)])
        numbers = {team: number for number, team in enumerate({t for file in files for t in file.teams})}
        self.owners = np.array(
            [_BASELINE_OWNER if f.is_baseline else numbers[f.entries[0].team] for f in files]
        )
        self.published = self.units[self.owners == _BASELINE_OWNER]
        self.ranks = np.empty(self.units.shape, dtype=np.float32)
        self.orders = [self._rank(index) for index in range(len(files))]
        self.same_order = defaultdict(list)
        for index, order in enumerate(self.orders):
            self.same_order[order].append(index)
        self.linked: defaultdict[int, set[int]] = defaultdict(set)
        self.traced: set[int] = set()  # files whose source has been found
        self.is_plain = cache(lambda index: is_plain(files[index].values, terms, shape))
        self.standard_model = cache(lambda index: standard_model(files[index].entries[0].load()))
        self.blends = {blend.file: blend for blend in find_blends(files, shape, series)}
        # For each standard model, the files whose matches it explains.
        self.explained: defaultdict[tuple[int, str], set[int]] = defaultdict(set)

    def findings(self) -> list[IntegrityFinding]:
        found = [*self._identical(), *self._same_order(), *self._edited()]
        found += [*self._blended(), *self._same_residuals()]
        neighbours = nearest(self.units, self.owners, _NEIGHBOURS)
        found += self._added_noise(range(len(self.files)), neighbours)
        # In a chain, the last copy helps to predict the middle one, until it is known and left out.
        return [*found, *self._added_noise(sorted(self.linked), neighbours)]

    def groups(self) -> Iterator[PlainModelGroup]:
        left = np.flatnonzero((self.owners != _BASELINE_OWNER) & self.units.any(axis=1))
        step = max(self.units.shape[1] // 500, 1)
        sketches = np.array([unit(values[::step]) for values in self.units], dtype=np.float32)
        while len(left):
            leader = int(left[0])
            alike = ((sketches @ sketches[leader])[left] >= _SAME_MODEL) | (left == leader)
            entries = in_order(entry for index in left[alike] for entry in self.files[index].entries)
            left = left[~alike]
            if len(teams := teams_of(entries)) > 1 and self.is_plain(leader):
                sentence = _(
                    "{teams} teams sent the same plain model of the features. Anyone who fits it gets these "
                    "predictions, so a copy can't be told from honest work.",
                    teams=len(teams),
                )
                yield PlainModelGroup(teams, tuple(entry.submission for entry in entries), sentence)
        yield from self._explained_groups()

    def _explained_groups(self) -> Iterator[PlainModelGroup]:
        listed: list[set[int]] = []
        for (_index, model), indices in sorted(self.explained.items(), key=lambda item: -len(item[1])):
            entries = in_order(entry for index in indices for entry in self.files[index].entries)
            if len(teams := teams_of(entries)) > 1 and not any(indices <= each for each in listed):
                listed.append(indices)
                sentence = _(
                    "{teams} teams sent files that match, but {model} explains it. Podium gets the same from "
                    "the training file with the usual settings, so anyone could.",
                    teams=len(teams),
                    model=model,
                )
                yield PlainModelGroup(teams, tuple(entry.submission for entry in entries), sentence)

    def _rank(self, index: int) -> bytes | int:
        """Keeps the ranks, and hashes them. A file of few values stands alone: its ranks mean little."""
        levels, ranks = np.unique(self.numbers[index], return_inverse=True)
        self.ranks[index] = unit(ranks.astype(np.float64))
        return digest(ranks) if len(levels) >= MANY_VALUES and not self.shape.is_label else index

    def _is_common(self, index: int) -> bool:
        """Open to everyone: a baseline or a plain model, on any scale."""
        if (self.published @ self.units[index] >= SAME_RESIDUALS).any():
            return True
        return any(self.files[i].is_baseline or self.is_plain(i) for i in self.same_order[self.orders[index]])

    def _model_of(self, index: int) -> str:
        """The standard model that gives this file on some scale, or those of which it is an average."""
        if (blend := self.blends.get(index)) and all(
            self._is_common(source) or self._model_of(source) for source in blend.weights
        ):
            return _("an average of standard models")
        return next(filter(None, map(self.standard_model, self.same_order[self.orders[index]])), "")

    def _link(self, *indices: int) -> list[SubmittedFile]:
        for index in indices:
            self.linked[index].update(int(self.owners[other]) for other in indices)
        return [entry for index in indices for entry in self.files[index].entries]

    def _identical(self) -> Iterator[IntegrityFinding]:
        for index, file in enumerate(self.files):
            if len(file.teams) > 1 and self._are_own(index):
                sentence = _(
                    "{teams} teams sent exactly the same predictions, and no standard model explains them. "
                    "The same code with the same seed, such as a lecture's, would also do this.",
                    teams=len(file.teams),
                )
                yield IntegrityFinding.about(file.entries, Sign.IDENTICAL, sentence, teams=len(file.teams))

    def _same_order(self) -> Iterator[IntegrityFinding]:
        for indices in self.same_order.values():
            if len(set(self.owners[indices])) > 1 and self._are_own(*indices):
                rows = self.units.shape[1]
                sentence = _(
                    "These files put all {rows:,} compared rows in the same order, as when one is another "
                    "rescaled or transformed.",
                    rows=rows,
                )
                yield IntegrityFinding.about(self._link(*indices), Sign.SAME_ORDER, sentence, rows=rows)

    def _edited(self) -> Iterator[IntegrityFinding]:
        """Finds edited copies among files of similar ranks, as one wild value would spoil a correlation."""
        for index, closest in enumerate(nearest(self.ranks, self.owners, 1)):
            for other in closest:
                share = share_of_equal_rows(self.numbers[index], self.numbers[other])
                if share >= SAME_ROWS and self._are_apart(index, other) and self._are_own(index, other):
                    sentence = _(
                        "These files have exactly the same prediction in {share:.1%} of the compared rows, "
                        "as when one is the other with a few rows edited.",
                        share=share,
                    )
                    yield IntegrityFinding.about(
                        self._link(index, other), Sign.EDITED, sentence, equal_share=share
                    )

    def _blended(self) -> Iterator[IntegrityFinding]:
        """An average is evidence if another team's own work is in it."""
        for index, blend in self.blends.items():
            teams = self.files[index].teams
            foreign = [source for source in blend.weights if not teams & self.files[source].teams]
            if not foreign or self._is_common(index):
                continue
            if taken := [source for source in foreign if self._are_own(source, beside=index)]:
                for source in taken:
                    self._link(index, source)
                self.traced.add(index)
                yield self._blend_finding(blend, taken)

    def _blend_finding(self, blend: Blend, taken: list[int]) -> IntegrityFinding:
        """It involves only the teams whose own work was taken: anyone could have fitted the rest."""
        own = self.files[blend.file]
        entries, parts = list(own.entries), []
        evidence = {"average": own.entries[0].submission, "remainder": blend.remainder}
        for source, weight in blend.weights.items():
            if (file := self.files[source]).is_baseline:
                parts.append(_("a baseline ({weight:.0%})", weight=weight))
                continue
            entry = next((each for each in file.entries if each.team in own.teams), file.entries[0])
            part = _("no. {number} ({weight:.0%})", number=entry.submission, weight=weight)
            if source in taken or entry.team in own.teams:
                entries.append(entry)
            else:
                part = _("a model that anyone could fit, as in {source}", source=part)
            parts.append(part)
            evidence[f"weight_of_{entry.submission}"] = weight
        sentence = _(
            "No. {number} is an average of the {scale} of {sources}.",
            number=own.entries[0].submission,
            scale=blend.scale,
            sources=", ".join(parts),
        )
        if blend.file > max(blend.weights):
            order = _("It arrived after them.")
        else:
            order = _("It arrived before one of them, so the files may have passed either way.")
        return IntegrityFinding.about(entries, Sign.BLEND, f"{sentence} {order}", **evidence)

    def _same_residuals(self) -> Iterator[IntegrityFinding]:
        residuals = self.terms.residuals(self.units)
        residuals /= np.linalg.norm(residuals, axis=1, keepdims=True).clip(1e-9)
        for index, closest in enumerate(nearest(residuals, self.owners, _SUSPECTS)):
            for other in closest:
                correlation = residuals[index] @ residuals[other]
                if (
                    correlation >= SAME_RESIDUALS
                    and self._is_new(index, other)
                    and self._are_own(index, other)
                ):
                    sentence = _(
                        "What a plain model can't explain in these two files is the same (correlation "
                        "{correlation:.5f}), as when one is the other rounded or blended.",
                        correlation=correlation,
                    )
                    entries = self._link(index, other)
                    yield IntegrityFinding.about(
                        entries, Sign.SAME_RESIDUALS, sentence, correlation=correlation
                    )

    def _added_noise(self, indices: Sequence[int], neighbours: list[list[int]]) -> Iterator[IntegrityFinding]:
        """Tests a file against its closest alone, so as not to pin a copy on a lookalike of its source."""
        for index in indices:
            known = {int(self.owners[index]), *self.linked.get(index, ())}
            source = next((other for other in neighbours[index] if self.owners[other] not in known), None)
            if source is None or index in self.traced or not self._is_new(index, source):
                continue
            others = [other for other in neighbours[source] if self.owners[other] not in known]
            test = noise_test(self.units[index], self.units[source], self.units[others], self.terms)
            if test and self._are_own(index, source):
                self.traced.add(index if test.shows_direction else max(index, source))
                yield self._noise_finding(index, source, test)

    def _noise_finding(self, index: int, source: int, test: NoiseTest) -> IntegrityFinding:
        correlation = self.units[index] @ self.units[source]
        which = (_("The later") if index > source else _("The earlier")) if test.shows_direction else _("One")
        sentence = _(
            "{which} file looks like the other with random changes (correlation {correlation:.4f}): given "
            "the other, the features and the rest of the class say nothing more about it (F = {f:.2f}).",
            which=which,
            correlation=correlation,
            f=test.f,
        )
        entries = self._link(index, source)
        return IntegrityFinding.about(
            entries, Sign.ADDED_NOISE, sentence, correlation=correlation, **asdict(test)
        )

    def _is_new(self, index: int, other: int) -> bool:
        close = self.units[index] @ self.units[other] > (CLOSE_LABELS if self.shape.is_label else CLOSE)
        return bool(close) and self._are_apart(index, other)

    def _are_apart(self, index: int, other: int) -> bool:
        """From different teams, and not yet linked."""
        shared = self.files[index].teams & self.files[other].teams
        return not shared and self.owners[other] not in self.linked.get(index, ())

    def _are_own(self, *indices: int, beside: int | None = None) -> bool:
        """Whether independent work would give none of these files. If it would, their match is listed."""
        if any(self._is_common(index) for index in indices):
            return False
        for index in sorted(indices):
            if model := self._model_of(index):
                self.explained[index, model].update(indices, () if beside is None else [beside])
                return False
        return True


def _condensed(findings: list[IntegrityFinding]) -> tuple[IntegrityFinding, ...]:
    first: dict[tuple[Sign, frozenset[int]], IntegrityFinding] = {}
    for finding in findings:
        first.setdefault((finding.sign, frozenset(finding.teams)), finding)
    matches = Counter((finding.sign, frozenset(finding.teams)) for finding in findings)
    return tuple(
        replace(finding, evidence={**finding.evidence, "matches": matches[key]})
        for key, finding in first.items()
    )
