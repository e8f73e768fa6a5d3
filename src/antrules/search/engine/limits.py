"""The finished list, checked on all the real rows: each rule predicts its own majority and obeys the user's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.model.building import class_outcome, rule_list
from antrules.model.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition, Operator
from antrules.model.matching import Matcher
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule


@dataclass(frozen=True)
class Limits:
    """`directions` is 1 for a column that may only raise the probability of class `risky`, and -1 for the reverse."""

    max_rules: int
    max_conditions: int
    min_cases: int
    directions: Mapping[str, int] = field(default_factory=dict)
    risky: int = 1


def finished_list(
    dataset: Dataset,
    rules: Sequence[Rule],
    prior: tuple[float, ...],
    class_weights: tuple[float, ...] | None,
    limits: Limits,
    ranks: bool,
) -> RuleClassifier:
    while True:
        model = _relabelled(rule_list(dataset, rules, class_outcome(dataset, prior, class_weights)))
        rules = list(model.rules)
        offender = _too_small(model, dataset, limits.min_cases)
        if offender is None:
            offender = _out_of_order(model, limits)
        if offender is None and not ranks and len(rules) > 1 and rules[-2].prediction == rules[-1].prediction:
            offender = len(rules) - 2
        if offender is None:
            return model
        del rules[offender]


def _relabelled(model: RuleClassifier) -> RuleClassifier:
    """A rule keeps its class unless another has more evidence."""
    evidence, named = model.outcome.says(model.rules)
    is_beaten = evidence.max(axis=1) > evidence[np.arange(model.n_rules), named]
    if not is_beaten.any():
        return model
    labels = np.where(is_beaten, evidence.argmax(axis=1), named).tolist()
    return replace(
        model, rules=tuple(replace(rule, prediction=label) for rule, label in zip(model.rules, labels, strict=True))
    )


def _too_small(model: RuleClassifier, dataset: Dataset, min_cases: int) -> int | None:
    if dataset.weights is None:
        sizes = np.array([sum(rule.counts) for rule in model.rules])
    else:
        decisions = model.decide(Matcher(dataset.schema, dataset.values, dataset.n_rows))
        sizes = np.bincount(decisions.rules[decisions.groups], minlength=model.n_rules)
    return next((position for position, size in enumerate(sizes[:-1]) if size < min_cases), None)


def _out_of_order(model: RuleClassifier, limits: Limits) -> int | None:
    """Raising a value moves rows between a rule and those below it. That must never lower the risk."""
    if not limits.directions:
        return None
    risks = model.outcome.probabilities(model.outcome.says(model.rules))[:, limits.risky]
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
