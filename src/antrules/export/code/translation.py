"""Each kind of model as a `Program`. To export a new kind, register one function with `translate`."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from antrules.errors import InputError
from antrules.export.code.program import Arithmetic, Compare, First, Formula, Lookup, Program, Step, Sum, Test, When
from antrules.export.code.tree_translation import tree_steps
from antrules.model.base import Model
from antrules.model.class_rules import ClassRules
from antrules.model.hierarchy import HierarchicalList
from antrules.model.multi_label import MultiLabelList
from antrules.model.predicates.rules import PredicateRules
from antrules.model.regression import RegressionList
from antrules.model.rule_list import RuleList
from antrules.model.rule_model import RuleModel
from antrules.model.rule_set import RuleSet
from antrules.model.rules import TIE_MARGIN
from antrules.model.trees.base import TreeModel
from antrules.model.vote import Vote

# Databases allow only a thousand or two columns, so the rules of a larger set are spelt out in each sum.
_MOST_MATCH_STEPS = 300


def program_for(model: Model, language: str) -> Program:
    if not isinstance(model, Model):
        raise InputError(f"expected a model, such as a fitted estimator's model_, not {type(model).__name__}")
    if language not in model.exports:
        raise InputError(f"a {model.kind} model cannot be written as {language}")
    return translate(model)


@singledispatch
def translate(model: Model) -> Program:
    raise InputError(f"a {model.kind} model cannot be exported")


class _Choice(NamedTuple):
    """The number of the deciding rule, the number of the class, and its probability."""

    rule: Step
    winner: Formula
    probability: Formula


@translate.register
def _classifier(model: RuleList | RuleSet | Vote) -> Program:
    rule, winner, probability = _vote(model) if isinstance(model, Vote) else _choice(model, "", _MOST_MATCH_STEPS)
    classes = model.target.classes
    if isinstance(winner, Step):
        prediction = Lookup(winner, classes)
    else:
        prediction = Lookup(rule, [classes[position] for position in model.rule_predictions])
    return Program(model.schema, {"prediction": prediction, "rule": rule, "probability": probability})


@translate.register
def _trees(model: TreeModel) -> Program:
    rule, winner, totals = tree_steps(model)
    prediction = Lookup(winner, model.target.classes)
    return Program(model.schema, {"prediction": prediction, "rule": rule, "probability": winning_share(totals, winner)})


@translate.register
def _regression(model: RegressionList) -> Program:
    rule = _first_rule("rule", model, range(model.n_rules))
    outputs: dict[str, Formula] = {"prediction": Lookup(rule, model.rule_values.tolist()), "rule": rule}
    return Program(model.schema, outputs, is_regression=True)


@translate.register
def _hierarchical(model: HierarchicalList) -> Program:
    rule = _first_rule("rule", model, range(model.n_rules))
    return Program(model.schema, {"prediction": Lookup(rule, model.rule_labels), "rule": rule})


@translate.register
def _multi_label(model: MultiLabelList) -> Program:
    outputs: dict[str, Formula] = {}
    for number, (target, view) in enumerate(zip(model.targets, model.views, strict=True), 1):
        tests = [model.rules[position].conditions for position in view.rules[:-1]]
        place = Step(f"place_{number}", First(tests, range(1, len(view.rules) + 1)))
        outputs[f"prediction_{target.name}"] = Lookup(place, [target.classes[at] for at in view.predictions])
        outputs[f"rule_{target.name}"] = Lookup(place, (view.rules + 1).tolist())
        outputs[f"probability_{target.name}"] = Lookup(place, view.probabilities.tolist(), exact=False)
    return Program(model.schema, outputs)


@translate.register
def _predicates(model: PredicateRules) -> Program:
    rule = Step("rule", First([[test] for test in model.predicates], range(1, model.n_rules + 1)))
    shares = model.rule_probabilities[np.arange(model.n_rules), model.rule_predictions].tolist()
    probability: Formula = Lookup(rule, shares, exact=False)
    if model.votes:
        rule, share = _predicate_vote(model)
        probability = When([Compare(rule, "<", model.n_rules)], share, shares[-1])
    prediction = Lookup(rule, [model.target.classes[position] for position in model.rule_predictions])
    outputs: dict[str, Formula] = {"prediction": prediction, "rule": rule, "probability": probability}
    return Program(model.schema, outputs, geography=model.geography)


def _predicate_vote(model: PredicateRules) -> tuple[Step, Formula]:
    """The first matching rule of the class that wins, and that class's share."""
    matches = [Step(f"match_{number}", When([test], 1)) for number, test in enumerate(model.predicates, 1)]
    ballots = list(zip(matches, model.points.tolist(), model.rule_predictions.tolist(), strict=False))
    totals = [
        Step(
            f"points_{at + 1}",
            Sum([Arithmetic(match, "*", points) for match, points, to in ballots if to == at] or [0.0]),
        )
        for at in range(len(model.prior))
    ]
    winner = largest("winner", totals, model.preference)
    tests = [[Compare(match, "=", 1), Compare(winner, "=", to + 1)] for match, _, to in ballots]
    return Step("rule", First(tests, range(1, model.n_rules + 1))), winning_share(totals, winner)


