"""An ordered list of rules: the first that matches a row decides it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.schema import Schema, Target
from antrules.model.answers import Weights, cross_counts
from antrules.model.class_rules import ClassRules, Decisions, as_floats, parse_content, read_classes, read_rules
from antrules.model.matching import Matcher
from antrules.model.rule_model import FIRST_MATCH
from antrules.model.rules import Rule, rounded
from antrules.model.simplify import simplify
from antrules.model.text.page import Page
from antrules.model.text.phrases import quote


@dataclass(frozen=True, repr=False, eq=False)
class RuleList(ClassRules):
    """Rules in order. The last has no conditions, and is the default."""

    kind = "rule-list"
    title = rf"Rules for (.*)\. {re.escape(FIRST_MATCH)}"

    schema: Schema
    target: Target
    rules: tuple[Rule, ...]
    prior: tuple[float, ...]
    class_weights: tuple[float, ...] | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_training(
        cls,
        dataset: Dataset,
        rules: Sequence[Rule],
        prior: Iterable[float],
        class_weights: tuple[float, ...] | None = None,
    ) -> Self:
        """Simplify the rules that a search found, and count the training rows that each decides."""
        kept = simplify(dataset.schema, [rule.conditions for rule in rules])
        deciding = Matcher(dataset.schema, dataset.values, dataset.n_rows).first_match([tests for _, tests in kept])
        counts = cross_counts(deciding, dataset.labels, (len(kept), dataset.n_classes), dataset.weights)
        tidy = (
            Rule(tests, int(rules[at].prediction), rounded(row)) for (at, tests), row in zip(kept, counts, strict=True)
        )
        weights = None if class_weights is None else as_floats(class_weights)
        return cls(dataset.schema, dataset.target, tuple(tidy), as_floats(prior), weights)

    @property
    def method(self) -> str:
        """How the rules combine."""
        return FIRST_MATCH

    @property
    def heading(self) -> str:
        return f"Rules for {quote(self.target.name)}. {self.method}"

    def decide(self, matcher: Matcher) -> Decisions:
        return self._by_rule(self._first_match(matcher))

    def predict(self, table: Any) -> NDArray[Any]:
        return self.classes[self.rule_predictions].take(self._first_match(self._matcher(table)))

    def counted(self, matcher: Matcher, classes: NDArray[Any], weights: Weights) -> Self:
        counts = cross_counts(self._first_match(matcher), classes, (self.n_rules, len(self.prior)), weights)
        rules = (replace(rule, counts=rounded(row)) for rule, row in zip(self.rules, counts, strict=True))
        return replace(self, rules=tuple(rules))

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], schema: Schema, origin: Mapping[str, Any]) -> Self:
        (target, prior, weights), rules = parse_content(content, schema)
        return cls(schema, target, rules, prior, weights, origin)

    @classmethod
    def from_page(cls, page: Page) -> Self:
        target, prior, weights = read_classes(page, cls.title)
        rules = read_rules(page, target, None)
        return cls(page.schema, target, rules, prior, weights, page.origin)

    def _fault(self, rule: Rule) -> str | None:
        return super()._fault(rule) if rule.quality is None else "has a quality, which a list does not use"
