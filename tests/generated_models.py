"""Seeded tables and models of every kind, with awkward names, blanks and rows on every threshold."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from antrules.data.dataset import make_dataset
from antrules.data.frames import SPELLINGS
from antrules.data.schema import Target
from antrules.model import building
from antrules.model.combiners.first_match import FirstMatch
from antrules.model.combiners.sets import Conflict
from antrules.model.combiners.total import Total
from antrules.model.combiners.vote import RuleVote
from antrules.model.conditions import BOUNDS, PRESENCE_TESTS, SET_TESTS, Condition, Operator
from antrules.model.fuzzy.memberships import NORMS, FuzzyTest
from antrules.model.fuzzy.rules import FuzzyRule, FuzzyRules
from antrules.model.outcomes.points.amount import Amount
from antrules.model.outcomes.points.base import PointsRule, Slope
from antrules.model.outcomes.points.risk import Risk
from antrules.model.outcomes.points.several_classes import ClassScores
from antrules.model.outcomes.points.survival import Survival
from antrules.model.predicates.expressions import Name, call
from antrules.model.predicates.syntax import Predicates, as_tests
from antrules.model.rule_model import rule_model
from antrules.model.rules import Rule
from antrules.model.stack.stack import Stack
from antrules.model.stack.stages import Group, column_names, widened
from antrules.model.trees.models import ClassTrees, DecisionTree
from antrules.model.trees.shape import Tree

VOTERS = ("list", *map(str, Conflict))
CLASS_CARDS = ("risk", "class-scores", "class-costs")
SCORECARDS = (*CLASS_CARDS, "amount", "survival")
CLASSIFIERS = (*VOTERS, "vote", "policy", *CLASS_CARDS)
KINDS = (*CLASSIFIERS, "regression", "multi-label", "hierarchical", "amount", "survival")
OTHER_CLASSIFIERS = ("tree", "class-trees", "fuzzy", "stack", "evolved", "evolved-vote")
EVERY_KIND = (*KINDS, *OTHER_CLASSIFIERS)

CUTS = {
    "order": [-3.0, 0.0, 2.0, 50.0],
    "debt (%)": [-1e-7, 0.1, 0.30000000000000004, 47.5, 1.5e20],
    "if": [datetime(1969, 12, 31), datetime(2020, 2, 29), datetime(2020, 2, 29, 12, 30, 59, 999999)],
}
WARD = 'the "ward`s" [name]'
TEXTS = ["children's ward", "yes", "AA", "aa", "aa ", "<0 & $1", 'a\\"; --', "two\nlines", "café", "true", "007"]
UNSEEN = ["YES", "Aa", " aa", "yes ", "cafe", "7"]
LEVELS = ["low", "mid", "high", "very high"]
CLASS_SETS = [("bad", "good"), ("1", "it's <b>", "else"), (0, 1, 2, 30), (False, True), (1.0, 2.0)]
PATHS = ("01", "01/01", "01/01/03", "01/02", "02", "02/01", "10")


def make_table(rng, n_rows, unseen=False):
    def draw(values):
        return [[*values, None][at] for at in rng.integers(len(values) + 1, size=n_rows)]

    debts = [near for cut in CUTS["debt (%)"] for near in (np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf))]
    moments = [cut + pd.Timedelta(microseconds=step) for cut in CUTS["if"] for step in (-1, 0, 1)]
    levels, codes = LEVELS + ["extreme"] * unseen, [1, 2, 30] + [4] * unseen
    table = pd.DataFrame(
        {
            "order": pd.array(draw([-4, -3, 0, 1, 2, 50, 51]), "Int64"),
            "debt (%)": np.array(draw(debts), float),
            "if": pd.to_datetime(draw(moments)),
            WARD: pd.Series(draw(TEXTS + ["Yes", *UNSEEN] * unseen), dtype=object),
            "rule": pd.Categorical(draw(levels), levels, ordered=True),
            "smoker": pd.array(draw([False, True]), "boolean"),
            "zone": pd.Categorical(draw(codes), codes),
        }
    )
    table.attrs[SPELLINGS] = {WARD: {"yes": ["Yes"]}}
    return table


def make_condition(rng, column):
    def pick(values):
        return values[rng.integers(len(values))]

    operators = [Operator.EQUALS, Operator.DIFFERS, Operator.DIFFERS, *PRESENCE_TESTS]
    operators += [*BOUNDS] * 2 * (column.kind in ("number", "date", "ordered"))
    operator = pick(operators + [*SET_TESTS] * 2 * (not column.is_continuous))
    if operator in PRESENCE_TESTS:
        return Condition(column.name, operator)
    if operator in SET_TESTS:
        return Condition(column.name, operator, tuple(dict.fromkeys(pick(column.categories) for _ in range(3))))
    return Condition(column.name, operator, pick(CUTS.get(column.name) or column.categories))


def make_conjunctions(rng, columns, n_rules):
    """Random conjunctions, and the empty one."""
    sizes = rng.integers(1, 4, n_rules)
    chosen = (rng.integers(len(columns), size=size) for size in sizes)
    return [*(tuple(make_condition(rng, columns[at]) for at in positions) for positions in chosen), ()]


def make_model(kind, seed):
    """A model, and the table, labels and weights on which it was counted."""
    rng = np.random.default_rng(seed)
    table = make_table(rng, 60)
    class_sets = [each for each in CLASS_SETS if len(each) == 2 or kind not in ("policy", "risk")]
    classes = class_sets[seed % len(class_sets)]
    labels = pd.Series([classes[at] for at in rng.integers(len(classes), size=60)], name="out come.")
    weights = rng.choice([0.1, 0.2, 0.3, 1 / 3], 60) if seed % 3 == 1 else None
    data = make_dataset(table, labels, weights)
    conjunctions = make_conjunctions(rng, data.schema.columns, 0 if seed == 7 else 8)
    if kind in SCORECARDS:
        model = _scorecard(kind, rng, data, conjunctions[:-1])
        labels = _answers_for(model, rng, table)
        model = model.recount(table, labels, weights)
    elif kind == "regression":
        labels = rng.normal(size=60) * 10.0 ** rng.integers(-6, 9)
        model = building.regression_list(replace(data, target=Target("price", (0,))), labels, conjunctions)
    elif kind == "multi-label":
        targets = [Target("happy", (0, 1)), Target("it's sad", ("no", "yes")), Target("calm", (False, True))]
        flags = rng.integers(2, size=(60, 3))
        labels = pd.DataFrame({target.name: target.labels[flags[:, at]] for at, target in enumerate(targets)})
        rules = [(tests, {int(at): rng.integers(2) for at in rng.integers(3, size=2)}) for tests in conjunctions]
        model = building.multi_label_list(data, targets, flags, rules)
    elif kind == "hierarchical":
        labels = rng.random((60, len(PATHS))) < 0.35
        model = building.hierarchical_list(replace(data, target=Target("class", (0,))), PATHS, labels, conjunctions)
    else:
        class_weights = tuple(rng.choice([0.5, 1, 3], len(classes))) if seed % 4 == 2 else None
        if kind in OTHER_CLASSIFIERS:
            model = _uncounted(kind, rng, data, seed, class_weights).recount(table, labels, weights)
        else:
            model = _classifier(kind, rng, data, conjunctions, class_weights)
    return replace(model, origin={"seed": seed}), table, labels, weights


def _classifier(kind, rng, data, conjunctions, class_weights):
    if kind == "vote":
        voters = [
            _classifier(each, rng, data, make_conjunctions(rng, data.schema.columns, 4), class_weights)
            for each in ("list", *rng.choice(VOTERS, 3).tolist())
        ]
        return building.vote(data, voters, rng.choice([0.1, 0.2, 0.3], 4))
    rules = [Rule(tests, rng.integers(data.n_classes), quality=rng.integers(4) / 3) for tests in conjunctions]
    outcome = building.class_outcome(data, [1] * data.n_classes, class_weights)
    if kind == "policy":  # a list with an event, a fixed rule and a cut-off
        rules[0] = replace(rules[0], quality=None, is_fixed=len(rules) > 1)
        return building.rule_list(data, rules, replace(outcome, event=int(rng.integers(2)))).with_cutoff(0.4)
    if kind == "list":
        return building.rule_list(data, rules, outcome)
    return building.rule_set(data, rules, outcome, kind)


def _scorecard(kind, rng, data, conjunctions):
    """Its lines are not counted yet."""
    target = data.target
    if kind == "amount":
        return _amount_card(rng, data.schema, conjunctions)
    if kind == "risk":
        even = _any(rng, [-2.0, 0.0, 1.37])
        outcome = Risk(target, int(rng.integers(2)), even, 4.5, int(rng.integers(-3, 4)))
    elif kind == "survival":
        outcome = Survival("days, in all", "it's over", 6.25, -1.0, (0.5, 2.0, 30.0), (0.9, 0.6, 0.1))
    else:
        outcome = ClassScores(target, tuple(map(float, rng.integers(3, size=data.n_classes))), 4.0)
    counts = (0.0,) * len(outcome.count_names)
    rules = []
    for tests in conjunctions:
        points = rng.choice([0.0, 0.0, 2.0, -4.0], len(outcome.start))
        points[rng.integers(len(points))] = _any(rng, [-7, -3, -1, 1, 3, 4, 12])
        rules.append(PointsRule(tests, tuple(points.tolist()), counts))
    model = rule_model(data.schema, rules, outcome, Total())
    return model.with_costs({_any(rng, target.classes): 2}) if kind == "class-costs" else model


def _amount_card(rng, schema, conjunctions):
    slopes = [None, None, Slope("order", -3.0, 2.0), Slope("order", 0.0, 50.5), Slope("debt (%)", 0.1, 47.5)]
    unit = 10.0 ** rng.integers(-6, 9)
    rules = []
    for tests in conjunctions:
        slope = _any(rng, slopes)
        is_alone = slope is not None and rng.random() < 0.4
        rules.append(PointsRule(() if is_alone else tests, (float(rng.normal() * unit),), (0.0,), slope))
    return rule_model(schema, rules, Amount("price", float(rng.normal() * unit)), Total())


def _answers_for(card, rng, table):
    """Answers that bear the card out, so that a recount keeps its scale."""
    if card.task == "amount":
        return card.predict(table)
    if card.task == "survival":
        times = rng.exponential(5 * 2 ** (-card.predict(table) / card.outcome.doubling))
        return pd.DataFrame(dict(zip(card.target_columns, (times, rng.random(len(table)) < 0.8), strict=True)))
    drawn = [rng.choice(len(shares), p=shares) for shares in card.predict_proba(table)]
    return pd.Series(card.classes[drawn])


def _uncounted(kind, rng, data, seed, class_weights):
    schema = data.schema
    target = data.target
    size = 0 if seed == 7 else 3
    if kind == "tree":
        return DecisionTree(schema, target, _tree(rng, schema, size, data.n_classes), class_weights)
    if kind == "class-trees":
        trees = tuple(_tree(rng, schema, min(size, 2), 2) for _ in target.classes)
        return ClassTrees(schema, target, trees, tuple(rng.choice([0.25, 0.5], len(trees)).tolist()), class_weights)
    if kind == "fuzzy":
        return _fuzzy_rules(rng, schema, target, 3 * size, list(NORMS)[seed % len(NORMS)])
    if kind == "stack":
        return Stack(schema, target, tuple(_stages(rng, schema, target, 1 + seed % 3)), class_weights)
    is_vote = kind == "evolved-vote"
    counts = (0.0,) * data.n_classes
    rules = [
        Rule(as_tests(_predicate(rng, schema, 3)), at % data.n_classes, counts, weight=0.25 if is_vote else None)
        for at in range(size + 1)
    ]
    outcome = building.class_outcome(data, [1] * data.n_classes, class_weights)
    combiner = RuleVote() if is_vote else FirstMatch()
    return rule_model(schema, [*rules, Rule((), 0, counts)], outcome, combiner, Predicates())


def _any(rng, values):
    return values[rng.integers(len(values))]


def _cuts(column):
    """The columns that a stack adds hold probabilities."""
    return CUTS.get(column.name, [0.2, 0.4, 0.5])


def _split(rng, column):
    if column.is_continuous or (column.kind == "ordered" and rng.random() < 0.5):
        cut = _any(rng, _cuts(column) if column.is_continuous else column.categories[:-1])
        return [Condition(column.name, operator, cut) for operator in (Operator.AT_MOST, Operator.ABOVE)]
    tests = [Condition(column.name, Operator.EQUALS, category) for category in column.categories[:2]]
    return tests + [Condition(column.name, Operator.IS_KNOWN)] * (len(column.categories) > 2 and rng.random() < 0.5)


def _tree(rng, schema, height, n_classes):
    def below(depth):
        if depth <= height and (depth == 1 or rng.random() < 0.7):
            for test in _split(rng, _any(rng, schema.columns)):
                yield depth, test
                yield from below(depth + 1)

    depths, tests = zip((0, None), *below(1), strict=True)
    n_leaves = sum(after <= depth for depth, after in zip(depths, (*depths[1:], 0), strict=True))
    return Tree(depths, tests, np.ones((n_leaves, n_classes)))


def _fuzzy_tests(rng, column):
    or_missing = bool(rng.random() < 0.3)
    if not column.is_continuous:
        condition = make_condition(rng, column)
        return [FuzzyTest(condition, None, or_missing and condition.value is not None)]
    knots = sorted(_any(rng, _cuts(column)) for _ in range(4))
    lower = FuzzyTest(Condition(column.name, Operator.AT_LEAST, knots[1]), knots[0], or_missing)
    upper = FuzzyTest(Condition(column.name, Operator.AT_MOST, knots[2]), knots[3], or_missing)
    return _any(rng, [[lower], [upper], [lower, upper]])


def _fuzzy_rules(rng, schema, target, n_rules, norm):
    def tests():
        n_columns = _any(rng, [0, *[1, 2] * 10])
        return tuple(test for _ in range(n_columns) for test in _fuzzy_tests(rng, _any(rng, schema.columns)))

    rules = tuple(FuzzyRule(tests(), at % len(target.classes), 0.0) for at in range(n_rules))
    return FuzzyRules(schema, target, rules, (1.0,) * len(target.classes), norm)


def _stages(rng, schema, target, n_stages):
    known = schema
    for number in range(1, n_stages + 1):
        members = {
            "trees": tuple(DecisionTree(known, target, _tree(rng, known, at, len(target.classes))) for at in (2, 0)),
            "fuzzy. It gives ": (_fuzzy_rules(rng, known, target, 3, _any(rng, list(NORMS))),),
        }
        groups = [Group(name, 0.5, own, column_names(schema, target, number, name)) for name, own in members.items()]
        yield tuple(groups)
        known = widened(known, [name for group in groups for name in group.columns])


def _number(rng, depth):
    if depth and rng.random() < 0.5:
        return call(_any(rng, "+-*/"), _number(rng, depth - 1), _number(rng, depth - 1))
    return _any(rng, [Name("order"), Name("order"), Name("debt (%)"), -3.0, 0.0, 2.0])


def _predicate(rng, schema, depth):
    form = rng.integers(0 if depth else 4, 8)
    if form < 3:
        return call(_any(rng, ["and", "or"]), _predicate(rng, schema, depth - 1), _predicate(rng, schema, depth - 1))
    if form == 3:
        return call("not", _predicate(rng, schema, depth - 1))
    if form == 4:
        return call(_any(rng, ["starts_with", "has_substring"]), Name(WARD), _any(rng, ["a", "Y", "'s", "0"]))
    if form == 5:
        return call(_any(rng, BOUNDS), _number(rng, 2), _number(rng, 2))
    return make_condition(rng, _any(rng, schema.columns))


def new_rows(seed, n_rows=200):
    return make_table(np.random.default_rng([seed, 1]), n_rows, unseen=True)
