"""An ordered list over a hierarchy of labels, written as paths such as 01/02/03."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from antrules.data.encoding import Values, category_text, factorize, refuse_first
from antrules.data.schema import Schema, Target
from antrules.data.targets import LABEL_JOINER
from antrules.errors import InputError, unknown_name
from antrules.model.answers import Weights, answer_columns, class_positions
from antrules.model.conditions import Conjunction
from antrules.model.matching import Matcher
from antrules.model.rule_model import FIRST_MATCH, RuleModel
from antrules.model.rules import Antecedent, rounded
from antrules.model.simplify import simplify_reached
from antrules.model.storage import records
from antrules.model.text.page import Page
from antrules.model.text.phrases import number_text, quote
from antrules.model.text.tokens import Line, require_distinct

THRESHOLD = 0.5

_MEANING = "A rule predicts the labels whose frequency is at least 0.5, and shows the most specific of them."
_LABELS, _FREQUENCIES = "Labels:", "Frequencies in rule"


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
        shares, (descendants, ancestors) = np.array(frequencies), self.ancestry
        in_range = len(shares) == len(self.labels) and ((shares >= 0) & (shares <= 1)).all()
        return bool(in_range and (shares[descendants] <= shares[ancestors]).all())


@dataclass(frozen=True)
class HierarchicalRule(Antecedent):
    """`frequencies` holds each label's share of the `rows` that the rule decides."""

    frequencies: tuple[float, ...]
    rows: float = 0.0


