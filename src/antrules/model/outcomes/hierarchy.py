"""A rule gives the frequency of each label in a hierarchy. Labels are written as paths, such as 01/02/03."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct, convert
from numpy.typing import NDArray

from antrules.data.encoding import category_text, factorize, refuse_first
from antrules.data.schema import Target
from antrules.data.targets import LABEL_JOINER
from antrules.errors import InputError, unknown_name
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.conditions import Conjunction
from antrules.model.coverage import Coverage
from antrules.model.outcomes.base import Outcome, Record, RuleReader, Says
from antrules.model.rules import Antecedent, rounded
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text, quote
from antrules.model.text.tokens import Line, require_distinct

THRESHOLD = 0.5

_MEANING = "A rule predicts the labels whose frequency is at least 0.5, and shows the most specific of them."
_LABELS = "Labels:"
_FREQUENCIES = "Frequencies in rule"


@dataclass(frozen=True)
class Hierarchy:
    """The labels, in the order of the columns that a model predicts."""

    labels: tuple[str, ...]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def ancestry(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of every pair of a label and one of its ancestors."""
        pairs = [
            (position, self.positions[label[:end]])
            for position, label in enumerate(self.labels)
            for end, letter in enumerate(label)
            if letter == "/" and label[:end] in self.positions
        ]
        descendants, ancestors = np.array(pairs, np.intp).reshape(-1, 2).T
        return descendants, ancestors

    def position(self, label: str) -> int:
        if label not in self.positions:
            raise unknown_name("label", label, self.labels)
        return self.positions[label]

    def with_ancestors(self, present: NDArray[Any]) -> NDArray[np.bool_]:
        """A table of flags, a column for each label, in which each label brings its ancestors."""
        closed = np.array(present.T, dtype=np.bool_, order="C")
        for descendant, ancestor in zip(*self.ancestry, strict=True):
            closed[ancestor] |= closed[descendant]
        return closed.T

    def flags(self, labels: Iterable[str]) -> NDArray[np.bool_]:
        """These labels and their ancestors."""
        present = np.zeros(len(self.labels), np.bool_)
        present[[self.position(label) for label in labels]] = True
        descendants, ancestors = self.ancestry
        present[ancestors[present[descendants]]] = True
        return present

    def most_specific(self, present: NDArray[np.bool_]) -> list[str]:
        descendants, ancestors = self.ancestry
        implied = set(ancestors[present[descendants]].tolist())
        return [self.labels[position] for position in np.flatnonzero(present).tolist() if position not in implied]

    def is_consistent(self, frequencies: Sequence[float]) -> bool:
        """Whether each label has a frequency from 0 to 1, and none is above an ancestor's."""
        shares = np.array(frequencies)
        descendants, ancestors = self.ancestry
        in_range = len(shares) == len(self.labels) and ((shares >= 0) & (shares <= 1)).all()
        return bool(in_range and (shares[descendants] <= shares[ancestors]).all())


@dataclass(frozen=True)
class HierarchicalRule(Antecedent):
    """`frequencies` holds each label's share of the `rows` that the rule decides."""

    frequencies: tuple[float, ...]
    rows: float = 0.0


class _RuleRecord(Struct):
    then: dict[str, float]
    rows: float


