"""Prism, which covers each class in turn, and PrismCTC, which chooses the class of each rule."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.weights import as_evidence
from antrules.model.building import class_outcome, counted_classifier, rule_list, rule_set
from antrules.model.combiners.base import Combiner
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.sets import Unordered
from antrules.model.conditions import Conjunction
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule, rounded
from antrules.search.prism.grower import Grower
from antrules.search.shared.class_weights import class_shifted

# Of a rule's precision, its class's share of the remaining rows, and the share of them that it covers.
Measure = Callable[[float, float, float], float]

# Simplifying compares every pair of rules. Beyond this many, it would take longer than the search.
MOST_SIMPLIFIED = 300
# Scores are rounded, so that the order of a sum cannot break a tie.
_DIGITS = 12


def _j_measure(precision: float, base: float, coverage: float) -> float:
    """Negative for a rule that is worse than chance, which the formula alone would also reward."""
    pairs = (precision, base), (1 - precision, 1 - base)
    return math.copysign(coverage * sum(own * math.log2(own / other) for own, other in pairs if own), precision - base)


MEASURES: dict[str, Measure] = {
    "confidence": lambda precision, base, coverage: precision,
    "j_measure": _j_measure,
    "lift": lambda precision, base, coverage: precision / base,
    "leverage": lambda precision, base, coverage: coverage * (precision - base),
}


def learn_prism(dataset: Dataset, min_cases: float, class_weights: tuple[float, ...] | None) -> RuleClassifier:
    evidence = as_evidence(dataset)
    grower = Grower(class_shifted(evidence, class_weights), min_cases)
    found = dict.fromkeys(rule for label in range(dataset.n_classes) for rule in _cover_class(grower, label))
    return _labelled(Unordered(), dataset, evidence, list(found), class_weights)


def learn_prism_ctc(
    dataset: Dataset, measure: Measure, min_cases: float, class_weights: tuple[float, ...] | None
) -> RuleClassifier:
    evidence = as_evidence(dataset)
    grower = Grower(class_shifted(evidence, class_weights), min_cases)
    return _labelled(FirstMatch(), dataset, evidence, list(_cover_in_order(grower, measure)), class_weights)


def _cover_class(grower: Grower, label: int) -> Iterator[Conjunction]:
    grower.restart()
    while grower.class_totals[label] and (rule := grower.grow(label)).terms:
        grower.remove(rule.rows)
        yield grower.conditions(rule)


def _cover_in_order(grower: Grower, measure: Measure) -> Iterator[Conjunction]:
    while len(labels := np.flatnonzero(grower.class_totals)) > 1:
        remaining = grower.class_totals.sum()
        rivals = []
        for label in labels.tolist():
            # A class too small for any test must not end the list while others can still be covered.
            if (rule := grower.grow(label)).terms:
                base = grower.class_totals[label] / remaining
                score = measure(rule.positive / rule.total, base, rule.total / remaining)
                size = len({(term.column, term.test) for term in rule.terms})
                rivals.append(((round(float(score), _DIGITS), rule.positive, -size), rule))
        if not rivals:
            return
        _, winner = max(rivals, key=lambda rival: rival[0])
        grower.remove(winner.rows)
        yield grower.conditions(winner)


def _labelled(
    combiner: Combiner,
    dataset: Dataset,
    evidence: Dataset,
    found: Sequence[Conjunction],
    class_weights: tuple[float, ...] | None,
) -> RuleClassifier:
    """Each rule predicts the class with the most evidence. The prior is one row, shared as the classes are."""
    totals = dataset.class_totals()
    prior = rounded(totals / evidence.all_weights.sum())
    outcome = class_outcome(dataset, prior, class_weights)
    model = counted_classifier(dataset, [Rule(conditions, 0) for conditions in (*found, ())], outcome, combiner)
    labels = outcome.says(model.rules).amounts.argmax(axis=1).tolist()
    rules = tuple(replace(rule, prediction=label) for rule, label in zip(model.rules, labels, strict=True))
    if len(found) > MOST_SIMPLIFIED:
        return replace(model, rules=rules)
    return rule_list(dataset, rules, outcome) if combiner == FirstMatch() else rule_set(dataset, rules, outcome)