@dataclass(frozen=True, repr=False, eq=False)
class HierarchicalList(RuleModel[HierarchicalRule]):
    """Rules in order, for the column of labels called `target`."""

    kind = "hierarchical-list"
    title = rf"Hierarchical rules for (.*)\. {re.escape(FIRST_MATCH)}"

    schema: Schema
    target: str
    hierarchy: Hierarchy
    rules: tuple[HierarchicalRule, ...]
    origin: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.labels or len(self.hierarchy.positions) < len(self.labels):
            raise InputError("a hierarchy needs labels, and none twice")
        super().__post_init__()

    @classmethod
    def from_training(
        cls,
        schema: Schema,
        values: Mapping[str, Values],
        target: str,
        labels: Sequence[str],
        answers: NDArray[Any],
        conjunctions: Sequence[Conjunction],
        weights: Weights = None,
    ) -> Self:
        """Simplify the conjunctions, of which the last is empty, and give each the frequencies of its rows.

        `answers` has a column of flags for each label. A rule that decides no row is dropped. If that is the
        default, it takes the frequencies of all rows.
        """
        hierarchy, matcher = Hierarchy(tuple(labels)), Matcher(schema, values, len(answers))
        answers = hierarchy.with_ancestors(answers)
        rules = tuple(
            HierarchicalRule(conditions, _frequencies(answers, rows, weights))
            for conditions, rows in simplify_reached(schema, conjunctions, matcher, weights)
        )
        return cls(schema, target, hierarchy, rules)._counted(matcher, answers, weights)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.hierarchy.labels

    @property
    def target_columns(self) -> tuple[str, ...]:
        return (self.target,)

    @property
    def heading(self) -> str:
        return f"Hierarchical rules for {quote(self.target)}. {FIRST_MATCH}"

    @cached_property
    def rule_frequencies(self) -> NDArray[np.float64]:
        return np.array([rule.frequencies for rule in self.rules], dtype=np.float64)

    @cached_property
    def rule_labels(self) -> list[str]:
        """Each rule's most specific labels, joined by @."""
        return [LABEL_JOINER.join(self._predicted(rule)) for rule in self.rules]

    def deciding_rules(self, table: Any) -> NDArray[np.intp]:
        """The position, from 0, of the rule that decides each row."""
        return self._first_match(self._matcher(table))

    def predict(self, table: Any) -> NDArray[np.int8]:
        """For each row and label, 1 if the label's frequency is at least a half."""
        return (self.rule_frequencies >= THRESHOLD).astype(np.int8).take(self.deciding_rules(table), axis=0)

    def predict_proba(self, table: Any) -> NDArray[np.float64]:
        """For each row and label, the label's frequency in the deciding rule."""
        return self.rule_frequencies.take(self.deciding_rules(table), axis=0)

    def outcome_text(self, rule: HierarchicalRule) -> str:
        return _set_text(self._predicted(rule))

    def figures_text(self, rule: HierarchicalRule) -> str:
        return f"[rows: {number_text(rule.rows)}]"

    def to_dict(self) -> dict[str, Any]:
        rules = [
            {"if": records.conjunction_record(rule.conditions), "then": self._present(rule), "rows": rule.rows}
            for rule in self.rules
        ]
        return {"target": self.target, "labels": self.labels, "rules": rules}

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        hierarchy = Hierarchy(records.parse_texts(content["labels"]))
        rules = tuple(
            HierarchicalRule(
                records.parse_conjunction(record["if"], schema),
                records.parse_numbers(_spread(hierarchy, records.expect(record["then"], dict))),
                records.parse_number(record["rows"]),
            )
            for record in records.expect(content["rules"], list)
        )
        return cls(schema, records.expect(content["target"], str), hierarchy, rules, origin)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        def read(conditions: Conjunction, line: Line) -> HierarchicalRule:
            predicted = hierarchy.flags(line.enclosed("{}", line.name))
            frequencies = listed.pop(page.printed_numbers.get(line.number, -1), predicted.astype(float).tolist())
            if not np.array_equal(np.array(frequencies) >= THRESHOLD, predicted):
                raise InputError("the labels differ from the frequencies; change those too, or delete their line")
            return HierarchicalRule(conditions, tuple(frequencies), *line.named_figures("rows"))

        page.skip(_MEANING)
        hierarchy = page.required_note(_LABELS, _read_hierarchy)
        listed = dict(page.notes(_FREQUENCIES, lambda line: _read_frequencies(line, hierarchy)))
        rules = tuple(page.rules(read))
        return cls(page.schema, page.target_name(cls.title), hierarchy, rules, page.origin)

    def _predicted(self, rule: HierarchicalRule) -> list[str]:
        return self.hierarchy.most_specific(np.array(rule.frequencies) >= THRESHOLD)

    def _present(self, rule: HierarchicalRule) -> dict[str, float]:
        return {label: share for label, share in zip(self.labels, rule.frequencies, strict=True) if share}

    def _explanations(self, matcher: Matcher) -> tuple[NDArray[np.intp], Mapping[str, Any]]:
        return self._first_match(matcher), self._one_rule_each(self.rule_labels)

    def _rule_columns(self) -> Mapping[str, Any]:
        shares = {f"frequency({label})": self.rule_frequencies[:, at] for at, label in enumerate(self.labels)}
        return {"prediction": self.rule_labels, "training_rows": [rule.rows for rule in self.rules], **shares}

    def _recounted(self, matcher: Matcher, labels: Any, weights: Weights) -> Self:
        if np.ndim(labels) == 2 and np.shape(labels)[1] == len(self.labels):
            columns = zip(self.labels, answer_columns(labels, self.labels, matcher.n_rows), strict=True)
            flags = np.column_stack([class_positions(Target(label, (0, 1)), series) for label, series in columns])
            return self._counted(matcher, self.hierarchy.with_ancestors(flags), weights)
        (series,) = answer_columns(labels, self.target_columns, matcher.n_rows)
        positions, cells = factorize(series)
        refuse_first(self.target, series, positions < 0, "is not a label; drop the row or fill it in")
        paths = (filter(None, map(str.strip, category_text(cell).split(LABEL_JOINER))) for cell in cells)
        return self._counted(matcher, np.array([self.hierarchy.flags(each) for each in paths])[positions], weights)

    def _counted(self, matcher: Matcher, answers: NDArray[np.bool_], weights: Weights) -> Self:
        """A rule that decides no row keeps its frequencies."""
        deciding = self._first_match(matcher)
        totals = rounded(np.bincount(deciding, weights, self.n_rules).astype(np.float64))
        rules = []
        for position, (rule, total) in enumerate(zip(self.rules, totals, strict=True)):
            shares = _frequencies(answers, np.flatnonzero(deciding == position), weights) if total else rule.frequencies
            rules.append(HierarchicalRule(rule.conditions, shares, total))
        return replace(self, rules=tuple(rules))

    def _fault(self, rule: HierarchicalRule) -> str | None:
        is_sound = self.hierarchy.is_consistent(rule.frequencies) and 0 <= rule.rows < math.inf
        return None if is_sound else "needs frequencies from 0 to 1, with none above an ancestor's, and a count"

    def _notes(self) -> Iterator[str]:
        yield _MEANING
        for number, rule in enumerate(self.rules, 1):
            by_share = defaultdict(list)
            for label, share in self._present(rule).items():
                by_share[share].append(label)
            groups = (f"{number_text(share)} {_set_text(by_share[share])}" for share in sorted(by_share, reverse=True))
            yield f"{_FREQUENCIES} {number}: {', '.join(groups)}".rstrip()
        yield f"{_LABELS} {', '.join(map(quote, self.labels))}"


def _frequencies(answers: NDArray[np.bool_], rows: NDArray[np.intp], weights: Weights) -> tuple[float, ...]:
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
