"""Models from what a search found: simplified, and counted on the training rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antrules.data.dataset import Dataset
from antrules.data.schema import Target
from antrules.errors import unknown_name
from antrules.model.answers import Weights
from antrules.model.combiners.base import Combiner
from antrules.model.combiners.first_match import FirstForEachLabel, FirstMatch
from antrules.model.combiners.sets import Conflict, Unordered
from antrules.model.combiners.vote import Vote, Voter
from antrules.model.conditions import Condition, Conjunction
from antrules.model.matching import Matcher
from antrules.model.outcomes.classes import Classes
from antrules.model.outcomes.hierarchy import Frequencies, HierarchicalRule, Hierarchy, label_frequencies
from antrules.model.outcomes.labels import Labels, LabelsRule, Verdict
from antrules.model.outcomes.numbers import NumberRule, Numbers
from antrules.model.rule_model import RuleClassifier, RuleModel
from antrules.model.rules import Rule, rounded
from antrules.model.simplify import simplify, simplify_alone, simplify_reached


def class_outcome(dataset: Dataset, prior: Iterable[float], class_weights: Iterable[float] | None = None) -> Classes:
    weights = None if class_weights is None else tuple(map(float, class_weights))
    return Classes(dataset.target, tuple(map(float, prior)), weights)


def counted_classifier(dataset: Dataset, rules: Iterable[Rule], outcome: Classes, combiner: Combiner) -> RuleClassifier:
    """The rules as they are, with the counts of the training rows."""
    uncounted = tuple(replace(rule, counts=(0.0,) * dataset.n_classes) for rule in rules)
    model = RuleClassifier(dataset.schema, uncounted, outcome, combiner)
    return model.counted(Matcher.for_dataset(dataset), dataset.labels, dataset.weights)


def rule_list(dataset: Dataset, rules: Sequence[Rule], outcome: Classes) -> RuleClassifier:
    """An ordered list. Fixed rules, which come first, stay as they were written."""
    fixed = [rule for rule in rules if rule.is_fixed]
    kept = simplify(dataset.schema, [rule.conditions for rule in rules])
    learnt = [Rule(tests, int(rules[at].prediction)) for at, tests in kept if at >= len(fixed)]
    default = [] if learnt else [Rule((), int(rules[-1].prediction))]
    return counted_classifier(dataset, [*fixed, *learnt, *default], outcome, FirstMatch())


def rule_set(
    dataset: Dataset, rules: Sequence[Rule], outcome: Classes, conflict: Conflict | str = Conflict.CONFIDENCE
) -> RuleClassifier:
    """An unordered set, without the rules that can never have a say."""
    if conflict not in list(Conflict):
        raise unknown_name("conflict strategy", conflict, map(str, Conflict))
    combiner = Unordered(Conflict(conflict))
    tidy = []
    for rule in rules:
        if (conditions := simplify_alone(dataset.schema, rule.conditions)) is not None:
            is_scored = conflict == Conflict.QUALITY and conditions and rule.quality is not None
            quality = rounded(np.array([rule.quality]))[0] if is_scored else None
            tidy.append(Rule(conditions, int(rule.prediction), quality=quality))
    model = counted_classifier(dataset, tidy, outcome, combiner)
    if combiner.adds_counts:  # even a rule that another subsumes can turn a decision
        return model
    ranking = combiner.ranking(model.rules, outcome)
    reached = simplify(dataset.schema, [model.rules[position].conditions for position in ranking])
    kept = {int(ranking[rank]) for rank, _ in reached} | {model.n_rules - 1}
    return replace(model, rules=tuple(model.rules[position] for position in sorted(kept)))


def vote(dataset: Dataset, members: Sequence[Any], weights: Iterable[float]) -> RuleClassifier:
    """Join lists or sets that were learnt from samples of the data set, and count them on all of it.

    They take the first one's prior. Those that weigh nothing are dropped, unless all do.
    """
    shares = rounded(np.fromiter(weights, np.float64))
    pairs = zip(members, shares if any(shares) else [1.0] * len(members), strict=True)
    kept = [(member, weight) for member, weight in pairs if weight]
    voters = tuple(Voter(member.combiner, weight, member.n_rules) for member, weight in kept)
    preference = np.argsort(-dataset.class_totals(), kind="stable").tolist()
    rules = [rule for member, _ in kept for rule in member.rules]
    return counted_classifier(dataset, rules, members[0].outcome, Vote(voters, tuple(preference)))


def regression_list(inputs: Dataset, answers: NDArray[np.float64], conjunctions: Sequence[Conjunction]) -> RuleModel:
    """Each conjunction, of which the last is empty, predicts the mean of the rows that it decides.

    A rule that decides no row is dropped. If that is the default, it takes the mean of all rows.
    """
    matcher = Matcher.for_dataset(inputs)
    weights = inputs.weights
    rules = tuple(
        NumberRule(conditions, _short_mean(answers[rows], None if weights is None else weights[rows]))
        for conditions, rows in simplify_reached(inputs.schema, conjunctions, matcher, weights)
    )
    return RuleModel(inputs.schema, rules, Numbers(inputs.target.name), FirstMatch()).counted(matcher, answers, weights)


def hierarchical_list(
    inputs: Dataset, labels: Sequence[str], answers: NDArray[Any], conjunctions: Sequence[Conjunction]
) -> RuleModel:
    """Like `regression_list`, with the frequency of each label. `answers` has a column of flags for each."""
    outcome = Frequencies(inputs.target.name, Hierarchy(tuple(labels)))
    matcher = Matcher.for_dataset(inputs)
    answers = outcome.hierarchy.with_ancestors(answers)
    rules = tuple(
        HierarchicalRule(conditions, label_frequencies(answers, rows, inputs.weights))
        for conditions, rows in simplify_reached(inputs.schema, conjunctions, matcher, inputs.weights)
    )
    return RuleModel(inputs.schema, rules, outcome, FirstMatch()).counted(matcher, answers, inputs.weights)


def multi_label_list(
    inputs: Dataset,
    targets: Sequence[Target],
    answers: NDArray[Any],
    rules: Sequence[tuple[Conjunction, Mapping[int, int]]],
) -> RuleModel:
    """Rules are given as conditions and {label's position: 0 or 1}, and `answers` holds 0 and 1.

    A label that no rule without conditions names defaults to its majority among all the rows.
    """
    schema = inputs.schema
    majorities = np.average(answers, axis=0, weights=inputs.weights) > 0.5
    rules = [*rules, ((), dict(enumerate(majorities.tolist())))]
    needed: list[set[Condition]] = [set() for _ in rules]
    verdicts: list[list[Verdict]] = [[] for _ in rules]
    for label in range(len(targets)):
        naming = [position for position, (_, named) in enumerate(rules) if label in named]
        for at, conditions in simplify(schema, [rules[position][0] for position in naming]):
            position = naming[at] if conditions else -1
            needed[position].update(conditions)
            verdicts[position].append(Verdict(label, int(rules[naming[at]][1][label])))
    tidy = tuple(
        LabelsRule(simplify_alone(schema, tuple(filter(tests.__contains__, conditions))) or (), tuple(named))
        for (conditions, _), tests, named in zip(rules, needed, verdicts, strict=True)
        if named
    )
    model = RuleModel(schema, tidy, Labels(tuple(targets)), FirstForEachLabel())
    return model.counted(Matcher.for_dataset(inputs), answers, inputs.weights)


def _short_mean(answers: NDArray[np.float64], weights: Weights) -> float:
    """The mean, to four digits or to a hundredth of the spread around it, whichever is finer."""
    if answers.min() == answers.max():
        return float(answers[0])
    shares = np.full(len(answers), 1 / len(answers)) if weights is None else weights / weights.sum()
    mean = float((shares * answers).sum())
    spread = float((shares * np.abs(answers - mean)).sum())
    scale = min(spread, abs(mean) / 10) if abs(mean) > spread * 1e-9 else spread
    return round(mean, 2 - math.floor(math.log10(scale))) + 0.0 if scale else mean