@dataclass(frozen=True)
class Frequencies(Outcome[HierarchicalRule]):
    """For the column of labels called `target`."""

    task = "hierarchy"

    target: str
    hierarchy: Hierarchy

    def __post_init__(self) -> None:
        if not self.labels or len(self.hierarchy.positions) < len(self.labels):
            raise InputError("a hierarchy needs labels, and none twice")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.hierarchy.labels

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target,)

    def says(self, rules: Sequence[HierarchicalRule]) -> Says:
        return Says(np.array([rule.frequencies for rule in rules], dtype=np.float64))

    def predictions(self, says: Says) -> NDArray[np.int8]:
        """For each label, 1 if its frequency is at least a half."""
        return (says.amounts >= THRESHOLD).astype(np.int8)

    def probabilities(self, says: Says) -> NDArray[np.float64]:
        return says.amounts

    def explanation(self, says: Says) -> dict[str, Any]:
        return {"prediction": [LABEL_JOINER.join(self._predicted(shares)) for shares in says.amounts]}

    def answers(self, labels: Any, n_rows: int) -> NDArray[np.bool_]:
        if np.ndim(labels) == 2 and np.shape(labels)[1] == len(self.labels):
            columns = zip(self.labels, answer_columns(labels, self.labels, n_rows), strict=True)
            flags = np.column_stack([class_positions(Target(label, (0, 1)), series) for label, series in columns])
            return self.hierarchy.with_ancestors(flags)
        (series,) = answer_columns(labels, self.target_columns, n_rows)
        positions, cells = factorize(series)
        refuse_first(self.target, series, positions < 0, "is not a label; drop the row or fill it in")
        paths = (filter(None, map(str.strip, category_text(cell).split(LABEL_JOINER))) for cell in cells)
        return np.array([self.hierarchy.flags(each) for each in paths])[positions]

    def counted(
        self, rules: Sequence[HierarchicalRule], coverage: Coverage, answers: NDArray[Any], weights: Weights
    ) -> Iterator[HierarchicalRule]:
        """A rule that decides no row keeps its frequencies."""
        totals = rounded(coverage.sums(np.ones(len(answers)) if weights is None else weights))
        for rule, rows, total in zip(rules, coverage, totals, strict=True):
            shares = label_frequencies(answers, np.flatnonzero(rows), weights) if total else rule.frequencies
            yield HierarchicalRule(rule.conditions, shares, total)

    def fault(self, rule: HierarchicalRule) -> str | None:
        is_sound = self.hierarchy.is_consistent(rule.frequencies) and 0 <= rule.rows < math.inf
        return None if is_sound else "needs frequencies from 0 to 1, with none above an ancestor's, and a count"

    def text(self, rule: HierarchicalRule) -> str:
        return _set_text(self._predicted(np.array(rule.frequencies)))

    def figures(self, rules: Sequence[HierarchicalRule]) -> Iterable[str]:
        return (f"[rows: {number_text(rule.rows)}]" for rule in rules)

    def frame_columns(self, rules: Sequence[HierarchicalRule]) -> dict[str, Any]:
        says = self.says(rules)
        shares = {f"frequency({label})": says.amounts[:, at] for at, label in enumerate(self.labels)}
        return {**self.explanation(says), "training_rows": [rule.rows for rule in rules], **shares}

    def notes(self, rules: Sequence[HierarchicalRule]) -> Iterator[str]:
        yield _MEANING
        for number, rule in enumerate(rules, 1):
            by_share = defaultdict(list)
            for label, share in self._present(rule).items():
                by_share[share].append(label)
            groups = (f"{number_text(share)} {_set_text(by_share[share])}" for share in sorted(by_share, reverse=True))
            yield f"{_FREQUENCIES} {number}: {', '.join(groups)}".rstrip()
        yield f"{_LABELS} {', '.join(map(quote, self.labels))}"

    @classmethod
    def read(cls, page: Page, title: str) -> tuple[Self, RuleReader[HierarchicalRule]]:
        def read_rule(conditions: Conjunction, line: Line) -> HierarchicalRule:
            predicted = hierarchy.flags(line.enclosed("{}", line.name))
            frequencies = listed.pop(page.printed_numbers.get(line.number, -1), predicted.astype(float).tolist())
            if not np.array_equal(np.array(frequencies) >= THRESHOLD, predicted):
                raise InputError("the labels differ from the frequencies; change those too, or delete their line")
            return HierarchicalRule(conditions, tuple(frequencies), *line.named_figures("rows"))

        page.skip(_MEANING)
        hierarchy = page.required_note(_LABELS, _read_hierarchy)
        listed = dict(page.notes(_FREQUENCIES, lambda line: _read_frequencies(line, hierarchy)))
        return cls(page.target_name(title), hierarchy), read_rule

    def record(self) -> Record:
        return {"target": self.target, "labels": self.labels}

    def rule_record(self, rule: HierarchicalRule) -> Record:
        return {"then": self._present(rule), "rows": rule.rows}

    @classmethod
    def parse(cls, record: Record) -> Self:
        return cls(convert(record["target"], str), Hierarchy(convert(record["labels"], tuple[str, ...])))

    def parse_rule(self, conditions: Conjunction, record: Record) -> HierarchicalRule:
        found = convert(record, _RuleRecord)
        return HierarchicalRule(conditions, tuple(_spread(self.hierarchy, found.then)), found.rows)

    def _predicted(self, frequencies: NDArray[np.float64]) -> list[str]:
        return self.hierarchy.most_specific(frequencies >= THRESHOLD)

    def _present(self, rule: HierarchicalRule) -> dict[str, float]:
        return {label: share for label, share in zip(self.labels, rule.frequencies, strict=True) if share}


def label_frequencies(answers: NDArray[np.bool_], rows: NDArray[np.intp], weights: Weights) -> tuple[float, ...]:
    """Each label's share of these rows."""
    # Summed row by row, so that rounding errors cannot put a label above its ancestor.
    shares = np.ones(len(rows)) if weights is None else weights[rows]
    totals = np.multiply(answers[rows], shares[:, None], order="C").sum(axis=0)
    return rounded(np.minimum(totals / shares.sum(), 1.0))


def _spread(hierarchy: Hierarchy, shares: Mapping[str, float]) -> list[float]:
    frequencies = [0.0] * len(hierarchy.labels)
    for label, share in shares.items():
        frequencies[hierarchy.position(label)] = share
    return frequencies


def _set_text(labels: Iterable[str]) -> str:
    return "{" + ", ".join(map(quote, labels)) + "}"


def _read_hierarchy(line: Line) -> Hierarchy:
    labels = line.series(line.name) or [line.name()]
    require_distinct(labels)
    return Hierarchy(tuple(labels))


def _read_frequencies(line: Line, hierarchy: Hierarchy) -> tuple[float, list[float]]:
    number = line.amount()
    line.expect(":")
    groups = line.series(lambda: (line.amount(), line.enclosed("{}", line.name)))
    require_distinct([label for _, labels in groups for label in labels])
    frequencies = _spread(hierarchy, {label: share for share, labels in groups for label in labels})
    if not hierarchy.is_consistent(frequencies):
        raise InputError("a frequency must be at most 1, and not above that of an ancestor")
    return number, frequencies
