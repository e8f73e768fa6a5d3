"""The finished list, checked on all the real rows: each rule names its best class and obeys the user's limits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from antrules.data.dataset import Dataset
from antrules.data.weights import rows_behind
from antrules.kernels.arrays import Floats, Ints
from antrules.model.building import rule_list
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition, Operator
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule
from antrules.search.engine.binning import Binned
from antrules.search.engine.limits import Limits
from antrules.search.engine.round_cuts import with_round_cuts

Merits = Callable[[Floats], Floats]
"""From each rule's evidence for each class, how good it would be to name each class."""


class Finisher(NamedTuple):
    """Finishes the lists of one fit.

    Attributes:
        keeps_alike: Whether a last rule that names the default's class stays.
        row_weight: One effective row, in the units of the user's weights.
    """

    dataset: Dataset
    outcome: Classes
    limits: Limits
    merits: Merits
    keeps_alike: bool
    row_weight: float

    def finished(self, rules: Sequence[Rule]) -> RuleClassifier:
        while True:
            model = _relabelled(rule_list(self.dataset, rules, self.outcome), self.merits)
            rules = list(model.rules)
            offender = _too_small(model, self.dataset, self.limits.min_cases)
            if offender is None and self.outcome.event is not None:
                offender = _out_of_order(model, self.limits, self.outcome.event)
            is_idle = not self.keeps_alike and len(rules) > 1 and rules[-2].prediction == rules[-1].prediction
            if offender is None and is_idle:
                offender = len(rules) - 2
            if offender is None:
                return model
            del rules[offender]

    def proven(self, model: RuleClassifier, least_proof: float) -> RuleClassifier:
        """Without the rules that the real rows do not bear out: each must be worth so many nats to them."""
        matcher = Matcher.for_dataset(self.dataset)
        while least_proof and model.n_rules > 1:
            shorter = [model.rules[:at] + model.rules[at + 1 :] for at in range(model.n_rules - 1)]
            losses = [self._loss(rules, matcher) for rules in shorter]
            if min(losses) - self._loss(model.rules, matcher) >= least_proof:
                break
            model = self.finished(shorter[int(np.argmin(losses))])
        return model

    def with_round_cuts(self, model: RuleClassifier, binned: Sequence[Binned]) -> RuleClassifier:
        evidence = model.outcome.says(model.rules).amounts
        surprises = np.log(evidence.sum(axis=1, keepdims=True) / evidence)
        conjunctions = [rule.conditions for rule in model.rules]
        weights = self.dataset.all_weights / self.row_weight

        def row_losses(matcher: Matcher, rows: Ints) -> Floats:
            return weights[rows] * surprises[matcher.first_match(conjunctions), self.dataset.labels[rows]]

        rounded = with_round_cuts(self.dataset, binned, conjunctions, row_losses)
        if rounded == conjunctions:
            return model
        return self.finished([replace(rule, conditions=own) for rule, own in zip(model.rules, rounded, strict=True)])

    def _loss(self, rules: Sequence[Rule], matcher: Matcher) -> float:
        """In nats, with each rule's own rates."""
        coverage = FirstMatch().coverage(rules, matcher)
        counts = coverage.counts(self.dataset.labels, self.dataset.n_classes, self.dataset.weights) / self.row_weight
        return float(-xlogy(counts, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)).sum())


def _relabelled(model: RuleClassifier, merits: Merits) -> RuleClassifier:
    """A rule keeps its class unless another is better."""
    evidence, named = model.outcome.says(model.rules)
    assert named is not None
    worth = merits(evidence)
    is_beaten = worth.max(axis=1) > worth[np.arange(model.n_rules), named]
    if not is_beaten.any():
        return model
    labels = np.where(is_beaten, worth.argmax(axis=1), named).tolist()
    rules = (replace(rule, prediction=label) for rule, label in zip(model.rules, labels, strict=True))
    return replace(model, rules=tuple(rules))


def _too_small(model: RuleClassifier, dataset: Dataset, min_cases: int) -> int | None:
    if dataset.weights is None:
        sizes = np.array([sum(rule.counts) for rule in model.rules])
    else:
        sizes = model.combiner.coverage(model.rules, Matcher.for_dataset(dataset)).sums(rows_behind(dataset))
    return next((position for position, size in enumerate(sizes[:-1]) if size < min_cases), None)


def _out_of_order(model: RuleClassifier, limits: Limits, event: int) -> int | None:
    """Raising a value moves rows between a rule and those below it. That must never lower the risk."""
    if not limits.directions:
        return None
    risks = model.outcome.probabilities(model.outcome.says(model.rules))[:, event]
    for position, rule in enumerate(model.rules[:-1]):
        for condition in rule.conditions:
            sign = limits.directions.get(condition.column, 0) * _side(condition)
            if (sign * (risks[position] - risks[position + 1 :]) < 0).any():
                return position
    return None


def _side(condition: Condition) -> int:
    """1 if the condition picks high values, -1 if low ones, and 0 if it treats all known values alike."""
    if condition.operator is Operator.EQUALS:
        return 1 if condition.value == "true" else -1
    return (condition.operator in LOWER_BOUNDS) - (condition.operator in UPPER_BOUNDS)
