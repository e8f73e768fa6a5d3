"""The finished list, checked on all the real rows: each rule names its best class and obeys the user's limits."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from antrules.data.dataset import Dataset
from antrules.data.weights import rows_behind
from antrules.kernels.arrays import Floats
from antrules.model.building import rule_list
from antrules.model.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition, Operator
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier
from antrules.model.rules import Rule
from antrules.search.engine.limits import Limits

Merits = Callable[[Floats], Floats]
"""From each rule's evidence for each class, how good it would be to name each class."""


def finished_list(
    dataset: Dataset, rules: Sequence[Rule], outcome: Classes, limits: Limits, merits: Merits, keeps_alike: bool
) -> RuleClassifier:
    """Unless it `keeps_alike` rules, a last rule that names the default's class goes too."""
    while True:
        model = _relabelled(rule_list(dataset, rules, outcome), merits)
        rules = list(model.rules)
        offender = _too_small(model, dataset, limits.min_cases)
        if offender is None and outcome.event is not None:
            offender = _out_of_order(model, limits, outcome.event)
        if offender is None and not keeps_alike and len(rules) > 1 and rules[-2].prediction == rules[-1].prediction:
            offender = len(rules) - 2
        if offender is None:
            return model
        del rules[offender]


def _relabelled(model: RuleClassifier, merits: Merits) -> RuleClassifier:
    """A rule keeps its class unless another is better."""
    evidence, named = model.outcome.says(model.rules)
    worth = merits(evidence)
    is_beaten = worth.max(axis=1) > worth[np.arange(model.n_rules), named]
    if not is_beaten.any():
        return model
    labels = np.where(is_beaten, worth.argmax(axis=1), named).tolist()  # type: ignore[arg-type]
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
