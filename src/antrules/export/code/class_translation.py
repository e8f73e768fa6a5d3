"""Rules that name classes, as formulas. Each combiner has one function here."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from antrules.data.schema import Schema, Target
from antrules.errors import InputError
from antrules.export.code.program import Arithmetic, Compare, First, Formula, Lookup, Program, Step, Sum, Test, When
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.sets import Unordered
from antrules.model.combiners.vote import RuleVote, Vote
from antrules.model.outcomes.classes import Classes
from antrules.model.rules import Rule

# Databases allow only a thousand or two columns, so the rules of a larger set are spelt out in each sum.
_MOST_MATCH_STEPS = 300


class Verdict(NamedTuple):
    """The number of the deciding rule, the number of the class, that class's probability, and every class's."""

    rule: Step
    winner: Step | Lookup
    probability: Formula
    probabilities: Sequence[Formula]


def class_program(schema: Schema, target: Target, verdict: Verdict) -> Program:
    winner = verdict.winner
    if isinstance(winner, Step):
        prediction = Lookup(winner, target.classes)
    else:
        prediction = Lookup(winner.step, [target.classes[int(number) - 1] for number in winner.values])
    outputs: dict[str, Formula] = {"prediction": prediction, "rule": verdict.rule, "probability": verdict.probability}
    return Program(schema, outputs, probabilities=named_probabilities(target, verdict.probabilities))


def named_probabilities(target: Target, shares: Sequence[Formula]) -> dict[str, Formula]:
    return {f"probability({label})": share for label, share in zip(target.classes, shares, strict=True)}


def from_evidence(rule: Step, winner: Step, evidence: Sequence[Formula]) -> Verdict:
    """The probabilities are shares of the evidence."""
    total = Step("total", Sum(evidence))
    shares = [Arithmetic(amount, "/", total) for amount in evidence]
    return Verdict(rule, winner, Arithmetic(pick(winner, evidence), "/", total), shares)


def largest(name: str, totals: Sequence[Step], preference: Sequence[int]) -> Step:
    """The number of the largest total. A tie goes to the position that comes first in `preference`."""
    ordered = [totals[position] for position in preference]
    tests = [[Compare(total, ">=", later) for later in ordered[at + 1 :]] for at, total in enumerate(ordered[:-1])]
    return Step(name, First(tests, [position + 1 for position in preference]))


def pick(number: Step, options: Sequence[Formula]) -> Formula:
    """The option whose number, from 1, the step gives."""
    return Sum([When([Compare(number, "=", at)], option) for at, option in enumerate(options, 1)])


def first_rule(name: str, rules: Sequence[Any], order: Sequence[int]) -> Step:
    """The number of the first of these rules that matches. The last is the default."""
    return Step(name, First([rules[at].conditions for at in order[:-1]], [at + 1 for at in order]))


@singledispatch
def rule_verdict(
    combiner: Any, rules: Sequence[Rule], outcome: Classes, prefix: str = "", most_steps: int = _MOST_MATCH_STEPS
) -> Verdict:
    """`prefix` starts the name of each step, and at most `most_steps` rules may get a step each."""
    raise InputError("these rules cannot be exported")


@rule_verdict.register
def _first_match(
    combiner: FirstMatch, rules: Sequence[Rule], outcome: Classes, prefix: str = "", most_steps: int = 0
) -> Verdict:
    return _by_one_rule(first_rule(f"{prefix}rule", rules, range(len(rules))), rules, outcome)


@rule_verdict.register
def _unordered(
    combiner: Unordered, rules: Sequence[Rule], outcome: Classes, prefix: str = "", most_steps: int = _MOST_MATCH_STEPS
) -> Verdict:
    if combiner.adds_counts:
        return _added_counts(combiner, rules, outcome, prefix, most_steps)
    return _by_one_rule(first_rule(f"{prefix}rule", rules, combiner.ranking(rules, outcome).tolist()), rules, outcome)


@rule_verdict.register
def _vote(combiner: Vote, rules: Sequence[Rule], outcome: Classes) -> Verdict:
    most_steps = _MOST_MATCH_STEPS // len(combiner.voters)
    verdicts = [
        rule_verdict(voter, own, outcome, f"voter_{number}_", most_steps)
        for number, (voter, own) in enumerate(combiner.split(rules), 1)
    ]
    votes = [
        verdict.winner if isinstance(verdict.winner, Step) else Step(f"voter_{number}_winner", verdict.winner)
        for number, verdict in enumerate(verdicts, 1)
    ]
    ballots = list(zip(votes, combiner.points.tolist(), strict=True))
    totals = [
        Step(f"points_{number}", Sum([When([Compare(vote, "=", number)], points) for vote, points in ballots]))
        for number in range(1, len(combiner.preference) + 1)
    ]
    winner = largest("winner", totals, combiner.preference)
    order = combiner.seniority.tolist()
    speaker = Step("speaker", First([[Compare(votes[at], "=", winner)] for at in order[:-1]], [at + 1 for at in order]))
    cited = [Sum([verdict.rule, offset]) for verdict, offset in zip(verdicts, combiner.offsets, strict=True)]
    return from_evidence(Step("rule", pick(speaker, cited)), winner, totals)


@rule_verdict.register
def _rule_vote(combiner: RuleVote, rules: Sequence[Rule], outcome: Classes) -> Verdict:
    """The rule is the first that matches among those of the class that wins."""
    matches = [Step(f"match_{number}", When(rule.conditions, 1)) for number, rule in enumerate(rules[:-1], 1)]
    ballots = list(zip(matches, combiner.points(rules).tolist(), rules, strict=False))
    totals = []
    for position in range(len(outcome.prior)):
        terms = [Arithmetic(match, "*", points) for match, points, rule in ballots if rule.prediction == position]
        totals.append(Step(f"points_{position + 1}", Sum(terms or [0.0])))
    leader = largest("leader", totals, combiner.preference(outcome))
    tests = [[Compare(match, "=", 1), Compare(leader, "=", rule.prediction + 1)] for match, _, rule in ballots]
    deciding = Step("rule", First(tests, range(1, len(rules) + 1)))
    is_default = [Compare(deciding, "=", len(rules))]
    pairs = zip(outcome.says(rules).amounts[-1].tolist(), totals, strict=True)
    evidence = [Step(f"evidence_{number}", When(is_default, *pair)) for number, pair in enumerate(pairs, 1)]
    return from_evidence(deciding, Step("winner", _class_number(rules, deciding)), evidence)


def _class_number(rules: Sequence[Rule], deciding: Step) -> Lookup:
    return Lookup(deciding, [rule.prediction + 1 for rule in rules])


def _by_one_rule(deciding: Step, rules: Sequence[Rule], outcome: Classes) -> Verdict:
    says = outcome.says(rules)
    shares = outcome.probabilities(says)
    own = Lookup(deciding, shares[np.arange(len(rules)), says.choices].tolist(), exact=False)
    each = [Lookup(deciding, column, exact=False) for column in shares.T.tolist()]
    return Verdict(deciding, _class_number(rules, deciding), own, each)


def _added_counts(
    combiner: Unordered, rules: Sequence[Rule], outcome: Classes, prefix: str, most_steps: int
) -> Verdict:
    points, prior = combiner.points(rules, outcome)
    default = len(rules)
    classes = range(len(prior))
    matches: list[Test] = [rule.conditions for rule in rules[:-1]]
    if len(matches) <= most_steps:
        flags = [Step(f"{prefix}match_{number}", When(test, 1)) for number, test in enumerate(matches, 1)]
        matches = [[Compare(flag, "=", 1)] for flag in flags]

    def first_among(name: str, positions: Sequence[int]) -> Step:
        return Step(prefix + name, First([matches[at] for at in positions], [*(at + 1 for at in positions), default]))

    def first_for(position: int) -> Step:
        backing = [at for at, rule in enumerate(rules[:-1]) if rule.prediction == position]
        return first_among(f"first_for_{position + 1}", backing)

    def total(position: int) -> Step:
        amounts = points[:-1, position].tolist()
        terms = [When(test, amount) for test, amount in zip(matches, amounts, strict=True) if amount]
        return Step(f"{prefix}points_{position + 1}", Sum(terms or [0.0]))

    first = first_among("first", range(default - 1))
    backers = list(map(first_for, classes))
    totals = list(map(total, classes))
    agree = Compare(Sum([When([Compare(backer, "<", default)], 1) for backer in backers]), "<=", 1)
    leader = largest(f"{prefix}largest", totals, classes)
    winner = Step(f"{prefix}winner", When([agree], _class_number(rules, first), leader))
    backer = Step(f"{prefix}backer", pick(winner, backers))
    deciding = Step(f"{prefix}rule", When([Compare(backer, "<", default)], backer, first))
    is_default = [Compare(first, "=", default)]
    evidence = [
        Step(f"evidence_{at + 1}", Sum([When(is_default, float(points[-1, at]), totals[at]), float(prior[at])]))
        for at in classes
    ]
    return from_evidence(deciding, winner, evidence)
