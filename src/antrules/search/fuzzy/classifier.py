"""From a data set to fuzzy rules."""

from typing import NamedTuple

import numpy as np

from antrules.data.dataset import Dataset
from antrules.model.fuzzy.memberships import NORMS
from antrules.model.fuzzy.rules import FuzzyRule, FuzzyRules
from antrules.model.rules import rounded
from antrules.search.fuzzy.epochs import Shrink
from antrules.search.fuzzy.features import make_features, tests_of
from antrules.search.fuzzy.formation import form_rules
from antrules.search.fuzzy.rows import not_outvoted

SHRINKS = {shrink.name.lower(): shrink for shrink in Shrink}


class FuzzySettings(NamedTuple):
    norm: str = "min"
    shrink: str = "border"
    min_cases: float = 0
    max_epochs: int = 100


def learn_fuzzy(dataset: Dataset, settings: FuzzySettings) -> tuple[FuzzyRules, int]:
    """The rules for the rows in this order, largest first within each class, and the number of epochs."""
    weights = np.ones(dataset.n_rows) if dataset.weights is None else dataset.weights
    features, points = make_features(dataset, weights)
    exponent = NORMS[settings.norm].exponent
    shrink = SHRINKS[settings.shrink]
    kept = not_outvoted(points, dataset.labels, weights)
    formed = form_rules(points[kept], dataset.labels[kept], weights[kept], exponent, shrink, settings.max_epochs)
    tests = tests_of(formed, features, dataset.schema.positions)
    counts = rounded(formed.counts)
    rules = tuple(
        FuzzyRule(tests[at], int(formed.labels[at]), counts[at])
        for at in np.lexsort((-formed.counts, formed.labels))
        if counts[at] >= settings.min_cases
    )
    model = FuzzyRules(dataset.schema, dataset.target, rules, rounded(dataset.class_totals()), settings.norm)
    return model, formed.n_epochs
