"""Fuzzy rules as a `Program`, with the arithmetic of `memberships.py` in the same order."""

from collections.abc import Sequence
from dataclasses import replace

from antrules.export.code.class_translation import Verdict, from_evidence, pick
from antrules.export.code.program import (
    Arithmetic,
    Compare,
    Extreme,
    First,
    Formula,
    Power,
    Product,
    Reading,
    Step,
    Sum,
    When,
)
from antrules.model.conditions import Condition, Operator
from antrules.model.fuzzy.memberships import NORMS, FuzzyTest
from antrules.model.fuzzy.rules import TIE, FuzzyRules

# Databases allow only a thousand or two columns, so the rules of a larger model are spelt out wherever they are needed.
_MOST_ACTIVATION_STEPS = 300


def fuzzy_verdict(model: FuzzyRules) -> Verdict:
    activations = [_all_of(model.norm, list(map(_membership, rule.tests))) for rule in model.rules]
    if len(activations) <= _MOST_ACTIVATION_STEPS:
        activations = [Step(f"activation_{number}", each) for number, each in enumerate(activations, 1)]
    by_class: list[list[Formula]] = [[] for _ in model.totals]
    for rule, activation in zip(model.rules, activations, strict=True):
        by_class[rule.prediction].append(activation)
    greatest = [Step(f"greatest_{at + 1}", Extreme("max", own or [0.0])) for at, own in enumerate(by_class)]
    degrees = [Step(f"degree_{at + 1}", _any_of(model.norm, own, greatest[at])) for at, own in enumerate(by_class)]
    highest = Step("highest", Extreme("max", degrees))
    preference = sorted(range(len(degrees)), key=lambda position: -model.totals[position])
    leads = [[Compare(degrees[at], ">=", Arithmetic(highest, "*", 1 - TIE))] for at in preference[:-1]]
    winner = Step("winner", First(leads, [at + 1 for at in preference]))
    strongest = Step("strongest", pick(winner, greatest))
    is_deciding = [
        [Compare(winner, "=", rule.prediction + 1), Compare(activation, ">=", strongest)]
        for rule, activation in zip(model.rules, activations, strict=True)
    ]
    is_default = [Compare(highest, "=", 0)]
    numbers = [model.n_rules, *range(1, model.n_rules + 1)]
    deciding = Step("rule", First([is_default, *is_deciding], numbers))
    evidence = [Step(f"evidence_{at + 1}", When(is_default, model.totals[at], each)) for at, each in enumerate(degrees)]
    return from_evidence(deciding, winner, evidence)


def _membership(test: FuzzyTest) -> Formula:
    condition = test.condition
    otherwise: Formula = When([Condition(condition.column, Operator.IS_MISSING)], 1) if test.or_missing else 0
    if test.limit is not None and test.limit != condition.value:
        operator = Operator.ABOVE if condition.operator is Operator.AT_LEAST else Operator.BELOW
        is_on_slope = replace(condition, operator=operator, value=test.limit)
        past_limit = Arithmetic(Reading(condition.column), "-", test.limit_number)
        otherwise = When([is_on_slope], Arithmetic(past_limit, "/", condition.cut - test.limit_number), otherwise)
    return When([condition], 1, otherwise)


def _all_of(norm: str, memberships: Sequence[Formula]) -> Formula:
    if not memberships:
        return 1.0
    if exponent := NORMS[norm].exponent:
        return _complement(_bounded_sum(list(map(_complement, memberships)), exponent))
    return Extreme("min", memberships) if norm == "min" else Product(memberships)


def _any_of(norm: str, activations: Sequence[Formula], greatest: Step) -> Formula:
    if norm == "min" or not activations:
        return greatest
    if exponent := NORMS[norm].exponent:
        return _bounded_sum(activations, exponent)
    return Extreme("max", [greatest, _complement(Product(list(map(_complement, activations))))])


def _bounded_sum(degrees: Sequence[Formula], exponent: float) -> Formula:
    if exponent == 1:
        return Extreme("min", [1.0, Sum(degrees)])
    return Extreme("min", [1.0, Power(Sum([Power(degree, exponent) for degree in degrees]), 1 / exponent)])


def _complement(degree: Formula) -> Formula:
    return Arithmetic(1, "-", degree)
