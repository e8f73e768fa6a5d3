"""Short ways to make and to look into models whose rules name classes."""

import numpy as np

from antrules.model.outcomes.classes import Classes
from antrules.model.rule_model import RuleClassifier


def as_written(schema, target, rules, combiner, **extras):
    """The rules with the counts that they have, and a prior of one row for each class."""
    return RuleClassifier(schema, tuple(rules), Classes(target, (1.0,) * len(target.classes)), combiner, **extras)


def rule_counts(model):
    return np.array([rule.counts for rule in model.rules])


def predicates_of(model):
    return [rule.conditions[0] for rule in model.rules[:-1]]


def probability_of_prediction(model, table):
    """What the exports call `probability`."""
    predicted = [model.target.classes.index(label) for label in model.predict(table).tolist()]
    return model.predict_proba(table)[np.arange(len(predicted)), predicted]