def largest(name: str, totals: Sequence[Step], preference: Sequence[int]) -> Step:
    """The number of the largest total. A tie goes to the position that comes first in `preference`."""
    ordered = [totals[position] for position in preference]
    tests = [[Compare(total, ">=", later) for later in ordered[at + 1 :]] for at, total in enumerate(ordered[:-1])]
    return Step(name, First(tests, [position + 1 for position in preference]))


def pick(number: Step, options: Sequence[Formula]) -> Formula:
    """The option whose number, from 1, the step gives."""
    return Sum([When([Compare(number, "=", at)], option) for at, option in enumerate(options, 1)])


def winning_share(evidence: Sequence[Formula], winner: Step) -> Formula:
    """The winner's probability, as `model.rules.probabilities` gives it, but for the hair that settles ties."""
    total = Step("total", Sum(evidence))
    own = Step("own", pick(winner, evidence))
    rivals = [[Compare(Sum([amount, Arithmetic(total, "*", TIE_MARGIN / 2)]), ">=", own)] for amount in evidence]
    pooled = Sum([When(test, amount) for test, amount in zip(rivals, evidence, strict=True)])
    return Arithmetic(pooled, "/", Arithmetic(Sum([When(test, 1) for test in rivals]), "*", total))


def _first_rule(name: str, model: RuleModel[Any], order: Sequence[int]) -> Step:
    """The number of the first of these rules that matches. The last is the default."""
    return Step(name, First([model.rules[at].conditions for at in order[:-1]], [at + 1 for at in order]))


def _class_number(model: ClassRules, rule: Step) -> Lookup:
    return Lookup(rule, (model.rule_predictions + 1).tolist())


def _choice(model: RuleList | RuleSet, prefix: str, most_steps: int) -> _Choice:
    if isinstance(model, RuleSet) and model.adds_counts:
        return _added_counts(model, prefix, most_steps)
    order = model.ranking.tolist() if isinstance(model, RuleSet) else range(model.n_rules)
    rule = _first_rule(f"{prefix}rule", model, order)
    shares = model.rule_probabilities[np.arange(model.n_rules), model.rule_predictions]
    return _Choice(rule, _class_number(model, rule), Lookup(rule, shares.tolist(), exact=False))


def _added_counts(model: RuleSet, prefix: str, most_steps: int) -> _Choice:
    points, prior = model.points
    default, classes = model.n_rules, range(len(prior))
    matches: list[Test] = [rule.conditions for rule in model.rules[:-1]]
    if len(matches) <= most_steps:
        flags = [Step(f"{prefix}match_{number}", When(test, 1)) for number, test in enumerate(matches, 1)]
        matches = [[Compare(flag, "=", 1)] for flag in flags]

    def first_among(name: str, positions: Sequence[int]) -> Step:
        return Step(prefix + name, First([matches[at] for at in positions], [*(at + 1 for at in positions), default]))

    def total(position: int) -> Step:
        amounts = points[:-1, position].tolist()
        terms = [When(test, amount) for test, amount in zip(matches, amounts, strict=True) if amount]
        return Step(f"{prefix}points_{position + 1}", Sum(terms or [0.0]))

    first = first_among("first", range(default - 1))
    backers = [
        first_among(f"first_for_{at + 1}", np.flatnonzero(model.rule_predictions[:-1] == at).tolist()) for at in classes
    ]
    totals = [total(position) for position in classes]
    agree = Compare(Sum([When([Compare(backer, "<", default)], 1) for backer in backers]), "<=", 1)
    leader = largest(f"{prefix}largest", totals, classes)
    winner = Step(f"{prefix}winner", When([agree], _class_number(model, first), leader))
    backer = Step(f"{prefix}backer", pick(winner, backers))
    rule = Step(f"{prefix}rule", When([Compare(backer, "<", default)], backer, first))
    is_default = [Compare(first, "=", default)]
    evidence = [
        Step(f"evidence_{at + 1}", Sum([When(is_default, float(points[-1, at]), totals[at]), float(prior[at])]))
        for at in classes
    ]
    return _Choice(rule, winner, winning_share(evidence, winner))


def _vote(model: Vote) -> _Choice:
    most_steps = _MOST_MATCH_STEPS // len(model.voters)
    choices = [_choice(voter, f"voter_{number}_", most_steps) for number, voter in enumerate(model.voters, 1)]
    votes = [
        choice.winner if isinstance(choice.winner, Step) else Step(f"voter_{number}_winner", choice.winner)
        for number, choice in enumerate(choices, 1)
    ]
    ballots = list(zip(votes, model.points.tolist(), strict=True))
    totals = [
        Step(f"points_{number}", Sum([When([Compare(vote, "=", number)], points) for vote, points in ballots]))
        for number in range(1, len(model.preference) + 1)
    ]
    winner, order = largest("winner", totals, model.preference), model.seniority.tolist()
    speaker = Step("speaker", First([[Compare(votes[at], "=", winner)] for at in order[:-1]], [at + 1 for at in order]))
    rules = [Sum([choice.rule, offset]) for choice, offset in zip(choices, model.offsets, strict=True)]
    return _Choice(Step("rule", pick(speaker, rules)), winner, winning_share(totals, winner))
